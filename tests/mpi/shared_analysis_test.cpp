#include "generators.hpp"
#include "mpi/across_ranks.hpp"
#include "support/callers_arrays.hpp"
#include "support/hard_problems.hpp"

// Several solvers with one analysis, and what works from the analysed pattern, across ranks.
namespace cholfact::test {
namespace {

using mpi::Communicator;

TEST_F(AcrossRanks, SolversThatShareAnAnalysisHaveFactorsOfTheirOwn) {
  const SymmetricMatrix whole = matrices::generate("laplace3d:12");
  on_ranks(4, [&](const Communicator& ranks) {
    const SymmetricMatrix& a = held_by(0, ranks, whole);
    const DenseMatrix b = random_vectors(a.n, 2);
    mpi::Solver first = factored(ranks, whole, options_);
    const DenseMatrix x = first.solve(b);
    int heard = 0;
    Options own;
    if (ranks.rank() == 2) own.on_progress = [&](double /*share*/) { ++heard; };
    mpi::Solver second(ranks.handle(), own);
    second.share_analysis(first);
    second.factorize(a.values, 2);
    EXPECT_EQ(heard > 0, ranks.rank() == 2);
    EXPECT_EQ(first.solve(b).values, x.values);

    first.factorize(a.values, 2);
    const double logdet = first.logdet();
    const DenseMatrix shifted_x = first.solve(b);
    EXPECT_EQ(second.statistics().accel.flop_share, first.statistics().accel.flop_share);
    first = mpi::Solver(ranks.handle());
    EXPECT_EQ(second.logdet(), logdet);
    EXPECT_EQ(second.solve(b).values, shifted_x.values);
    EXPECT_EQ(second.counted_bytes_sent(), second.load().bytes_sent);
  });
}

TEST_F(AcrossRanks, AnAnalysisIsSharedOnlyByTheSameRanksAndARefusalLosesNothing) {
  const SymmetricMatrix a = matrices::generate("laplace3d:5");
  on_ranks(3, [&](const Communicator& ranks) {
    mpi::Solver solver = factored(ranks, a, options_);
    const mpi::Solver one = factored(ranks, a, options_);
    const mpi::Solver another = factored(ranks, a, options_);
    const mpi::Solver empty(ranks.handle());
    const mpi::Solver alone = factored(Communicator(MPI_COMM_SELF), a, options_);
    const auto sharing = [&](const mpi::Solver& on_rank_one) {
      return [&] { solver.share_analysis(ranks.rank() == 1 ? on_rank_one : one); };
    };
    EXPECT_TRUE(fails_with(ErrorKind::other, "has no analysis", sharing(empty)));
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "differ in the analysis", sharing(another)));
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "not on the same ranks",
                           [&] { solver.share_analysis(alone); }));
    expect_solves(ranks, solver, a);
  });
}

TEST_F(AcrossRanks, SpreadRowsAreRefinedAndJudgedAsByOneProcess) {
  const SymmetricMatrix a = badly_scaled(matrices::generate("laplace3d:11"), 3);
  const SymmetricMatrix sum = shifted(a, 0.25);
  const DenseMatrix b = random_vectors(a.n, 3);
  const Solver serial = factored(sum, {.permutation = {}, .accel = Accel::off});
  const Condition expected = serial.condition(sum);
  DenseMatrix exact = serial.solve(b);
  serial.refine(sum, b, exact, 5);
  for (const int count : {1, 4, 7}) {
    on_ranks(count, [&](const Communicator& ranks) {
      // Of several ranks, the first has no rows.
      const auto first_row = [&](int rank) {
        return count == 1 ? rank * a.n : std::max(rank - 1, 0) * a.n / (count - 1);
      };
      const Range own{first_row(ranks.rank()), first_row(ranks.rank() + 1)};
      const DenseMatrix own_b = rows_of(b, own);
      mpi::Solver solver(ranks.handle(), options_);
      for (const Stored stored : {Stored::lower, Stored::both}) {
        const CallersMatrix rows(a, stored, {.compression = Compression::rows}, own, 1);
        rows.analyse_with(solver);
        solver.factorize(rows.values, 0.25);
        const Condition condition = solver.estimate_condition(rows.values);
        EXPECT_NEAR(condition.estimate / expected.estimate, 1, 1e-10);
        EXPECT_NEAR(condition.scaled / expected.scaled, 1, 1e-10);

        std::vector<Scalar> x(own_b.values.size());
        const auto refine = [&](int most_steps) {
          return solver.refine_solution(rows.values, {own_b.values.data(), own.size(), 3},
                                        {x.data(), own.size(), 3}, most_steps);
        };
        const int steps = refine(20);
        EXPECT_TRUE(steps > 1 && steps < 6) << steps;
        EXPECT_EQ(ranks.largest(steps), steps);
        EXPECT_LE(relative_difference(x, rows_of(exact, own).values), 5e-16);
        if (count == 1) continue;
        EXPECT_TRUE(fails_with(ErrorKind::bad_input, "differ in their most_steps",
                               [&] { refine(ranks.rank()); }));
      }
    });
  }
}

}  // namespace
}  // namespace cholfact::test
