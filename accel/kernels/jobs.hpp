#pragma once

#include "accel/pivots.h"
#include "dense/job.hpp"
#include "runtime/launch.hpp"

// The kernel of the dense routines.
namespace accel {

/// What a job needs besides in a signed factorization, from the first of its pivots on.
struct JobSigns {
  const accel_pivot_rule* rule;
  const Scalar* guides;
  /// In the matrix of the job's `a`.
  const Scalar* diagonal;
};

cudaError_t prepare_signed_jobs();

/// How the current device runs jobs.
struct JobKernel {
  /// The blocks that it holds at once. Each block takes its share of a job's tiles in turn.
  int most_blocks;
  /// Whether a launch may start while the previous one still runs.
  bool overlaps;

  /// Grants the kernel its shared memory, and fills in the members.
  cudaError_t prepare();

  Launch launch_of(const Job& job, int blocks) const;
  Launch launch_of(const Job& job, const JobSigns& signs, int blocks) const;
  /// Runs whatever job on doubles the place in device memory holds by then.
  Launch launch_of(const Job* place, int blocks) const;
};

}  // namespace accel
