#include "cholfact/mpi.hpp"
#include "rank_solver.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {

class Solver::State final : public RankSolver {
 public:
  using RankSolver::RankSolver;
};

Solver::Solver(MPI_Comm communicator, Options options)
    : state_(RankSolver::make<State>(communicator, [&] { return std::move(options); })) {}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Solver::State& Solver::state() const {
  if (!state_) fail(ErrorKind::other, "the solver has been moved from");
  return *state_;
}

void Solver::analyse(const SymmetricMatrix& a) {
  Entered(state())->analyse(a);
}

void Solver::analyse_rows(const Rows& rows) {
  Entered(state())->analyse_with(
      {.starts = rows.row_start, .indices = rows.columns, .may_differ = true}, {});
}

void Solver::analyse(Indices starts, Indices indices, Format format) {
  Entered(state())->analyse(starts, indices, format);
}

void Solver::analyse_triplets(Index n, Indices rows, Indices columns, Format format) {
  Entered(state())->analyse_triplets(n, rows, columns, format);
}

void Solver::share_analysis(const Solver& other) {
  Entered(state())->share_analysis(other.state_.get());
}

void Solver::factorize(std::span<const Scalar> values, Scalar shift, Memory memory) {
  Entered(state())->factorize({values, shift, memory});
}

void Solver::set_signs(Indices signs) {
  Entered(state())->set_signs(signs);
}

void Solver::factorize_shifted(std::span<const Scalar> values, Shifts shifts, Memory memory) {
  Entered(state())->factorize({values, 0, memory}, shifts);
}

void Solver::factorize_floats(std::span<const float> values, Scalar shift) {
  Entered(state())->factorize_floats(values, shift);
}

void Solver::solve_floats(std::span<const float> b, std::span<float> x) const {
  Entered(state())->solve_floats(b, x);
}

void Solver::refactorize(const SymmetricMatrix& a) {
  Entered(state())->refactorize(a.column_start, a.rows, a.values);
}

void Solver::refactorize_rows(const Rows& rows) {
  Entered(state())->refactorize(rows.row_start, rows.columns, rows.values);
}

void Solver::solve(std::span<const Scalar> b, std::span<Scalar> x) {
  Entered(state())->solve(b, x);
}

DenseMatrix Solver::solve(const DenseMatrix& b) {
  return Entered(state())->solve(b);
}

void Solver::solve(System system, ConstVectors b, Vectors x) {
  Entered(state())->solve(system, b, x);
}

TriangularMatrix Solver::l() {
  return Entered(state())->l();
}

std::vector<Index> Solver::permutation() {
  return Entered(state())->permutation();
}

int Solver::refine_solution(std::span<const Scalar> values, ConstVectors b, Vectors x,
                            int most_steps, Memory memory) {
  return Entered(state())->refine(values, memory, b, x, most_steps);
}

int Solver::refine(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x, int most_steps) {
  return Entered(state())->refine(a, b, x, most_steps);
}

Condition Solver::estimate_condition(std::span<const Scalar> values, Memory memory) {
  return Entered(state())->condition(values, memory);
}

Condition Solver::condition(const SymmetricMatrix& a) {
  return Entered(state())->condition(a);
}

std::vector<Scalar> Solver::pivots() {
  return Entered(state())->pivots();
}

double Solver::logdet() const {
  return Entered(state())->logdet();
}

Inertia Solver::inertia() const {
  return Entered(state())->inertia();
}

DenseMatrix Solver::null_space() {
  return Entered(state())->null_space();
}

void Solver::inverse_diagonal(std::span<Scalar> diagonal, Memory memory) {
  Entered(state())->inverse_diagonal(diagonal, memory);
}

void Solver::selected_inverse(std::span<Scalar> entries, Memory memory) {
  Entered(state())->selected_inverse(entries, memory);
}

TriangularMatrix Solver::inverse_on_l() {
  return Entered(state())->inverse_on_l();
}

DenseMatrix Solver::solve_at(const SparseMatrix& b, Indices wanted) {
  return Entered(state())->solve_at(b, wanted);
}

SparseMatrix Solver::solve_sparse(const SparseMatrix& b) {
  return Entered(state())->solve_sparse(b);
}

void Solver::schur_complement(Vectors s) {
  Entered(state())->schur_complement(s);
}

void Solver::save(const std::string& path) {
  Entered(state())->save(path);
}

Loaded Solver::load(const std::string& path) {
  return Entered(state())->load(path);
}

Loaded Solver::load(const std::string& path, const SymmetricMatrix& a) {
  return Entered(state())->load(path, a);
}

Loaded Solver::load(const std::string& path, Indices starts, Indices indices, Format format,
                    std::span<const Scalar> values) {
  return Entered(state())->load(path, starts, indices, format, values);
}

SmallestPivot Solver::smallest_pivot() const {
  return Entered(state())->smallest_pivot();
}

Statistics Solver::statistics() const {
  return Entered(state())->statistics();
}

RankLoad Solver::load() const {
  return state().problem().load();
}

Count Solver::counted_bytes_sent() const {
  return state().problem().bytes_sent();
}

void together(MPI_Comm communicator, const std::function<void()>& work) {
  Communicator(communicator).together(work);
}

}  // namespace cholfact::mpi
