#include "generators.hpp"
#include "mpi/across_ranks.hpp"
#include "support/inverses.hpp"
#include "support/signed_problems.hpp"

namespace cholfact::test {
namespace {

using InverseAcrossRanks = AcrossRanks;

TEST_F(InverseAcrossRanks, EachRankGetsItsOwnRowsAndValues) {
  options_.matrix_type = MatrixType::indefinite;
  const SymmetricMatrix a = with_signs(matrices::generate("laplace3d:9"), random_signs(729));
  on_ranks(4, [&](const mpi::Communicator& ranks) {
    Options alone = options_;
    alone.accel = Accel::off;
    const DenseMatrix z = factored(a, alone).solve(identity(a.n));
    const Range rows = even_share(a.n, ranks);
    for (const Stored stored : {Stored::lower, Stored::upper, Stored::both}) {
      const CallersMatrix own(a, stored, {}, rows, 1);
      options_.ordering = stored == Stored::upper ? Ordering::natural : Ordering::automatic;
      mpi::Solver solver(ranks.handle(), options_);
      own.analyse_with(solver);
      solver.factorize(own.values);
      std::vector<Scalar> entries(own.values.size(), NAN);
      solver.selected_inverse(entries);
      EXPECT_LE(relative_difference(entries, entries_in(z, own)), 1e-13);
      std::vector<Scalar> diagonal(rows.size(), NAN);
      solver.inverse_diagonal(diagonal);
      EXPECT_LE(relative_difference(diagonal, rows_of({a.n, 1, diagonal_in(z)}, rows).values),
                1e-13);

      const TriangularMatrix on_l = solver.inverse_on_l();
      const std::vector<Index> order = solver.permutation();
      EXPECT_EQ(on_l.rows, solver.l().rows);
      EXPECT_TRUE(!ranks.leads() ||
                  relative_difference(on_l.values,
                                      entries_in(z, on_l.column_start, on_l.rows, order)) <= 1e-13);

      const SparseMatrix b = random_sparse(rows.size(), 35);
      const DenseMatrix x = solver.solve(as_dense(b));
      EXPECT_LE(relative_difference(solver.solve_at(b, std::array{7, 2}).values,
                                    rows_in(x, {7, 2}).values),
                1e-13);
    }
  });
}

TEST_F(InverseAcrossRanks, RanksWithoutRowsTakePart) {
  const SymmetricMatrix whole = matrices::generate("solid:5,4,4");
  on_ranks(5, [&](const mpi::Communicator& ranks) {
    const SymmetricMatrix& a = held_by(0, ranks, whole);
    std::vector<Scalar> entries(a.values.size());
    factored(ranks, whole, options_).selected_inverse(entries);
    EXPECT_NEAR(trace_of_product(a, entries), a.n, 1e-8);
  });
}

}  // namespace
}  // namespace cholfact::test
