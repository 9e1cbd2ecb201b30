#include <atomic>

#include "generators.hpp"
#include "runtime/cuda.hpp"
#include "solver/back_end.hpp"
#include "solver/gpu_array.hpp"
#include "support/members.hpp"

// Batches in the order of a caller's stream.
namespace cholfact::test {
namespace {

/// The parameter has the members and the type of their matrix.
class CallersStream : public testing::TestWithParam<std::tuple<Index, MatrixType>> {
 protected:
  void SetUp() override {
    if (const std::string why = why_unavailable(); !why.empty()) GTEST_SKIP() << why;
  }

  /// A batch with its arrays on the device. The values are wrong at first.
  struct Job {
    [[nodiscard]] Vectors vectors(const GpuArray& array) const {
      return array.vectors(members.a.n, members.b.columns);
    }

    void start() {
      batch.factorize(values.span(), shifts.span(), Memory::gpu);
      batch.solve(vectors(b), vectors(x));
    }

    void queue_copy(const GpuArray& from, const GpuArray& to) const {
      EXPECT_EQ(cudaMemcpyAsync(to.vectors(0, 1).data, from.span().data(), from.span().size_bytes(),
                                cudaMemcpyDefault, stream.get()),
                cudaSuccess);
    }

    Members members{matrices::generate("laplace3d:12"), std::get<0>(GetParam()), 2};
    Batch batch = members.batch({.accel = Accel::on, .matrix_type = std::get<1>(GetParam())});
    GpuArray right_values{members.values};
    GpuArray values{std::vector<Scalar>(members.values.size(), -1)};
    GpuArray shifts{members.shifts};
    GpuArray b{members.b.values};
    GpuArray x{members.b.values};
    accel::Stream stream = accel::make_stream();
  };

  static void expect_solved(Job& job, const GpuArray& x) {
    for (const Outcome& outcome : job.batch.outcomes()) EXPECT_FALSE(outcome.error);
    for (Index m = 0; m < job.members.size; ++m)
      EXPECT_LE(job.members.error_of(m, x.fetch()), 1e-14);
  }
};

INSTANTIATE_TEST_SUITE_P(Kinds, CallersStream,
                         testing::Combine(testing::Values(1, 5),
                                          testing::Values(MatrixType::spd,
                                                          MatrixType::indefinite)));

TEST_P(CallersStream, CallsReturnWhileItIsHeldUp) {
  Job job;
  job.batch.set_stream(job.stream.get());
  // CUDA may wait while it loads a kernel.
  job.start();
  job.start();
  const GpuArray later(job.members.b.values);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  std::atomic<bool> goes_on = false;
  const auto hold = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); };
  ASSERT_EQ(cudaLaunchHostFunc(job.stream.get(), hold, &goes_on), cudaSuccess);
  job.queue_copy(job.right_values, job.values);
  job.start();
  job.queue_copy(job.x, later);
  goes_on = true;
  goes_on.notify_all();
  expect_solved(job, later);
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "GPU memory",
                         [&] { job.batch.factorize(job.members.values); }));
}

TEST_P(CallersStream, CallsCanBeCapturedInAGraph) {
  Job job;
  cudaStream_t stream = job.stream.get();
  job.batch.set_stream(stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  job.start();
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);

  EXPECT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
  const Outcome wrong = job.batch.outcomes().front();
  EXPECT_TRUE(wrong.error || wrong.inertia.negative > 0);
  job.queue_copy(job.right_values, job.values);
  EXPECT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
  expect_solved(job, job.x);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
}

}  // namespace
}  // namespace cholfact::test
