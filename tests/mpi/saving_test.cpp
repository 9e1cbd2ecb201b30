#include "generators.hpp"
#include "mpi/across_ranks.hpp"
#include "support/callers_arrays.hpp"
#include "support/scratch.hpp"
#include "support/signed_problems.hpp"

namespace cholfact::test {
namespace {

using SavingAcrossRanks = AcrossRanks;

// Each rank has a folder of its own, so only the leader's can hold the file.
TEST_F(SavingAcrossRanks, AFactorPassesBetweenAnyNumbersOfRanks) {
  for (const char* spec : {"solid:5,5,4", "cameras:2000", "laplace2d:2"}) {
    SCOPED_TRACE(spec);
    const SymmetricMatrix a = matrices::generate(spec);
    on_ranks(4, [&](const mpi::Communicator& ranks) {
      const Scratch scratch;
      const std::string path = scratch.path("factor");
      Solver alone({.accel = Accel::off});
      TriangularMatrix l;
      if (ranks.leads()) {
        alone.analyse(a);
        alone.factorize(a.values);
        alone.save(path);
        l = alone.l();
      }
      mpi::Solver solver(ranks.handle(), options_);
      EXPECT_EQ(solver.load(path).pattern.rows, held_by(0, ranks, a).rows);
      EXPECT_EQ(solver.l().values, l.values);
      EXPECT_EQ(solver.pivots(), ranks.leads() ? alone.pivots() : std::vector<Scalar>());
      expect_solves(ranks, solver, a, 3);
      solver.refactorize(held_by(0, ranks, a));

      mpi::Solver fresh = factored(ranks, a, options_);
      fresh.save(path);
      l = fresh.l();
      if (!ranks.leads()) return;
      alone.load(path, a);
      EXPECT_EQ(alone.l().values, l.values);
      EXPECT_EQ(alone.logdet(), fresh.logdet());
    });
  }
}

TEST_F(SavingAcrossRanks, SpreadRowsGetTheirSignsAndValuesBack) {
  const auto signs = random_signs(729);
  const SymmetricMatrix a = with_signs(matrices::generate("laplace3d:9"), signs);
  on_ranks(3, [&](const mpi::Communicator& ranks) {
    const Scratch scratch;
    const std::string path = scratch.path("factor");
    const Range rows = even_share(a.n, ranks);
    const CallersMatrix lower(a, Stored::lower, {}, rows);
    Options options = options_;
    options.matrix_type = MatrixType::indefinite;
    mpi::Solver saver(ranks.handle(), options);
    lower.analyse_with(saver);
    saver.set_signs(std::span(signs).subspan(rows.begin, rows.size()));
    saver.factorize(lower.values);
    saver.save(path);

    CallersMatrix both(a, Stored::both, {}, rows, 1);
    mpi::Solver solver(ranks.handle(), options_);
    const auto load = [&] {
      return solver.load(path, both.starts, both.indices, both.format, both.values);
    };
    EXPECT_EQ(std::ssize(load().signs), ranks.leads() ? a.n : 0);
    const DenseMatrix b = rows_of(random_vectors(a.n, 2), rows);
    EXPECT_LE(relative_difference(solver.solve(b).values, saver.solve(b).values), 1e-14);
    solver.factorize_shifted(both.values, {0, 0});
    EXPECT_EQ(solver.inertia().negative, saver.inertia().negative);

    for (Scalar& value : both.values) value *= ranks.rank() == 2 ? 2 : 1;
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "other values", load));
    if (ranks.leads()) {
      std::fstream(path).seekp(-9, std::ios::end) << "damage";
    }
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "checksum of its panels", load));
  });
}

}  // namespace
}  // namespace cholfact::test
