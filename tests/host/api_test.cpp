#include "generators.hpp"
#include "support/expectations.hpp"
#include "support/hard_problems.hpp"

// What does not depend on the back end. This program is linked without libaccel.
namespace cholfact::test {
namespace {

TEST(Api, WithoutLibaccelTheCpuWorksAndSaysWhy) {
  const SymmetricMatrix a = matrices::generate("laplace2d:8");
  const AccelStatistics accel = factored(a, {}).statistics().accel;
  EXPECT_FALSE(accel.linked);
  EXPECT_EQ(accel.reason, "libaccel is not linked");

  Options options;
  options.accel = Accel::on;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "not linked", [&] { factored(a, options); }));
}

TEST(Api, CallsOutOfOrderAreRefused) {
  const SymmetricMatrix a = matrices::generate("laplace2d:3");
  Solver solver;
  EXPECT_TRUE(fails_with(ErrorKind::other, "no analysis", [&] { solver.factorize(a.values); }));
  solver.analyse(a);
  EXPECT_TRUE(fails_with(ErrorKind::other, "no factor", [&] { return solver.logdet(); }));
  EXPECT_TRUE(fails_with(ErrorKind::other, "no factor",
                         [&] { return solver.solve(random_vectors(a.n, 1)); }));
}

TEST(Api, WrongSizesAreRefused) {
  const SymmetricMatrix a = matrices::generate("laplace2d:3");
  Solver solver = factored(a, {});
  std::vector<Scalar> ten(10);
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "9 rows", [&] { solver.solve(ten, ten); }));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "21 entries", [&] { solver.factorize(ten); }));
}

TEST(Api, AGivenPermutationIsCheckedAndUsed) {
  const SymmetricMatrix a = matrix_with(4, arrow_edges(4, 0));
  Options options;
  options.ordering = Ordering::given;
  options.permutation = {1, 2, 3, 0};
  EXPECT_EQ(factored(a, options).statistics().nnz_l, 7);
  options.permutation = {0, 1, 2, 3};
  EXPECT_EQ(factored(a, options).statistics().nnz_l, 10);
  options.permutation = {0, 1, 1, 3};
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "1 twice", [&] { factored(a, options); }));
  options.ordering = Ordering::amd;
  EXPECT_TRUE(
      fails_with(ErrorKind::bad_input, "the ordering 'given'", [&] { factored(a, options); }));
}

TEST(Api, ARefusedPatternLeavesTheFactorInPlace) {
  const SymmetricMatrix a = matrices::generate("laplace2d:5");
  Solver solver = factored(a, {});
  EXPECT_THROW(solver.analyse({3, {0}, {}, {}}), Error);
  EXPECT_TRUE(solves(solver, a));
}

TEST(Api, JudgingNeedsAFactorAndItsMatrix) {
  const SymmetricMatrix a = matrices::generate("laplace2d:3");
  const DenseMatrix b = random_vectors(a.n, 1);
  DenseMatrix x = random_vectors(a.n, 2);
  Solver solver;
  solver.analyse(a);
  EXPECT_TRUE(fails_with(ErrorKind::other, "no factor", [&] { return solver.pivots(); }));
  EXPECT_TRUE(fails_with(ErrorKind::other, "no factor", [&] { return solver.condition(a); }));
  solver.factorize(a.values);
  const auto refuses = [](const char* words, const auto& call) {
    return fails_with(ErrorKind::bad_input, words, call);
  };
  EXPECT_TRUE(refuses("factored one has 9", [&] { return solver.condition(spring_chain(4, 1)); }));
  EXPECT_TRUE(
      refuses("diagonal of row 9", [&] { return solver.condition(without_diagonal(a, 8)); }));
  EXPECT_TRUE(refuses("x has 2 columns", [&] { solver.refine(a, b, x, 1); }));
  EXPECT_TRUE(refuses("must not be b", [&] { solver.refine(a, x, x, 1); }));
}

TEST(Api, ProgressComesInSmallSteps) {
  std::vector<double> shares;
  Options options{.threads = 1, .permutation = {}};
  options.on_progress = [&](double share) { shares.push_back(share); };
  factored(matrices::generate("laplace3d:20"), options);
  EXPECT_GT(shares.size(), 20);
  EXPECT_GT(shares[shares.size() - 2], 0.99);
}

TEST(Api, TheBitsDoNotDependOnTheNumberOfThreads) {
  const SymmetricMatrix a = matrices::generate("solid:6,6,6");
  const DenseMatrix b = random_vectors(a.n, 1);
  Options options;
  options.threads = 1;
  const DenseMatrix alone = factored(a, options).solve(b);
  options.threads = 5;
  EXPECT_EQ(factored(a, options).solve(b).values, alone.values);
}

TEST(Api, AChainAMillionDeepSolves) {
  const SymmetricMatrix a = matrix_with(1'000'000, chain_edges(1'000'000));
  Options options;
  options.ordering = Ordering::natural;
  const Solver solver = factored(a, options);
  EXPECT_EQ(solver.statistics().nnz_l, 1'999'999);
  EXPECT_TRUE(solves(solver, a));
}

}  // namespace
}  // namespace cholfact::test
