#include "generators.hpp"
#include "mpi/world.hpp"
#include "support/callers_arrays.hpp"

// Matrices that store both triangles, across ranks.
namespace cholfact::test {
namespace {

/// Calls change(value) for the stored entries of a line, off the diagonal, if this rank has it.
template <class Change>
void change_line(CallersMatrix& a, Index line, const Change& change) {
  const Index j = line - a.first_line;
  if (j < 0 || j + 1 >= std::ssize(a.starts)) return;
  for (Count p = a.starts[j] - a.format.base; p < a.starts[j + 1] - a.format.base; ++p) {
    if (a.indices[p] - a.format.base != line) change(a.values[p]);
  }
}

TEST(Triangles, AZeroedRowIsRefusedAsInOneProcess) {
  const SymmetricMatrix a = matrices::generate("laplace2d:9");
  for (const int count : {1, 3, 5}) {
    on_ranks(count, [&](const mpi::Communicator& ranks) {
      for (const auto& [format, words] :
           {std::pair(Format{.compression = Compression::rows},
                      "; row 40 is zero off the diagonal"),
            {Format{.base = 1}, "; column 41 is zero off the diagonal"}}) {
        CallersMatrix own(a, Stored::both, format, even_share(a.n, ranks), 1);
        mpi::Solver solver(ranks.handle());
        own.analyse_with(solver);
        solver.factorize(own.values);
        EXPECT_EQ(solver.statistics().asymmetry, 0);
        change_line(own, 40, [](Scalar& value) { value = 0; });
        EXPECT_TRUE(fails_with(ErrorKind::bad_input, words, [&] { solver.factorize(own.values); }));
      }
    });
  }
}

TEST(Triangles, RoundingPassesAndMoreDoesNot) {
  const SymmetricMatrix a = matrices::generate("laplace2d:9");
  on_ranks(4, [&](const mpi::Communicator& ranks) {
    CallersMatrix own(a, Stored::both, {.compression = Compression::rows}, even_share(a.n, ranks),
                      2);
    mpi::Solver solver(ranks.handle());
    own.analyse_with(solver);
    change_line(own, 20, [](Scalar& value) { value += 5e-12; });
    solver.factorize(own.values, 1);
    EXPECT_NEAR(solver.statistics().asymmetry, 1e-12, 1e-15);
    for (const Scalar spoiled : {-1 + 1e-8, Scalar{NAN}}) {
      change_line(own, 80, [&](Scalar& value) { value = spoiled; });
      EXPECT_TRUE(fails_with(ErrorKind::bad_input, "not symmetric: the entry (71, 80) is -1 but",
                             [&] { solver.factorize(own.values); }));
    }
  });
}

TEST(Triangles, RowsFactorTheUpperOneAndReportTheDifference) {
  const SymmetricMatrix a = matrices::generate("laplace2d:9");
  on_ranks(3, [&](const mpi::Communicator& ranks) {
    CallersMatrix own(a, Stored::both, {.compression = Compression::rows}, even_share(a.n, ranks));
    own.spoil(Triangle::lower, 1);
    mpi::Solver solver(ranks.handle());
    solver.analyse_rows({own.starts, own.indices, {}});
    solver.factorize(own.values);
    expect_logdet(solver.logdet(), serial_logdet(ranks, a));
    EXPECT_EQ(solver.statistics().asymmetry, 0.5);
  });
}

}  // namespace
}  // namespace cholfact::test
