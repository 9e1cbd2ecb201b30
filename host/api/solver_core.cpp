#include "api/solver_core.hpp"

#include <array>

#include "algorithms/export.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {

Problem& SolverCore::analysed() const {
  if (!problem_) fail_without_analysis();
  return *problem_;
}

Problem& SolverCore::factored() const {
  Problem& problem = analysed();
  if (!factored_) fail(ErrorKind::other, "there is no factor: a factorization must succeed first");
  return problem;
}

void SolverCore::clear() {
  factored_.reset();
  problem_.reset();
}

void SolverCore::share_analysis(const SolverCore* other) {
  processes().together([&] {
    if (other != nullptr && other->problem_) return;
    fail(ErrorKind::other, "the other solver has no analysis: a pattern must be analysed first");
  });
  check_can_share(*other->problem_);
  factored_.reset();
  if (other == this) return;
  clear();
  adopt(sibling_of(*other->problem_));
}

void SolverCore::factorize(const Values& values) {
  Problem& problem = analysed();
  Scalar largest_shift = values.shift;
  processes().keep_largest({&largest_shift, 1});
  factored_.reset();
  StagedValues staged(values);
  processes().together([&] {
    check_values(values, problem.own_rows().value_count);
    if (values.shift < largest_shift) fail(ErrorKind::bad_input, "the ranks differ in their shift");
  });
  const double asymmetry = problem.check_symmetry(staged);
  problem.follow(values);

  const Pivots pivots = problem.own_factor().factor_until_done(
      processes(), problem.factor(), [&problem] { problem.reserve(); }, staged, problem.meter());
  problem.update_statistics();
  if (pivots.has_failed()) {
    // A NaN or an infinity in A always spoils a pivot, so the values are searched only now.
    processes().together([&] { problem.pattern().check_finite(staged.on_host().entries); });
    throw Error(ErrorKind::not_positive_definite,
                text("the matrix is not positive definite: the pivot of row ",
                     numbered(pivots.first_bad.row), " is not positive"),
                pivots.first_bad.row);
  }
  processes().together([&] { problem.meter().finish(); });
  factored_ = {values.shift, pivots, asymmetry};
}

void SolverCore::refactorize(std::span<const Count> starts, std::span<const Index> indices,
                             std::span<const Scalar> values) {
  const OwnRows& own = own_rows();
  processes().together([&] { own.fingerprint.check(starts, indices, own.line, own.rows.begin); });
  factorize({values});
}

bool SolverCore::has_say() const {
  return own_rows().rows.size() > 0 || (own_rows().n == 0 && processes().leads());
}

void SolverCore::agree_on_vectors(System system, ConstVectors& b, Vectors& x) const {
  const Index rows = own_rows().rows.size();
  std::array<double, 2> largest{rows > 0 ? 1.0 * b.columns : 0, 1.0 * static_cast<int>(system)};
  processes().keep_largest(largest);
  const auto columns = static_cast<Index>(largest[0]);
  processes().together([&] {
    check_system(system, b, x, rows);
    if (static_cast<int>(system) != largest[1]) {
      fail(ErrorKind::bad_input, "the ranks differ in their system");
    }
    if (rows > 0 && b.columns != columns) {
      fail(ErrorKind::bad_input, "b has ", b.columns, " columns here and ", columns,
           " on another rank");
    }
  });
  if (rows == 0) b = x = {nullptr, 0, columns};
}

Underflow SolverCore::underflow_for(ConstView b) const {
  const Pivots& pivots = factored_->pivots;
  if (!pivots.allows_flushing()) return Underflow::gradual;
  // Each column's norm, as far as it matters. The first entry of most is large enough.
  const Scalar enough = pivots.least_flushable_norm();
  std::vector<double> norms;
  processes().together([&] { norms.resize(b.columns); });
  for (Index j = 0; j < b.columns; ++j) {
    for (Index i = 0; i < b.rows && norms[j] < enough; ++i) {
      norms[j] = std::max(norms[j], std::abs(b(i, j)));
    }
  }
  processes().keep_largest(norms);
  const auto is_safe = [enough](double norm) { return norm == 0 || norm >= enough; };
  return std::ranges::all_of(norms, is_safe) ? Underflow::flushed : Underflow::gradual;
}

Index SolverCore::solve(System system, ConstVectors b, Vectors x) const {
  Problem& problem = factored();
  agree_on_vectors(system, b, x);
  if (b.columns == 0) return 0;
  if (system == System::a && problem.factor().takes_gpu_memory()) {
    problem.factor().solve(system, b, x);
  } else {
    std::optional<HostVectors> host;
    processes().together([&] { host.emplace(b, x); });
    const UnderflowScope scope(underflow_for(host->b));
    problem.factor().solve(system, in_host_memory(host->b), in_host_memory(host->x));
    processes().together([&] { host->deliver(); });
  }
  problem.update_statistics();
  return b.columns;
}

Index SolverCore::solve(std::span<const Scalar> b, std::span<Scalar> x) const {
  const Index rows = factored().own_rows().rows.size();
  Index columns = 0;
  processes().together([&] { columns = count_columns(b, x, rows); });
  return solve(System::a, {b.data(), rows, columns}, {x.data(), rows, columns});
}

DenseMatrix SolverCore::solve(const DenseMatrix& b) const {
  const Index rows = own_rows().rows.size();
  DenseMatrix x;
  processes().together([&] {
    check_vectors(b, rows);
    x = b;
  });
  if (const Index columns = solve(x.values, x.values); columns > 0) x.columns = columns;
  return x;
}

