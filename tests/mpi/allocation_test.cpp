#include "generators.hpp"
#include "mpi/world.hpp"
#include "rank_solver.hpp"
#include "support/allocations.hpp"
#include "support/scratch.hpp"
#include "support/signed_problems.hpp"

namespace cholfact::test {
namespace {

using mpi::Communicator;

Options sharing_options() {
  Options options;
  options.threads = 1;
  options.block_size = 32;
  return options;
}

/// Runs the work with each of the victim's allocations failing in turn, and returns the rounds.
/// Nothing fails in `prepare`, which comes before each.
template <class Prepare, class Work>
long fail_each_on(const Communicator& ranks, int victim, const Prepare& prepare, const Work& work) {
  long failures = 0;
  for (bool reached = true; reached; ++failures) {
    prepare();
    if (ranks.rank() == victim) doomed = allocations + failures;
    try {
      work();
      reached = doomed >= 0 && allocations > doomed;
    } catch (const Error& error) {
      doomed = -1;
      EXPECT_EQ(error.kind(), ErrorKind::resource);
    }
    doomed = -1;
    ranks.broadcast(reached, victim);
  }
  return failures;
}

TEST(Allocation, EachFailureOnOneRankIsTheSameErrorOnAll) {
  const SymmetricMatrix whole = matrices::generate("laplace3d:8");
  on_ranks(3, [&](const Communicator& ranks) {
    const SymmetricMatrix& a = held_by(0, ranks, whole);
    const DenseMatrix b = random_vectors(a.n, 1);
    mpi::Solver reference = factored(ranks, whole, sharing_options());
    const DenseMatrix expected = reference.solve(b);
    EXPECT_GT(ranks.largest(reference.counted_bytes_sent()), 0);

    for (const int victim : {0, 2}) {
      long failures = 0;
      for (bool reached = true; reached; ++failures) {
        const long before = live;
        if (ranks.rank() == victim) doomed = allocations + failures;
        Count failed = 0;
        try {
          mpi::Solver solver = factored(ranks, whole, sharing_options());
          DenseMatrix x = solver.solve(b);
          const bool right = x.values == expected.values && std::ssize(solver.pivots()) == a.n &&
                             solver.refine(a, b, x, 1) == 1;
          mpi::Solver second(ranks.handle());
          second.share_analysis(solver);
          second.factorize(a.values);
          const bool shares = second.estimate_condition(a.values).scaled > 1 && second.l().n == a.n;
          reached = doomed >= 0 && allocations > doomed;
          doomed = -1;
          EXPECT_TRUE(right && shares);
        } catch (const Error& error) {
          doomed = -1;
          failed = 1;
          EXPECT_EQ(error.kind(), ErrorKind::resource);
        }
        EXPECT_EQ(live, before) << "after failing allocation " << failures;
        EXPECT_EQ(ranks.largest(failed), failed);
        ranks.broadcast(reached, victim);
      }
      EXPECT_GT(failures, 50);
    }
  });
}

TEST(Allocation, SoIsOneInFilesInversesAndComplements) {
  const SymmetricMatrix whole = matrices::generate("laplace3d:4");
  on_ranks(2, [&](const Communicator& ranks) {
    const SymmetricMatrix& a = held_by(0, ranks, whole);
    const Scratch scratch;
    const std::string path = scratch.path("factor");
    Options options = sharing_options();
    options.matrix_type = MatrixType::indefinite;
    mpi::Solver solver = factored(ranks, whole, options);
    options.schur_rows = {3, 40};
    mpi::Solver partial(ranks.handle(), options);
    std::vector<Scalar> z = a.values;
    std::array<Scalar, 4> s{};
    mpi::Solver loader(ranks.handle(), sharing_options());
    const auto work = [&] {
      solver.save(path);
      loader.load(path, a);
      loader.selected_inverse(z);
      partial.analyse(a);
      partial.factorize(a.values);
      partial.schur_complement({s.data(), 2, 2});
    };
    const auto nothing = [] {};
    for (const int victim : {0, 1}) {
      EXPECT_GT(fail_each_on(ranks, victim, nothing, work), 50);
    }
  });
}

TEST(Allocation, SoIsOneInMixedPrecisionAndItsFallBack) {
  const std::array matrices{nearly_singular("laplace3d:4", 1),
                            nearly_singular("laplace3d:4", 1e-12)};
  on_ranks(2, [&](const Communicator& ranks) {
    Options options = sharing_options();
    options.precision = Precision::mixed;
    options.accuracy = 1e-30;
    for (const auto& [victim, kind] : {std::pair(0, 0), {1, 0}, {1, 1}}) {
      const SymmetricMatrix& a = held_by(0, ranks, matrices.at(kind));
      const DenseMatrix b = random_vectors(a.n, 1);
      mpi::Solver solver(ranks.handle(), options);
      const auto prepare = [&] {
        solver = mpi::Solver(ranks.handle(), options);
        solver.analyse(a);
      };
      const auto work = [&] {
        solver.factorize(a.values);
        static_cast<void>(solver.solve(b));
      };
      EXPECT_GT(fail_each_on(ranks, victim, prepare, work), 50);
    }
  });
}

/// A sample, since these analyses allocate thousands of times.
TEST(Allocation, SoIsOneInAnOrderingThatTheRanksShare) {
  const SymmetricMatrix whole = matrices::generate("laplace2d:260");
  on_ranks(2, [&](const Communicator& ranks) {
    for (const OrderingEffort effort : {OrderingEffort::quick, OrderingEffort::best}) {
      Options options = sharing_options();
      options.ordering_effort = effort;
      for (const int victim : {0, 1}) {
        long failures = 0;
        for (bool reached = true; reached; failures += 30 + failures / 2) {
          if (ranks.rank() == victim) doomed = allocations + failures;
          try {
            mpi::Solver(ranks.handle(), options).analyse(held_by(0, ranks, whole));
            reached = false;
          } catch (const Error& error) {
            EXPECT_EQ(error.kind(), ErrorKind::resource);
          }
          doomed = -1;
        }
        EXPECT_GT(failures, 200);
      }
    }
  });
}

TEST(Allocation, ARefactorizationMakesNone) {
  const SymmetricMatrix a = matrices::generate("laplace3d:14");
  on_ranks(3, [&](const Communicator& world) {
    // Split messages must fit what was reserved for them too.
    mpi::RankSolver solver(Communicator(world.handle(), 999), world.node(), sharing_options());
    const SymmetricMatrix& own = held_by(0, world, a);
    solver.analyse(own);
    solver.factorize({own.values});
    const long before = allocations;
    solver.factorize({own.values});
    EXPECT_EQ(allocations, before);
  });
}

}  // namespace
}  // namespace cholfact::test
