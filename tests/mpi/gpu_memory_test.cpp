#include "generators.hpp"
#include "mpi/across_ranks.hpp"
#include "solver/gpu_array.hpp"
#include "support/callers_arrays.hpp"

namespace cholfact::test {
namespace {

TEST_F(AcrossRanks, GpuMemoryGivesTheBitsOfHostMemory) {
  const SymmetricMatrix a = matrices::generate("laplace3d:10");
  on_ranks(3, [&](const mpi::Communicator& ranks) {
    const Range own = even_share(a.n, ranks);
    const CallersMatrix rows(a, Stored::both, {}, own);
    const DenseMatrix b = random_vectors(own.size(), 2);
    mpi::Solver solver(ranks.handle(), options_);
    rows.analyse_with(solver);
    solver.factorize(rows.values, 1);
    const DenseMatrix expected = solver.solve(b);

    solver.factorize(GpuArray(rows.values).span(), 1, Memory::gpu);
    const GpuArray x(padded(b, 3).values);
    solver.solve(System::a, x.vectors(own.size(), 2), x.vectors(own.size(), 2));
    EXPECT_EQ(x.fetch(), padded(expected, 3).values);
  });
}

/// The bytes over the link in a further factorization and solve.
template <class Work>
Count link_bytes_of(const mpi::Solver& solver, const Work& work) {
  const auto bytes = [&] {
    const AccelStatistics accel = solver.statistics().accel;
    return accel.bytes_to_device + accel.bytes_from_device;
  };
  const Count before = bytes();
  work();
  return bytes() - before;
}

TEST_F(AcrossRanks, OnlyTheCallersHostArraysAndTheDiagonalsCrossTheLink) {
  const SymmetricMatrix whole = matrices::generate("laplace3d:20");
  options_.transport = Transport::ipc;
  on_ranks(4, [&](const mpi::Communicator& ranks) {
    const SymmetricMatrix& a = held_by(0, ranks, whole);
    mpi::Solver solver = factored(ranks, whole, options_);
    const GpuArray values(a.values);
    const GpuArray x(random_vectors(a.n, 1).values);
    const Count from_gpu = link_bytes_of(solver, [&] {
      solver.factorize(values.span(), 0, Memory::gpu);
      solver.solve(System::a, x.vectors(a.n, 1), x.vectors(a.n, 1));
    });
    const Count from_host = link_bytes_of(solver, [&] {
      solver.factorize(a.values);
      expect_solves(ranks, solver, whole);
    });
    EXPECT_LT(from_gpu, whole.n * scalar_bytes);
    EXPECT_EQ(from_host - from_gpu, (std::ssize(whole.values) + 2 * Count{whole.n}) * scalar_bytes);
    EXPECT_GT(solver.statistics().accel.graph_launches, 0);
  });
}

TEST_F(AcrossRanks, EveryTransportGivesTheSameBitsAndRanksWithoutAGpuMixIn) {
  const SymmetricMatrix a = matrices::generate("laplace3d:16");
  on_ranks(4, [&](const mpi::Communicator& ranks) {
    const DenseMatrix b = random_vectors(held_by(0, ranks, a).n, 11);
    const auto solution = [&](Transport transport, const char* name) {
      options_.transport = transport;
      mpi::Solver solver = factored(ranks, a, options_);
      EXPECT_TRUE(name == nullptr || solver.statistics().transport == name)
          << solver.statistics().transport;
      DenseMatrix x = solver.solve(b);
      EXPECT_LE(backward_error(held_by(0, ranks, a), x, b), 1e-14);
      return x.values;
    };
    const std::vector<Scalar> expected = solution(Transport::ipc, "ipc");
    EXPECT_EQ(solution(Transport::pinned, "pinned"), expected);
    EXPECT_EQ(solution(Transport::automatic, nullptr), expected);
    if (ranks.rank() == 1) options_.accel = Accel::off;
    if (ranks.rank() == 2) options_.accel_mode = AccelMode::offload;
    solution(Transport::ipc, "ipc+pinned+host");
  });
}

TEST_F(AcrossRanks, ANanInGpuMemoryIsNamedOnEveryRank) {
  const SymmetricMatrix whole = matrices::generate("laplace3d:8");
  on_ranks(3, [&](const mpi::Communicator& ranks) {
    mpi::Solver solver = factored(ranks, whole, options_);
    DenseMatrix b = random_vectors(held_by(0, ranks, whole).n, 1);
    if (ranks.leads()) b.values[76] = NAN;
    const GpuArray x(b.values);
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "row 77", [&] {
      solver.solve(System::a, x.vectors(b.rows, 1), x.vectors(b.rows, 1));
    }));
  });
}

}  // namespace
}  // namespace cholfact::test
