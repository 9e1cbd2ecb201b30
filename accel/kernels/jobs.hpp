#pragma once

#include "dense/job.hpp"
#include "runtime/launch.hpp"

// The kernel of the dense routines.
namespace accel {

/// How the current device runs jobs.
struct JobKernel {
  /// The blocks that it holds at once. Each block takes its share of a job's tiles in turn.
  int most_blocks;
  /// Whether a launch may start while the previous one still runs.
  bool overlaps;

  /// Grants the kernel its shared memory, and fills in the members.
  cudaError_t prepare();

  Launch launch_of(const Job& job, int blocks) const;
  /// Runs whatever job the place in device memory holds by then.
  Launch launch_of(const Job* place, int blocks) const;
};

}  // namespace accel
