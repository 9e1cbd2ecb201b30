#pragma once

#include <cuda_runtime_api.h>

#include "plan/steps.hpp"

// The launchers of our kernels. Each queues one kernel and leaves its status to cudaGetLastError.
namespace accel {

/// A planned tree in device memory. The tables are those of Tables, Schedule and accel_tree.
struct DeviceTree {
  const Front* fronts;
  const Child* children;
  const int* splits;
  const Offset* bucket_start;
  const Entry* entries;
  const Task* tasks;
  const int* rows;
  const int* parent_positions;
  const int* permutation;

  Scalar* arena;
  Scalar* values;
  /// The diagonal of L. A pivot that is not positive and finite leaves NaN or infinity here.
  Scalar* diagonal;

  int n;
  int boundary;
  int front_count;
  Offset row_count;
};

/// The vectors of a solve. Each array has a part for every right-hand side, one after another.
struct DeviceVectors {
  /// b on the way in and x on the way out, in the caller's order.
  Scalar* outer;
  /// The vector in the order of elimination, and then the boundary's rows.
  Scalar* inner;
  /// The forward sweep's counterpart of the update matrices, laid out as the tree's `rows`.
  Scalar* updates;
  /// For each front and direction, the pivot tiles that are solved. Starts at zero.
  int* progress;
  /// For each SweepTiles step, the tasks that are taken. Starts at zero, and has just one part.
  int* counters;
  int columns;
};

/// What one thread block found in its share of the diagonal.
struct DiagonalSummary {
  double log_sum;
  /// n if no pivot is bad. As wide as the sum, so that no unwritten padding goes to the host.
  Offset first_bad;
};
constexpr int summary_count = 128;

/// Grant the kernels their shared memory. They fail if the library has no code for the device.
cudaError_t prepare_small_fronts();
cudaError_t prepare_tiles();

void launch(const FactorSmall& step, const DeviceTree& tree, cudaStream_t stream);
void launch(const FormTiles& step, const DeviceTree& tree, cudaStream_t stream);
void launch(const SolveTiles& step, const DeviceTree& tree, cudaStream_t stream);
void launch(const SweepSmall& step, const DeviceTree& tree, const DeviceVectors& vectors,
            cudaStream_t stream);
void launch(const SweepTiles& step, const DeviceTree& tree, const DeviceVectors& vectors,
            cudaStream_t stream);

/// Zeroes the upper triangle of a front's diagonal block. cuSOLVER loads parts of it, and assembly
/// leaves there whatever the memory held before.
void launch_clear_above_diagonal(const Front& front, const DeviceTree& tree, cudaStream_t stream);

/// Copies the diagonal of a front that cuSOLVER has factored, with NaN from where `info` says that
/// it failed.
void launch_copy_diagonal(const Front& front, const int* info, const DeviceTree& tree,
                          cudaStream_t stream);

void launch_summarize_diagonal(const DeviceTree& tree, DiagonalSummary* summaries,
                               cudaStream_t stream);

}  // namespace accel
