#include "cholfact/solver.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "algorithms/accuracy.hpp"
#include "algorithms/exported_factor.hpp"
#include "analysis/analysis.hpp"
#include "analysis/input/fingerprint.hpp"
#include "analysis/input/triangle.hpp"
#include "api/fallback_factor.hpp"
#include "factor/elimination_order.hpp"
#include "gpu/gpu_memory.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {

std::future<void> start_gpu(Index n, Count entries, const Options& options) {
  return Accelerator::start_early(n, entries, options);
}

/// Everything that belongs to one analysed pattern.
class Solver::State {
 public:
  State(Analysis analysis, PatternPrint print, Mirrors mirrors, const Options& options)
      : analysis_(std::move(analysis)),
        print_(std::move(print)),
        mirrors_(std::move(mirrors)),
        dictated_(dictated_order(options, n())),
        threads_(options.threads > 0 ? options.threads : available_cores()),
        factor_(tree(), threads_, options) {
    if (const auto gpu = factor_.claim_gpu(0)) factor_.open_gpu(gpu->number, options.accel_memory);
  }

  /// Ends the earlier state first, since the GPU may not have room for both plans.
  static void replace(std::unique_ptr<State>& state, Analysis analysis, PatternPrint print,
                      Mirrors mirrors, const Options& options) {
    // Much of the ordering's memory was in small blocks, which would stay beside the factor.
    if (analysis.statistics.predicted_bytes > Count{32} << 20) return_freed_memory();
    state.reset();
    state =
        std::make_unique<State>(std::move(analysis), std::move(print), std::move(mirrors), options);
  }

  void factorize(const Values& values) {
    logdet_.reset();
    check_values(values, tree().value_count());
    if (!mirrors_.empty()) {
      mirrors_.check_values(HostValues(values).get().entries, values.shift, threads_);
    }
    const Pivots pivots = factor_.factor(values);
    if (pivots.failed_column != none) {
      explain_failure(HostValues(values).get().entries, pivots.failed_column);
    }
    factor_.meter().finish();
    logdet_ = pivots.logdet;
  }

  void refactorize(const SymmetricMatrix& a) {
    print_.check(a.column_start, a.rows, "column");
    factorize({a.values});
  }

  void solve(System system, ConstVectors b, Vectors x) {
    if (!logdet_) fail_without_factor();
    check_system(system, b, x, n());
    if (b.columns == 0 || n() == 0) return;
    if (system == System::a) return factor_.solve(b, x);
    const HostVectors host(b, x);
    const auto sweep = [&](Direction direction, View y) {
      factor_.begin_solve(y.columns);
      factor_.sweep(direction, y);
    };
    solve_in_part(system, host.b, host.x, dictated_, tree().permutation, sweep, threads_);
    host.deliver();
  }

  void solve(std::span<const Scalar> b, std::span<Scalar> x) {
    if (!logdet_) fail_without_factor();
    const Index columns = count_columns(b, x, n());
    solve(System::a, {b.data(), n(), columns}, {x.data(), n(), columns});
  }

  [[nodiscard]] TriangularMatrix l() {
    if (!logdet_) fail_without_factor();
    TriangularMatrix l;
    factor_.lend([&](const HostFactor& factor) {
      l = export_factor(factor, places_in(dictated_, tree().permutation),
                        analysis_.statistics.nnz_l, threads_);
    });
    return l;
  }

  [[nodiscard]] const Permutation& permutation() const {
    return dictated_.empty() ? tree().permutation : dictated_;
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
    for (Index j = 0; j < n(); ++j) by_row[tree().permutation[j]] = diagonal[j] * diagonal[j];
    return by_row;
  }

  [[nodiscard]] Index n() const { return tree().n(); }

  [[nodiscard]] double logdet() const {
    if (!logdet_) fail_without_factor();
    return *logdet_;
  }

  [[nodiscard]] Statistics statistics() {
    Statistics result = analysis_.statistics;
    result.threads = threads_;
    result.accel = factor_.accel_statistics();
    result.profile = factor_.profile();
    const Count kept = tree().bytes() + print_.bytes() + mirrors_.bytes() + bytes_of(dictated_);
    result.predicted_bytes = std::max(result.predicted_bytes, kept + factor_.bytes());
    return result;
  }

 private:
  [[nodiscard]] const AssemblyTree& tree() const { return analysis_.tree; }

  /// A NaN or an infinity in A always spoils a pivot, so the values are searched only then.
  [[noreturn]] void explain_failure(std::span<const Scalar> values, Index failed_column) const {
    Count bad = std::ssize(values);
    for (const Count source : tree().entry_sources) {
      if (source < bad && !std::isfinite(values[source])) bad = source;
    }
    if (bad < std::ssize(values)) {
      const auto [row, column] = tree().locate_value(bad);
      fail(ErrorKind::bad_input, "the entry (", row + 1, ", ", column + 1, ") is NaN or infinite");
    }
    fail_at_pivot(tree().permutation[failed_column]);
  }

  Analysis analysis_;
  PatternPrint print_;
  Mirrors mirrors_;
  Permutation dictated_;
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
  State::replace(state_, std::move(analysis), {a.column_start, a.rows, options_.threads}, {},
                 options_);
}

void Solver::analyse(Indices starts, Indices indices, Format format) {
  std::optional<Workers> workers(options_.threads);
  Compressed lines =
      copy_lines(starts, indices, format, 0, count_lines(starts, indices, format), *workers);
  PatternPrint print(lines.start, lines.indices, options_.threads);
  ReadTriangle read = read_triangle(std::move(lines), format, *workers);
  workers.reset();
  Analysis analysis =
      analyse_pattern(std::exchange(read.pattern, {}), options_, Merging::for_gpu_if_used);
  analysis.tree.read_values_from(std::exchange(read.sources, {}), indices.size());
  State::replace(state_, std::move(analysis), std::move(print), std::move(read.mirrors), options_);
}

void Solver::factorize(std::span<const Scalar> values, Scalar shift, Memory memory) {
  analysed().factorize({values, shift, memory});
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

void Solver::solve(System system, ConstVectors b, Vectors x) const {
  analysed().solve(system, b, x);
}

TriangularMatrix Solver::l() const {
  return analysed().l();
}

std::vector<Index> Solver::permutation() const {
  return analysed().permutation();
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
