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

}  // namespace
}  // namespace cholfact::test