template <class Work>
auto SolverCore::with_operator(SymmetricOperator& a, const Work& work) const {
  const auto result = work(FactoredMatrix{processes(), own_rows(), a, problem_->factor()});
  problem_->update_statistics();
  return result;
}

template <class Work>
auto SolverCore::with_values(std::span<const Scalar> values, Memory memory,
                             const Work& work) const {
  const AnalysedPattern& pattern = factored().pattern();
  StagedValues staged({values, factored_->shift, memory});
  processes().together([&] {
    check_values(staged.given(), own_rows().value_count);
    pattern.check_finite(staged.on_host().entries);
  });
  return with_operator(*pattern.with(staged.on_host(), threads()), work);
}

template <class Work>
auto SolverCore::with_matrix(const SymmetricMatrix& a, const Work& work) const {
  const OwnRows& own = factored().own_rows();
  std::optional<SymmetricMatrix> no_rows;
  std::optional<MatrixOperator> whole;
  processes().together([&] {
    if (!has_say()) return void(whole.emplace(processes(), no_rows.emplace(), 1));
    if (own.rows.size() < own.n) {
      fail(ErrorKind::bad_input,
           "this needs the whole matrix on one rank, as analyse() takes it; for rows that are "
           "spread, use refine_solution() or estimate_condition()");
    }
    check_matrix(a, threads());
    if (a.n != own.n) {
      fail(ErrorKind::bad_input, "the matrix has ", a.n, " rows but the factored one has ", own.n);
    }
    if (find_non_finite(a.values) >= 0)
      fail(ErrorKind::bad_input, "the matrix has NaN or infinity");
    whole.emplace(processes(), a, threads());
  });
  return with_operator(*whole, work);
}

int SolverCore::refine(const FactoredMatrix& matrix, ConstVectors b, Vectors x,
                       int most_steps) const {
  agree_on_vectors(System::a, b, x);
  double steps = has_say() ? most_steps : 0;
  processes().keep_largest({&steps, 1});
  std::optional<HostVectors> given;
  std::optional<HostVectors> improved;
  processes().together([&] {
    if (!has_say()) most_steps = static_cast<int>(steps);
    if (most_steps < 0) fail(ErrorKind::bad_input, "most_steps must be at least 0");
    if (most_steps != steps) fail(ErrorKind::bad_input, "the ranks differ in their most_steps");
    if (x.data == b.data && x.rows > 0 && x.columns > 0)
      fail(ErrorKind::bad_input, "x must not be b");
    given.emplace(b);
    const View start = improved.emplace(x, x).x;
    for (Index j = 0; j < start.columns; ++j) {
      if (find_non_finite({start.column(j), start.column(j) + start.rows}) < 0) continue;
      fail(ErrorKind::bad_input, "x has NaN or infinity");
    }
  });
  const int taken = refine_solution(matrix, given->b, improved->x, most_steps);
  processes().together([&] { improved->deliver(); });
  return taken;
}

int SolverCore::refine(std::span<const Scalar> values, Memory memory, ConstVectors b, Vectors x,
                       int most_steps) const {
  return with_values(values, memory, [&](const FactoredMatrix& matrix) {
    return refine(matrix, b, x, most_steps);
  });
}

int SolverCore::refine(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x,
                       int most_steps) const {
  return with_matrix(a, [&](const FactoredMatrix& matrix) {
    const Index rows = matrix.own.rows.size();
    processes().together([&] {
      if (has_say()) check_vector_pair(x, b, rows);
    });
    const Index columns = has_say() ? b.columns : 0;
    return refine(matrix, {b.values.data(), rows, columns}, {x.values.data(), rows, columns},
                  most_steps);
  });
}

Condition SolverCore::condition(std::span<const Scalar> values, Memory memory) const {
  return with_values(values, memory, estimate_condition);
}

Condition SolverCore::condition(const SymmetricMatrix& a) const {
  return with_matrix(a, estimate_condition);
}

TriangularMatrix SolverCore::l() const {
  Problem& problem = factored();
  return export_l(processes(), problem.pattern(), problem.factor(), problem.nnz_l(), threads());
}

Permutation SolverCore::permutation() const {
  return export_p(processes(), analysed().pattern());
}

std::vector<Scalar> SolverCore::pivots() const {
  Problem& problem = factored();
  std::vector<Scalar> pivots;
  processes().together([&] { pivots.resize(problem.own_rows().rows.size()); });
  problem.factor().copy_diagonal(pivots.data());
  for (Scalar& pivot : pivots) pivot *= pivot;
  return pivots;
}

double SolverCore::logdet() const {
  static_cast<void>(factored());
  return factored_->pivots.logdet.rounded();
}

SmallestPivot SolverCore::smallest_pivot() const {
  static_cast<void>(analysed());
  if (!factored_ || factored_->pivots.smallest.row == none) return {};
  const double ratio = factored_->pivots.smallest_ratio;
  return {factored_->pivots.smallest.row, ratio, ratio < least_trusted_ratio};
}

Statistics SolverCore::statistics() const {
  Statistics result = analysed().statistics();
  result.profile = problem_->own_factor().profile();
  result.smallest_pivot = smallest_pivot();
  result.asymmetry = factored_ ? factored_->asymmetry : 0;
  return result;
}

}  // namespace cholfact
