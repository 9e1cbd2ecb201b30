#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/each_allocation.hpp"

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
    return backward_error(a, solver.solve(b), b) <= 1e-14 && std::ssize(solver.pivots()) == a.n;
  };
  EXPECT_GT(fail_each_allocation(solve), 50);
}

}  // namespace
}  // namespace cholfact::test
