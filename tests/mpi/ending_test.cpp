#include "comm/node_memory.hpp"
#include "generators.hpp"
#include "mpi/world.hpp"

// Ranks that end out of step. The last test finalizes MPI.
namespace cholfact::test {
namespace {

TEST(Ending, ALateRankDoesNotWaitForOneThatHasUnwound) {
  const mpi::Communicator ranks(MPI_COMM_WORLD);
  const mpi::Communicator node = ranks.node();
  // Rank 0 unwinds, rank 1 waits for the others, and rank 2 comes only when rank 0 has left.
  const std::exception_ptr failure = attempt([&] {
    const mpi::NodeMemory memory(node, ranks.rank(), 1000, true);
    EXPECT_TRUE(memory.exists());
    if (ranks.rank() == 0) throw std::runtime_error("the program's own");
    if (ranks.rank() == 2) MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  if (ranks.rank() == 0) MPI_Send(nullptr, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD);
  EXPECT_EQ(failure != nullptr, ranks.rank() == 0);
  EXPECT_TRUE(mpi::NodeMemory(node, ranks.rank(), 1000, true).exists());
}

TEST(Ending, CollectiveCallsThrowOnceMpiIsFinalized) {
  const SymmetricMatrix whole = matrices::generate("laplace2d:20");
  const mpi::Communicator ranks(MPI_COMM_WORLD);
  const SymmetricMatrix& a = held_by(0, ranks, whole);
  mpi::Solver solver = factored(ranks, whole, {});
  mpi::Solver other(MPI_COMM_WORLD);
  const double logdet = solver.logdet();
  DenseMatrix b = random_vectors(a.n, 1);
  MPI_Finalize();

  for (const std::function<void()>& call : std::vector<std::function<void()>>{
           [&] { solver.solve(b.values, b.values); }, [&] { b = solver.solve(b); },
           [&] {
             solver.solve(System::l, {b.values.data(), a.n}, {b.values.data(), a.n});
           },
           [&] { solver.factorize(a.values); }, [&] { solver.refactorize(a); },
           [&] { solver.analyse(a); }, [&] { solver.analyse_rows({}); },
           [&] { other.share_analysis(solver); }, [&] { std::ignore = solver.l(); },
           [&] { std::ignore = solver.permutation(); }, [&] { std::ignore = solver.pivots(); },
           [&] { std::ignore = solver.condition(a); },
           [&] { std::ignore = solver.estimate_condition(a.values); }}) {
    EXPECT_TRUE(fails_with(ErrorKind::other, "MPI is not running", call));
  }
  EXPECT_EQ(solver.logdet(), logdet);
  EXPECT_GT(solver.statistics().nnz_l, 0);
}

}  // namespace
}  // namespace cholfact::test
