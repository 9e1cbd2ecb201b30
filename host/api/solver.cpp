#include "cholfact/solver.hpp"

#include "api/local_solver.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {

Solver::Solver(Options options) : options_(std::move(options)) {
  check_options(options_);
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Solver::State& Solver::started() {
  if (!state_) state_ = std::make_unique<State>(options_);
  return *state_;
}

Solver::State& Solver::analysed() const {
  if (!state_) fail_without_analysis();
  return *state_;
}

void Solver::analyse(const SymmetricMatrix& a) {
  Entered(started())->analyse(a);
}

void Solver::analyse(Indices starts, Indices indices, Format format) {
  Entered(started())->analyse(starts, indices, format);
}

void Solver::reanalyse(const SymmetricMatrix& a) {
  Entered(started())->reanalyse(a);
}

void Solver::reanalyse(Indices starts, Indices indices, Format format) {
  Entered(started())->reanalyse(starts, indices, format);
}

void Solver::analyse_triplets(Index n, Indices rows, Indices columns, Format format) {
  Entered(started())->analyse_triplets(n, rows, columns, format);
}

void Solver::share_analysis(const Solver& other) {
  Entered(started())->share_analysis(other.state_.get());
}

void Solver::factorize(std::span<const Scalar> values, Scalar shift, Memory memory) {
  Entered(analysed())->factorize({values, shift, memory});
}

void Solver::expect_floats(bool are_floats) {
  Entered(started())->expect_floats(are_floats);
}

void Solver::set_signs(Indices signs) {
  Entered(analysed())->set_signs(signs);
}

void Solver::factorize_shifted(std::span<const Scalar> values, Shifts shifts, Memory memory) {
  Entered(analysed())->factorize({values, 0, memory}, shifts);
}

void Solver::factorize_floats(std::span<const float> values, Scalar shift) {
  Entered(analysed())->factorize_floats(values, shift);
}

void Solver::solve_floats(std::span<const float> b, std::span<float> x) const {
  Entered(analysed())->solve_floats(b, x);
}

void Solver::refactorize(const SymmetricMatrix& a) {
  Entered(analysed())->refactorize(a.column_start, a.rows, a.values);
}

void Solver::solve(std::span<const Scalar> b, std::span<Scalar> x) const {
  Entered(analysed())->solve(b, x);
}

DenseMatrix Solver::solve(const DenseMatrix& b) const {
  return Entered(analysed())->solve(b);
}

void Solver::solve(System system, ConstVectors b, Vectors x) const {
  Entered(analysed())->solve(system, b, x);
}

TriangularMatrix Solver::l() const {
  return Entered(analysed())->l();
}

std::vector<Index> Solver::permutation() const {
  return Entered(analysed())->permutation();
}

int Solver::refine_solution(std::span<const Scalar> values, ConstVectors b, Vectors x,
                            int most_steps, Memory memory) const {
  return Entered(analysed())->refine(values, memory, b, x, most_steps);
}

int Solver::refine(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x,
                   int most_steps) const {
  return Entered(analysed())->refine(a, b, x, most_steps);
}

Condition Solver::estimate_condition(std::span<const Scalar> values, Memory memory) const {
  return Entered(analysed())->condition(values, memory);
}

Condition Solver::condition(const SymmetricMatrix& a) const {
  return Entered(analysed())->condition(a);
}

std::vector<Scalar> Solver::pivots() const {
  return Entered(analysed())->pivots();
}

double Solver::logdet() const {
  return Entered(analysed())->logdet();
}

Inertia Solver::inertia() const {
  return Entered(analysed())->inertia();
}

DenseMatrix Solver::null_space() const {
  return Entered(analysed())->null_space();
}

void Solver::inverse_diagonal(std::span<Scalar> diagonal, Memory memory) const {
  Entered(analysed())->inverse_diagonal(diagonal, memory);
}

void Solver::selected_inverse(std::span<Scalar> entries, Memory memory) const {
  Entered(analysed())->selected_inverse(entries, memory);
}

TriangularMatrix Solver::inverse_on_l() const {
  return Entered(analysed())->inverse_on_l();
}

DenseMatrix Solver::solve_at(const SparseMatrix& b, Indices wanted) const {
  return Entered(analysed())->solve_at(b, wanted);
}

SparseMatrix Solver::solve_sparse(const SparseMatrix& b) const {
  return Entered(analysed())->solve_sparse(b);
}

void Solver::schur_complement(Vectors s) const {
  Entered(analysed())->schur_complement(s);
}

void Solver::save(const std::string& path) const {
  Entered(analysed())->save(path);
}

Loaded Solver::load(const std::string& path) {
  return Entered(started())->load(path);
}

Loaded Solver::load(const std::string& path, const SymmetricMatrix& a) {
  return Entered(started())->load(path, a);
}

Loaded Solver::load(const std::string& path, Indices starts, Indices indices, Format format,
                    std::span<const Scalar> values) {
  return Entered(started())->load(path, starts, indices, format, values);
}

SmallestPivot Solver::smallest_pivot() const {
  return Entered(analysed())->smallest_pivot();
}

Statistics Solver::statistics() const {
  return Entered(analysed())->statistics();
}

}  // namespace cholfact
