#include "generators.hpp"
#include "mpi/across_ranks.hpp"
#include "support/callers_arrays.hpp"

// Shifts, the parts of the factor, and cancelling, across ranks on every back end.
namespace cholfact::test {
namespace {

TEST_F(AcrossRanks, AllFindTheSmallestPivotAndSolveNearUnderflow) {
  const SymmetricMatrix plain = matrices::generate("laplace3d:9");
  on_ranks(4, [&](const mpi::Communicator& ranks) {
    for (const Scalar scale : {1.0, 1e-308}) {
      SymmetricMatrix a = plain;
      for (Scalar& value : a.values) value *= scale;
      mpi::Solver solver = factored(ranks, a, options_);
      const SmallestPivot found = solver.statistics().smallest_pivot;
      EXPECT_EQ(ranks.largest(found.row), found.row);
      const std::vector<Scalar> pivots = solver.pivots();
      if (ranks.rank() == 0) {
        EXPECT_NEAR(found.ratio, std::ranges::min(pivots) / a.values[0], 1e-14);
        EXPECT_NEAR(found.ratio, pivots.at(found.row) / a.values[0], 1e-14);
      }
      const SymmetricMatrix& own = held_by(0, ranks, a);
      const DenseMatrix b = multiply(own, {own.n, 1, std::vector<Scalar>(own.n, 1e-308 / scale)});
      EXPECT_LE(backward_error(own, solver.solve(b), b), 1e-14);
    }
  });
}

TEST_F(AcrossRanks, RankZeroGetsExactlyLAndAllSolveWithItsParts) {
  const SymmetricMatrix a = matrices::generate("solid:3,3,2");
  const DenseMatrix x = random_vectors(a.n, 34);
  for (const auto& [count, ordering] :
       {std::pair(1, Ordering::natural), {4, Ordering::nd}, {6, Ordering::given}}) {
    options_.ordering = ordering;
    if (ordering == Ordering::given) options_.permutation = random_permutation(a.n, 1);
    on_ranks(count, [&](const mpi::Communicator& ranks) {
      const Range own = even_share(a.n, ranks);
      const CallersMatrix rows(a, Stored::lower, {.compression = Compression::rows}, own);
      mpi::Solver solver(ranks.handle(), options_);
      rows.analyse_with(solver);
      solver.factorize(rows.values, 0.5);
      EXPECT_EQ(ranks.largest(solver.counted_bytes_sent()) > 0, ranks.size() > 1);
      const Permutation order = solver.permutation();
      const TriangularMatrix l = solver.l();
      if (ranks.rank() == 0) {
        EXPECT_TRUE(is_factor_of(l, shifted(a, 0.5), order));
        EXPECT_TRUE(options_.permutation.empty() || order == options_.permutation);
      } else {
        EXPECT_TRUE(order.empty() && l.n == 0 && l.rows.empty());
      }

      for (const System system :
           {System::l, System::l_transposed, System::p, System::p_transposed}) {
        DenseMatrix b = image_of(system, l, order, x);
        MPI_Bcast(b.values.data(), static_cast<int>(b.values.size()), MPI_DOUBLE, 0,
                  ranks.handle());
        const DenseMatrix found = solved(solver, system, rows_of(b, own));
        EXPECT_LE(relative_difference(found.values, rows_of(x, own).values), 1e-12)
            << static_cast<int>(system);
      }
    });
  }
}

TEST_F(AcrossRanks, OneRankCancelsForAllAndTheAnalysisStands) {
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  on_ranks(4, [&](const mpi::Communicator& ranks) {
    const SymmetricMatrix& own = held_by(0, ranks, a);
    double limit = 2;
    // Rank 0 has no listener, and must be stopped all the same.
    if (ranks.rank() >= 2) {
      options_.on_progress = [&](double share) {
        if (share >= limit) throw Error(ErrorKind::cancelled, "enough");
      };
    }
    mpi::Solver solver = factored(ranks, a, options_);
    const double logdet = solver.logdet();
    for (const double point : {0.0, 0.3, 0.95, 1.0}) {
      limit = ranks.rank() == 3 || point == 0 ? point : 2;
      EXPECT_TRUE(fails_with(ErrorKind::cancelled, "enough (on rank",
                             [&] { solver.factorize(own.values); }));
      EXPECT_TRUE(fails_with(ErrorKind::other, "no factor", [&] { return solver.logdet(); }));
      limit = 2;
      solver.factorize(own.values);
      EXPECT_EQ(solver.logdet(), logdet);
    }
  });
}

TEST_F(AcrossRanks, ARankThatIsToldToStopDoes) {
  const SymmetricMatrix a = matrices::generate("laplace3d:14");
  on_ranks(2, [&](const mpi::Communicator& ranks) {
    double reached = 0;
    options_.on_progress = [&](double share) {
      if (ranks.rank() == 1) throw Error(ErrorKind::cancelled, "enough");
      reached = share;
    };
    EXPECT_TRUE(fails_with(ErrorKind::cancelled, "enough", [&] { factored(ranks, a, options_); }));
    // The alarm is sent before the first message of the front that they share.
    EXPECT_LT(reached, 0.99);
  });
}

}  // namespace
}  // namespace cholfact::test
