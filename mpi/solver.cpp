#include "cholfact/mpi.hpp"
#include "holder.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {

class Solver::State {
 public:
  State(Communicator&& all, Communicator&& node, Options&& options) noexcept
      : communicator(std::move(all)), node_(std::move(node)), options_(std::move(options)) {}

  void analyse(RowsView rows) {
    RankAnalysis analysis = analyse_together(communicator, rows, options_);
    // The GPU may not have room for both plans.
    job_.reset();
    job_.emplace(communicator, node_, std::move(analysis), options_);
  }

  [[nodiscard]] Job& job() {
    if (!job_) fail_without_analysis();
    return *job_;
  }

  const Communicator communicator;

 private:
  Communicator node_;
  Options options_;
  std::optional<Job> job_;
};

Solver::Solver(MPI_Comm communicator, Options options) {
  Communicator all(communicator);
  Communicator node = all.node();
  const std::exception_ptr failure = attempt([&] {
    check_options(options);
    state_ = std::make_unique<State>(std::move(all), std::move(node), std::move(options));
  });
  // NOLINTNEXTLINE(bugprone-use-after-move): without a state, nothing was moved
  (state_ ? state_->communicator : all).agree(failure);
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

void Solver::analyse(const SymmetricMatrix& a) {
  const Communicator& communicator = state().communicator;
  int holders = a.n != 0 ? 1 : 0;
  communicator.reduce(&holders, 1, MPI_INT, MPI_SUM);
  communicator.together([&] {
    if (holders > 1) {
      fail(ErrorKind::bad_input, holders,
           " ranks passed a matrix; all but one must pass an empty one");
    }
    check_pattern(a);
  });
  analyse(a.column_start, a.rows);
}

void Solver::analyse_rows(const Rows& rows) {
  analyse(rows.row_start, rows.columns, {.compression = Compression::rows});
}

void Solver::analyse(Indices starts, Indices indices, Format format) {
  state().analyse({starts, indices, format});
}

void Solver::factorize(std::span<const Scalar> values, Scalar shift, Memory memory) {
  state().job().factorize({values, shift, memory});
}

void Solver::refactorize(const SymmetricMatrix& a) {
  state().job().check_pattern(a.column_start, a.rows);
  factorize(a.values);
}

void Solver::refactorize_rows(const Rows& rows) {
  state().job().check_pattern(rows.row_start, rows.columns);
  factorize(rows.values);
}

void Solver::solve(std::span<const Scalar> b, std::span<Scalar> x) {
  state().job().solve(b, x);
}

DenseMatrix Solver::solve(const DenseMatrix& b) {
  Job& job = state().job();
  DenseMatrix x;
  state().communicator.together([&] {
    check_vectors(b, job.own_rows());
    x = b;
  });
  if (const Index columns = job.solve(b.values, x.values); columns > 0) x.columns = columns;
  return x;
}

void Solver::solve(System system, ConstVectors b, Vectors x) {
  state().job().solve(system, b, x);
}

TriangularMatrix Solver::l() {
  return state().job().l();
}

std::vector<Index> Solver::permutation() {
  return state().job().permutation();
}

int Solver::refine(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x, int most_steps) {
  return on_holder(state().communicator, state().job(), a, [&](const SolveInPlace& solve) {
    return refine_solution(a, b, x, most_steps, solve);
  });
}

Condition Solver::condition(const SymmetricMatrix& a) {
  return on_holder(state().communicator, state().job(), a,
                   [&](const SolveInPlace& solve) { return estimate_condition(a, solve); });
}

std::vector<Scalar> Solver::pivots() {
  return state().job().pivots();
}

double Solver::logdet() const {
  return state().job().logdet();
}

Statistics Solver::statistics() const {
  return state().job().statistics();
}

RankLoad Solver::load() const {
  return state().job().load();
}

Count Solver::counted_bytes_sent() const {
  return state().job().factor().bytes_sent();
}

Solver::State& Solver::state() const {
  if (!state_) fail(ErrorKind::other, "the solver has been moved from");
  return *state_;
}

void together(MPI_Comm communicator, const std::function<void()>& work) {
  Communicator(communicator).together(work);
}

}  // namespace cholfact::mpi
