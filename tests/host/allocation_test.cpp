#include "generators.hpp"
#include "support/allocations.hpp"
#include "support/expectations.hpp"

namespace cholfact::test {
namespace {

TEST(Allocation, EachFailureIsCleanAndLeavesTheSolverUsable) {
  const SymmetricMatrix a = matrices::generate("laplace3d:11");
  const DenseMatrix b = random_vectors(a.n, 1);
  Options options;
  options.threads = 3;
  const DenseMatrix expected = factored(a, options).solve(b);
  const auto solve_with = [&](Solver& solver) {
    solver.analyse(a);
    solver.factorize(a.values);
    return solver.solve(b).values == expected.values;
  };

  long failures = 0;
  for (bool reached = true; reached; ++failures) {
    const long before = live;
    {
      Solver solver(options);
      doomed = allocations + failures;
      bool right = false;
      try {
        right = solve_with(solver);
      } catch (const std::bad_alloc&) {
        right = solve_with(solver);
      }
      reached = allocations > doomed;
      doomed = -1;
      ASSERT_TRUE(right) << "after failing allocation " << failures;
    }
    ASSERT_EQ(live, before) << "after failing allocation " << failures;
  }
  EXPECT_GT(failures, 50);
}

TEST(Allocation, ARefactorizationMakesNone) {
  const SymmetricMatrix a = matrices::generate("laplace3d:16");
  Solver solver = factored(a, {});
  const long before = allocations;
  solver.factorize(a.values);
  EXPECT_EQ(allocations, before);
}

}  // namespace
}  // namespace cholfact::test
