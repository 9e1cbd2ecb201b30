#pragma once

#include "kernels/kernels.hpp"
#include "plan/inverse_plan.hpp"

namespace accel {

/// An InversePlan in device memory.
struct DeviceInverse {
  const InverseFront* fronts;
  const Task* tasks;
  /// For each row of tiles, those that are done, from the last pivots on. For each wave, the
  /// products that are taken. Both start at zero.
  int* progress;
  int* taken;
  Scalar* workspace;
  /// As accel_invert's. Either may be null.
  Scalar* diagonal;
  Scalar* entries;
};

cudaError_t prepare_inverse();

/// Queues the kernels of a wave, and leaves the status to cudaGetLastError.
void launch_inverse_wave(const DeviceTree& tree, const DeviceInverse& inverse,
                         const InversePlan::Wave& wave, int number, cudaStream_t stream);

}  // namespace accel
