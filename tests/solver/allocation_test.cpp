#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/c_handles.hpp"
#include "support/each_allocation.hpp"
#include "support/scratch.hpp"
#include "support/signed_problems.hpp"

// Every `new` fails in turn, on both sides of the seam. The CPU may then take over.
namespace cholfact::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Ways, AnyBackEnd, testing::Range(0, 3));

TEST_P(AnyBackEnd, EachFailedAllocationIsClean) {
  const SymmetricMatrix a = matrices::generate("laplace3d:6");
  const DenseMatrix b = random_vectors(a.n, 1);
  options_.ordering = Ordering::amd;
  options_.threads = 1;
  options_.accel_cutoff = 16;
  const auto solve = [&] {
    const Solver solver = factored(a, options_);
    Solver second;
    second.share_analysis(solver);
    second.factorize(a.values);
    return backward_error(a, second.solve(b), b) <= 1e-14 &&
           backward_error(a, solver.solve(b), b) <= 1e-14 && std::ssize(solver.pivots()) == a.n;
  };
  EXPECT_GT(fail_each_allocation(solve), 50);
}

TEST_P(AnyBackEnd, NoFailedAllocationThrowsThroughTheCInterface) {
  const SymmetricMatrix a = matrices::generate("laplace3d:4");
  const CallersMatrix both(a, Stored::both, {}, 1);
  const std::vector<int32_t> starts(both.starts.begin(), both.starts.end());
  auto options = cleared<cholfact_options>();
  options.threads = 1;
  options.ordering = CHOLFACT_ORDER_NATURAL;
  options.accel = GetParam() == 0 ? CHOLFACT_ACCEL_ON : CHOLFACT_ACCEL_OFF;
  TriangularMatrix l = factored(a, {.ordering = Ordering::natural, .permutation = {}}).l();
  std::vector<Scalar> x(a.n);
  const auto work = [&]() noexcept {
    cholfact_solver* solver = nullptr;
    cholfact_status status = cholfact_create(&options, &solver);
    const CSolver owner(solver);
    const auto then = [&](auto routine, auto... arguments) {
      if (status == CHOLFACT_OK) status = routine(solver, arguments...);
    };
    then(cholfact_analyse32, a.n, starts.data(), both.indices.data(), CHOLFACT_CSC);
    then(cholfact_factorize, both.values.data(), 1.0, CHOLFACT_HOST);
    then(cholfact_solve, CHOLFACT_L, 1, x.data(), a.n, x.data(), a.n, CHOLFACT_HOST);
    then(cholfact_export_l, l.column_start.data(), l.rows.data(), l.values.data());
    return status == CHOLFACT_OK || (status == CHOLFACT_NO_RESOURCE && allocations > doomed);
  };
  EXPECT_GT(fail_each_allocation(work), 50);
}

TEST_P(AnyBackEnd, EachFailedAllocationIsCleanWithSigns) {
  const SymmetricMatrix a = laplacian_of(matrices::generate("laplace3d:5"));
  const DenseMatrix b = multiply(a, random_vectors(a.n, 1));
  options_.ordering = Ordering::amd;
  options_.threads = 1;
  options_.accel_cutoff = 16;
  for (const MatrixType type : {MatrixType::indefinite, MatrixType::semidefinite}) {
    options_.matrix_type = type;
    const auto solve = [&] {
      return backward_error(a, factored(a, options_).solve(b), b) <= 1e-14;
    };
    EXPECT_GT(fail_each_allocation(solve), 50);
  }
}

TEST_P(AnyBackEnd, EachFailedAllocationIsCleanInFilesInversesAndComplements) {
  const SymmetricMatrix a = matrices::generate("laplace3d:4");
  const DenseMatrix b = random_vectors(a.n, 1);
  const Scratch scratch;
  const std::string path = scratch.path("factor");
  options_.threads = 1;
  options_.matrix_type = MatrixType::indefinite;
  Options partial = options_;
  partial.schur_rows = {3, 40};
  const auto work = [&] {
    factored(a, options_).save(path);
    Solver solver(options_);
    solver.load(path, a);
    std::array<Scalar, 4> s{};
    factored(a, partial).schur_complement({s.data(), 2, 2});
    return backward_error(a, solver.solve(b), b) <= 1e-14 && solver.inverse_on_l().values[0] > 0 &&
           s[0] > 0;
  };
  EXPECT_GT(fail_each_allocation(work), 50);
}

}  // namespace
}  // namespace cholfact::test
