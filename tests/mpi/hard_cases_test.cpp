#include <algorithm>

#include "generators.hpp"
#include "mpi/across_ranks.hpp"
#include "support/hard_problems.hpp"
#include "support/made_trees.hpp"

// Faults that other solvers' users have met, and the means to judge a solution, across ranks.
namespace cholfact::test {
namespace {

using mpi::Communicator;

TEST_F(AcrossRanks, EveryRankNamesAMissingDiagonalAndSeesAnOverflow) {
  const SymmetricMatrix good = matrices::generate("laplace3d:10");
  on_ranks(4, [&](const Communicator& ranks) {
    EXPECT_TRUE(fails_with(ErrorKind::not_positive_definite, "row 124 ",
                           [&] { factored(ranks, without_diagonal(good, 123), options_); }));
    mpi::Solver solver = factored(ranks, good, options_);
    for (Index column = 0; column + 1 < good.n; column += 111) {
      SymmetricMatrix bad = good;
      bad.values[good.column_start[column] + 1] = 1e200;
      EXPECT_TRUE(fails_with(ErrorKind::not_positive_definite, "row ",
                             [&] { solver.factorize(held_by(0, ranks, bad).values); }));
    }
    solver.factorize(held_by(0, ranks, good).values);
    for (const Scalar poison : {1e308, HUGE_VAL}) {
      const DenseMatrix b{good.n, 1, std::vector<Scalar>(good.n, poison)};
      EXPECT_TRUE(fails_with(poison == 1e308 ? ErrorKind::other : ErrorKind::bad_input,
                             "of column 1", [&] { return solver.solve(held_by(0, ranks, b)); }));
    }
    expect_solves(ranks, solver, good);
  });
}

TEST_F(AcrossRanks, EveryRankRefusesAnotherPatternAndKeepsItsFactor) {
  const SymmetricMatrix a = matrices::generate("laplace3d:8");
  const SymmetricMatrix moved = with_entry_moved(a, 100);
  const SymmetricMatrix scaled = badly_scaled(a, 2);
  on_ranks(3, [&](const Communicator& ranks) {
    mpi::Solver solver = factored(ranks, a, options_);
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "column 101 differs",
                           [&] { solver.refactorize(held_by(0, ranks, moved)); }));
    expect_solves(ranks, solver, a);
    solver.refactorize(held_by(0, ranks, scaled));
    expect_solves(ranks, solver, scaled);
  });
}

TEST_F(AcrossRanks, PivotsConditionAndRefinementAreThoseOfOneProcess) {
  const SymmetricMatrix whole = badly_scaled(matrices::generate("laplace3d:12"), 20);
  options_.ordering = Ordering::nd;
  for (const int count : {1, 3, 4}) {
    on_ranks(count, [&](const Communicator& ranks) {
      const SymmetricMatrix& a = held_by(count - 1, ranks, whole);
      mpi::Solver solver(ranks.handle(), options_);
      solver.analyse(a);
      solver.factorize(a.values);
      const Solver serial =
          factored(whole, {.ordering = Ordering::nd, .permutation = {}, .accel = Accel::off});

      const std::vector<Scalar> pivots = solver.pivots();
      const std::vector<Scalar> expected = serial.pivots();
      EXPECT_EQ(pivots.size(), a.n);
      for (Index row = 0; row < a.n; ++row) EXPECT_NEAR(pivots[row] / expected[row], 1, 1e-12);
      EXPECT_NEAR(solver.condition(a).scaled / serial.condition(whole).scaled, 1, 1e-9);

      const DenseMatrix b = random_vectors(a.n, 2);
      DenseMatrix x{a.n, 2, std::vector<Scalar>(b.values.size())};
      EXPECT_EQ(solver.refine(a, b, x, 2), 2);
      EXPECT_LE(backward_error(a, x, b), 1e-16);
      EXPECT_TRUE(
          fails_with(ErrorKind::bad_input, "most_steps", [&] { solver.refine(a, b, x, -1); }));
    });
  }
}

TEST_F(AcrossRanks, TheManyTermsOfHubsAreSummedAccurately) {
  for (const SymmetricMatrix& whole :
       {make_hub_with_equal_terms(30'000, 1).a, matrices::generate("ratings:3000")}) {
    on_ranks(3, [&](const Communicator& ranks) {
      const SymmetricMatrix& a = held_by(0, ranks, whole);
      mpi::Solver solver = factored(ranks, whole, options_);
      const DenseMatrix b = multiply(a, {a.n, 1, std::vector<Scalar>(a.n, 1)});
      EXPECT_LE(backward_error(a, solver.solve(b), b), 2e-15);
    });
  }
}

TEST_F(AcrossRanks, AConditionThatOverflowsLeavesNoRankWaiting) {
  const SymmetricMatrix a{2, {0, 1, 2}, {0, 1}, {1e300, 1e-300}};
  on_ranks(3, [&](const Communicator& ranks) {
    const Condition condition = factored(ranks, a, options_).condition(held_by(0, ranks, a));
    EXPECT_EQ(condition.estimate, std::numeric_limits<double>::max());
    EXPECT_NEAR(condition.scaled, 1, 1e-14);
  });
}

TEST_F(AcrossRanks, AnyRankCancelsAnAnalysisAndAllKeepTheirFactor) {
  const SymmetricMatrix a = matrices::generate("laplace3d:7");
  on_ranks(3, [&](const Communicator& ranks) {
    int canceller = none;
    options_.on_analysis_progress = [&](double share) {
      if (share > 0.5 && ranks.rank() == canceller) throw Error(ErrorKind::cancelled, "enough");
    };
    mpi::Solver solver = factored(ranks, a, options_);
    for (canceller = 0; canceller < ranks.size(); ++canceller) {
      EXPECT_TRUE(fails_with(ErrorKind::cancelled, "enough",
                             [&] { solver.analyse(held_by(0, ranks, a)); }));
      expect_solves(ranks, solver, a);
    }
  });
}

TEST_F(AcrossRanks, EachRankTellsItsProgress) {
  const SymmetricMatrix a = matrices::generate("laplace3d:14");
  on_ranks(3, [&](const Communicator& ranks) {
    std::vector<double> shares;
    options_.on_progress = [&](double share) { shares.push_back(share); };
    factored(ranks, a, options_);
    EXPECT_GT(shares.size(), 3);
    EXPECT_TRUE(std::ranges::is_sorted(shares) && shares.back() == 1);
  });
}

}  // namespace
}  // namespace cholfact::test
