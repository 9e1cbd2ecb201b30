#include "generators.hpp"
#include "support/allocations.hpp"
#include "support/expectations.hpp"
#include "support/scratch.hpp"

namespace cholfact::test {
namespace {

void fail_each_allocation(const SymmetricMatrix& a, Ordering ordering) {
  const DenseMatrix b = random_vectors(a.n, 1);
  Options options;
  options.threads = 3;
  options.ordering = ordering;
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

TEST(Allocation, EachFailureIsCleanAndLeavesTheSolverUsable) {
  fail_each_allocation(matrices::generate("laplace3d:11"), Ordering::amd);
}

// Its rows are compressed and then just many enough for a separator, each of which takes hundreds
// of allocations.
TEST(Allocation, EachFailureInTheDissectionIsClean) {
  fail_each_allocation(matrices::generate("solid:3,2,2"), Ordering::automatic);
}

TEST(Allocation, EachFailureWhileReadingIsClean) {
  // Few entries in reverse order, and comments that spread them over several blocks.
  std::string text = "%%MatrixMarket matrix coordinate real symmetric\n4 4 4\n";
  for (const char* line : {"4 4 4\n", "3 3 3\n", "2 2 2\n", "1 1 1\n"}) {
    text += line + std::string(700'000, '%') + '\n';
  }
  const Scratch scratch;
  const std::string path = scratch.file(text);
  const std::vector<Scalar> expected{1, 2, 3, 4};

  long failures = 0;
  for (bool reached = true; reached; ++failures) {
    const long before = live;
    doomed = allocations + failures;
    bool clean = false;
    try {
      clean = read_matrix(path, {.threads = 3}).values == expected;
    } catch (const std::bad_alloc&) {
      clean = allocations > doomed;
    }
    reached = allocations > doomed;
    doomed = -1;
    ASSERT_TRUE(clean) << "after failing allocation " << failures;
    ASSERT_EQ(live, before) << "after failing allocation " << failures;
  }
  EXPECT_GT(failures, 20);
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
