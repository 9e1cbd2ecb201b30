#include "cholfact/solver.hpp"

#include <optional>

#include "numeric/tree_factor.hpp"
#include "solve/accuracy.hpp"
#include "support/buffer.hpp"
#include "support/checks.hpp"
#include "support/pattern_print.hpp"
#include "support/text.hpp"
#include "symbolic/analysis.hpp"

namespace cholfact {

std::future<void> start_gpu(Index n, Count entries, const Options& options) {
  return Accelerator::start_early(n, entries, options);
}

/// Everything that belongs to one analysed pattern.
class Solver::State {
 public:
  State(Analysis analysis, PatternPrint print, const Options& options)
      : analysis_(std::move(analysis)),
        print_(std::move(print)),
        threads_(options.threads > 0 ? options.threads : available_cores()),
        factor_(analysis_.tree, threads_, options) {
    if (const auto gpu = factor_.claim_gpu(0)) factor_.open_gpu(gpu->number, options.accel_memory);
  }

  void factorize(std::span<const Scalar> values) {
    logdet_.reset();
    check_value_count(values, std::ssize(analysis_.tree.entry_sources));
    const Pivots pivots = factor_.factor(values);
    if (pivots.failed_column != none) explain_failure(values, pivots.failed_column);
    logdet_ = pivots.logdet;
    factor_.meter().finish();
  }

  void refactorize(const SymmetricMatrix& a) {
    print_.check(a.column_start, a.rows, "column");
    factorize(a.values);
  }

  void solve(std::span<const Scalar> b, std::span<Scalar> x) {
    if (!logdet_) fail_without_factor();
    const Index columns = count_columns(b, x, n());
    if (columns == 0) return;
    factor_.solve({b.data(), n(), columns, n()}, {x.data(), n(), columns, n()});
  }

  /// The solves that an algorithm on the factored matrix needs.
  [[nodiscard]] SolveInPlace solves_for(const SymmetricMatrix& a) {
    if (!logdet_) fail_without_factor();
    check_factored_matrix(a, n());
    return [this](std::span<Scalar> x) { solve(x, x); };
  }

  [[nodiscard]] std::vector<Scalar> pivots() {
    if (!logdet_) fail_without_factor();
    std::vector<Scalar> diagonal(n());
    factor_.copy_diagonal(diagonal.data());
    std::vector<Scalar> by_row(n());
    for (Index j = 0; j < n(); ++j)
      by_row[analysis_.tree.permutation[j]] = diagonal[j] * diagonal[j];
    return by_row;
  }

  [[nodiscard]] Index n() const { return analysis_.tree.n(); }

  [[nodiscard]] double logdet() const {
    if (!logdet_) fail_without_factor();
    return *logdet_;
  }

  [[nodiscard]] Statistics statistics() {
    Statistics result = analysis_.statistics;
    result.threads = threads_;
    result.accel = factor_.accel_statistics();
    result.profile = factor_.profile();
    result.predicted_bytes =
        std::max(result.predicted_bytes, analysis_.tree.bytes() + print_.bytes() + factor_.bytes());
    return result;
  }

 private:
  /// A NaN or an infinity in A always spoils a pivot, so the values are searched only then.
  [[noreturn]] void explain_failure(std::span<const Scalar> values, Index failed_column) const {
    if (const Count bad = find_non_finite(values); bad >= 0) {
      const auto [row, column] = analysis_.tree.locate_value(bad);
      fail(ErrorKind::bad_input, "the entry (", row + 1, ", ", column + 1, ") is NaN or infinite");
    }
    fail_at_pivot(analysis_.tree.permutation[failed_column]);
  }

  Analysis analysis_;
  PatternPrint print_;
  int threads_;
  TreeFactor factor_;
  /// Set while there is a factor.
  std::optional<double> logdet_;
};

Solver::Solver(Options options) : options_(std::move(options)) {
  check_options(options_);
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

void Solver::analyse(const SymmetricMatrix& a) {
  check_pattern(a, options_.threads);
  Analysis analysis = analyse_pattern(a, options_, Merging::for_gpu_if_used);
  PatternPrint print(a.column_start, a.rows, options_.threads);
  // Much of the ordering's memory was in small blocks, which would stay beside the factor.
  if (analysis.statistics.predicted_bytes > Count{32} << 20) return_freed_memory();
  // The GPU may not have room for both plans.
  state_.reset();
  state_ = std::make_unique<State>(std::move(analysis), std::move(print), options_);
}

void Solver::factorize(std::span<const Scalar> values) {
  analysed().factorize(values);
}

void Solver::refactorize(const SymmetricMatrix& a) {
  analysed().refactorize(a);
}

void Solver::solve(std::span<const Scalar> b, std::span<Scalar> x) const {
  analysed().solve(b, x);
}

DenseMatrix Solver::solve(const DenseMatrix& b) const {
  check_vectors(b, analysed().n());
  DenseMatrix x = b;
  solve(x.values, x.values);
  return x;
}

int Solver::refine(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x,
                   int most_steps) const {
  return refine_solution(a, b, x, most_steps, analysed().solves_for(a));
}

Condition Solver::condition(const SymmetricMatrix& a) const {
  return estimate_condition(a, analysed().solves_for(a));
}

std::vector<Scalar> Solver::pivots() const {
  return analysed().pivots();
}

double Solver::logdet() const {
  return analysed().logdet();
}

Statistics Solver::statistics() const {
  return analysed().statistics();
}

Solver::State& Solver::analysed() const {
  if (!state_) fail_without_analysis();
  return *state_;
}

}  // namespace cholfact
