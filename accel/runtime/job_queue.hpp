#pragma once

#include <array>
#include <vector>

#include "dense/job_group.hpp"
#include "kernels/jobs.hpp"
#include "runtime/cuda.hpp"
#include "tally.hpp"

namespace accel {

/// Gathers short jobs into batches, and launches each full batch as one CUDA Graph. A graph's
/// launches read their jobs from a table on the device, so it serves every panel of every front.
/// Graphs differ only in their grids, of which there are a few.
class JobQueue {
 public:
  /// The table has room for `batch` jobs. With a batch of 0, every job is launched at once, as
  /// those on floats always are.
  JobQueue(cudaStream_t stream, Job* table, int batch, Tally& tally);

  void push(const Job& job);

  /// Launches the jobs of an unfinished batch one by one.
  void peel();

  /// The same, before other work on the stream, which later jobs then follow.
  void give_way() {
    peel();
    group_.close();
  }

 private:
  struct Variant {
    RunnableGraph graph;
    int batches = 0;
  };

  void launch_batch();

  cudaStream_t stream_;
  Job* table_;
  int batch_;
  Tally& tally_;
  JobKernel kernel_{};
  JobGroup group_;
  std::vector<Job> jobs_;
  /// Each has a quarter of the blocks of the one before.
  std::array<Variant, 4> variants_;
};

}  // namespace accel
