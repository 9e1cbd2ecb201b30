#include "generators.hpp"
#include "support/each_allocation.hpp"
#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"

// Every malloc fails in turn, those of AMD, METIS, zlib and the C library included.
namespace cholfact::test {
namespace {

void fail_each_in_a_solve(const SymmetricMatrix& a, Ordering ordering) {
  const DenseMatrix b = random_vectors(a.n, 1);
  const Options options{.threads = 3, .ordering = ordering, .permutation = {}};
  const auto results_of = [&](Solver& solver) {
    solver.analyse(a);
    solver.refactorize(a);
    DenseMatrix x = solver.solve(b);
    solver.refine(a, b, x, 1);
    Solver second;
    second.share_analysis(solver);
    second.factorize(a.values, 1);
    return std::tuple(x.values, solver.pivots(), solver.condition(a).estimate,
                      second.estimate_condition(a.values).scaled);
  };
  const auto expected = [&] {
    // Analysing again starts the most threads at once, and glibc keeps their stacks.
    Solver solver(options);
    results_of(solver);
    return results_of(solver);
  }();

  const long rounds = fail_each_allocation([&] {
    Solver solver(options);
    try {
      return results_of(solver) == expected;
    } catch (const std::exception&) {
      // The solver must still be usable.
      if (results_of(solver) != expected) return false;
      throw;
    }
  });
  EXPECT_GT(rounds, 50);
}

TEST(Allocation, EachFailureIsCleanAndLeavesTheSolverUsable) {
  fail_each_in_a_solve(matrices::generate("laplace3d:11"), Ordering::amd);
}

// Its rows are compressed and then just many enough for a separator, each of which takes hundreds
// of allocations.
TEST(Allocation, EachFailureInTheDissectionIsClean) {
  fail_each_in_a_solve(matrices::generate("solid:3,2,2"), Ordering::nd);
}

TEST(Allocation, EachFailureInMetisIsClean) {
  fail_each_in_a_solve(matrices::generate("laplace2d:6"), Ordering::metis);
}

TEST(Allocation, EachFailureWhileReadingIsClean) {
  // Few entries in reverse order, and comments that spread them over several blocks.
  std::string spread = "%%MatrixMarket matrix coordinate real symmetric\n4 4 4\n";
  for (const char* line : {"4 4 4\n", "3 3 3\n", "2 2 2\n", "1 1 1\n"}) {
    spread += line + std::string(700'000, '%') + '\n';
  }
  const std::string boeing =
      "Title\n3 1 1 1\nRSA 4 4 4\n(5I1)(4I1)(4F2.0)\n12345\n1234\n1.2.3.4.\n";
  const Scratch scratch;
  const std::vector<Scalar> expected{1, 2, 3, 4};
  for (const std::string& bytes :
       {spread, gzipped(tarred({{"a/a.rb", widened(boeing, 2, false)}}))}) {
    const std::string path = scratch.file(bytes);
    EXPECT_GT(
        fail_each_allocation([&] { return read_matrix(path, {.threads = 3}).values == expected; }),
        20);
  }
  const std::string table = scratch.file("A title of some length\n1,0\n2\n3\n4\n");
  EXPECT_GT(fail_each_allocation([&] { return read_vectors(table, 4).values == expected; }), 10);
  const std::string order = scratch.file("p\n4,3,2,1\n");
  EXPECT_GT(fail_each_allocation([&] { return read_permutation(order, 4).front() == 3; }), 10);
}

TEST(Allocation, EachFailureWhileWritingLeavesOneWholeFile) {
  const Scratch scratch;
  const std::string path = scratch.path("x");
  const DenseMatrix x = random_vectors(1000, 1);
  const auto write = [&] {
    write_vectors(path, x);
    return true;
  };
  EXPECT_GT(fail_each_allocation(write), 5);
  EXPECT_EQ(read_vectors(path, x.rows).values, x.values);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path("")), {}), 1);
}

TEST(Allocation, SharingAnAnalysisMakesAFewAndItsFactorMakesNoPlanAgain) {
  const SymmetricMatrix a = matrices::generate("laplace3d:16");
  const Solver first = factored(a, {});
  const long before = allocations;
  Solver second;
  second.share_analysis(first);
  second.factorize(a.values);
  EXPECT_LE(allocations - before, 12);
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
