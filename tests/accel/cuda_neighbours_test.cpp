#include <atomic>
#include <future>

#include "generators.hpp"
#include "runtime/cuda.hpp"
#include "solver/any_back_end.hpp"

// The solver beside other threads that use CUDA.
namespace cholfact::test {
namespace {

TEST_P(AnyBackEnd, BuildsGraphsBesideAThreadThatSynchronizesTheDevice) {
  const SymmetricMatrix a = matrices::generate("laplace3d:14");
  options_.graph_batch = 4;
  std::atomic<bool> is_done = false;
  std::future<cudaError_t> neighbour = std::async(std::launch::async, [&] {
    cudaError_t status = cudaSuccess;
    while (!is_done && status == cudaSuccess) status = cudaDeviceSynchronize();
    return status;
  });
  for (int round = 0; round < 3; ++round) {
    Solver solver = factor(a);
    for (int again = 0; again < 3; ++again) {
      solver.factorize(a.values);
      EXPECT_TRUE(solves(solver, a));
    }
    EXPECT_TRUE(solver.statistics().accel.used) << solver.statistics().accel.reason;
    EXPECT_TRUE(GetParam() > 0 || solver.statistics().accel.graph_launches > 0);
  }
  is_done = true;
  EXPECT_EQ(neighbour.get(), cudaSuccess);
}

TEST_P(AnyBackEnd, WorksWhileAnotherThreadCapturesAGraph) {
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  const accel::Stream stream = accel::make_stream();
  ASSERT_EQ(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), cudaSuccess);
  std::async(std::launch::async, [&] {
    Solver solver = factor(a);
    solver.factorize(a.values);
    EXPECT_TRUE(solves(solver, a));
    EXPECT_TRUE(solver.statistics().accel.used) << solver.statistics().accel.reason;
  }).get();
  cudaGraph_t captured = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream.get(), &captured), cudaSuccess);
  const accel::Graph graph(captured);
}

}  // namespace
}  // namespace cholfact::test
