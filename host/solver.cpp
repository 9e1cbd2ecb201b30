#include "cholfact/solver.hpp"

#include <limits>
#include <optional>

#include "numeric/front.hpp"
#include "numeric/multifrontal.hpp"
#include "ordering/choice.hpp"
#include "seam/accelerator.hpp"
#include "solve/substitution.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// Ordering needs up to this much for each arc of the graph: the graph, the library's copy of it,
/// and the library's workspace.
constexpr Count ordering_bytes_per_arc = 24;
constexpr Count ordering_bytes_per_row = 128;

struct Analysis {
  AssemblyTree tree;
  Statistics statistics;
};

Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options) {
  const auto [method, elimination] = choose_ordering(Graph(a), options);
  Statistics statistics;
  statistics.nnz_l = elimination.nnz_l;
  statistics.flops = elimination.flops;
  statistics.ordering = method;
  statistics.threads = options.threads > 0 ? options.threads : available_cores();
  statistics.block_size = front_block_size;
  return {build_assembly_tree(a, find_supernodes(elimination)), statistics};
}

}  // namespace

/// Everything that belongs to one analysed pattern.
class Solver::State {
 public:
  State(Analysis analysis, const Options& options)
      : tree_(std::move(analysis.tree)),
        statistics_(std::move(analysis.statistics)),
        cpu_plan_(tree_, statistics_.threads),
        gpu_(tree_, statistics_.flops, options) {}

  void factorize(std::span<const Scalar> values) {
    logdet_.reset();
    if (values.size() != tree_.entry_sources.size()) {
      fail(ErrorKind::bad_input, values.size(), " values were given, but the analysed pattern has ",
           tree_.entry_sources.size(), " entries");
    }
    std::optional<Pivots> pivots = gpu_.factor(values);
    if (!pivots) {
      if (!cpu_) cpu_.emplace(tree_, cpu_plan_);
      pivots = cpu_->factor(values);
    }
    if (pivots->failed_column != none) explain_failure(values, pivots->failed_column);
    logdet_ = pivots->logdet;
  }

  void solve(std::span<const Scalar> b, std::span<Scalar> x) {
    require_factor();
    const Index n = tree_.n();
    const Count columns = n == 0 ? 0 : std::ssize(b) / n;
    if (columns * n != std::ssize(b) || x.size() != b.size() ||
        columns > std::numeric_limits<Index>::max()) {
      fail(ErrorKind::bad_input, "b has ", b.size(), " values and x has ", x.size(),
           "; both need the same number of columns of ", n, " rows");
    }
    if (columns == 0) return;
    if (const Count bad = find_non_finite(b); bad >= 0) {
      fail(ErrorKind::bad_input, "the right-hand side is NaN or infinite at row ", bad % n + 1,
           " of column ", bad / n + 1);
    }
    const ConstView b_view{b.data(), n, static_cast<Index>(columns), n};
    const View x_view{x.data(), n, b_view.columns, n};
    if (gpu_.active()) {
      gpu_.solve(b_view, x_view);
    } else {
      substitute({&tree_, &cpu_plan_.panels, cpu_->panels()}, b_view, x_view);
    }
    if (const Count bad = find_non_finite(x); bad >= 0) {
      fail(ErrorKind::other, "the solution overflows at row ", bad % n + 1, " of column ",
           bad / n + 1);
    }
  }

  [[nodiscard]] Index n() const { return tree_.n(); }

  [[nodiscard]] double logdet() const {
    require_factor();
    return *logdet_;
  }

  [[nodiscard]] Statistics statistics() const {
    Statistics result = statistics_;
    result.accel = gpu_.statistics();
    const Count ordering = ordering_bytes_per_arc * 2 * std::ssize(tree_.entry_sources) +
                           ordering_bytes_per_row * tree_.n();
    const Count numeric = gpu_.active() ? gpu_.bytes() : cpu_plan_.bytes();
    result.predicted_bytes = std::max(ordering, tree_.bytes() + numeric);
    return result;
  }

 private:
  void require_factor() const {
    if (!logdet_) fail(ErrorKind::other, "there is no factor: factorize() must succeed first");
  }

  /// A NaN or an infinity in A always spoils a pivot, so the values are searched only then.
  [[noreturn]] void explain_failure(std::span<const Scalar> values, Index failed_column) const {
    if (const Count bad = find_non_finite(values); bad >= 0) {
      const auto [row, column] = tree_.locate_value(bad);
      fail(ErrorKind::bad_input, "the entry (", row + 1, ", ", column + 1, ") is NaN or infinite");
    }
    const Index row = tree_.permutation[failed_column];
    throw Error(
        ErrorKind::not_positive_definite,
        text("the matrix is not positive definite: the pivot of row ", row + 1, " is not positive"),
        row);
  }

  AssemblyTree tree_;
  Statistics statistics_;
  CpuPlan cpu_plan_;
  Accelerator gpu_;
  /// Made when the CPU first has to factor.
  std::optional<Multifrontal> cpu_;
  /// Set while there is a factor.
  std::optional<double> logdet_;
};

Solver::Solver(Options options) : options_(std::move(options)) {
  if (options_.threads < 0 || options_.accel_memory < 0 || options_.graph_batch < -1) {
    fail(ErrorKind::bad_input,
         "threads and accel_memory must be at least 0, and graph_batch at least -1");
  }
  if (!options_.permutation.empty() && options_.ordering != Ordering::given) {
    fail(ErrorKind::bad_input, "a permutation needs Ordering::given");
  }
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

void Solver::analyse(const SymmetricMatrix& a) {
  check_pattern(a);
  Analysis analysis = analyse_pattern(a, options_);
  // The GPU may not have room for both plans.
  state_.reset();
  state_ = std::make_unique<State>(std::move(analysis), options_);
}

void Solver::factorize(std::span<const Scalar> values) {
  analysed().factorize(values);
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

double Solver::logdet() const {
  return analysed().logdet();
}

Statistics Solver::statistics() const {
  return analysed().statistics();
}

Solver::State& Solver::analysed() const {
  if (!state_) fail(ErrorKind::other, "there is no analysis: analyse() must succeed first");
  return *state_;
}

}  // namespace cholfact
