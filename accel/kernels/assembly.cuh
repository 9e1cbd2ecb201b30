#pragma once

#include "kernels/kernels.hpp"
#include "kernels/shared_cholesky.cuh"

namespace accel {

/// For the pivots from this column of L on.
template <bool Signed>
__device__ inline Pivoting pivoting_from(const DeviceTree& tree, int column) {
  return Signed ? Pivoting{tree.rule, tree.guides + column} : Pivoting{};
}

/// The whole block adds the entries of A in a bucket. No two of them share a place.
__device__ inline void add_entries(const DeviceTree& tree, Offset bucket, SharedMatrix target) {
  const Offset end = tree.bucket_start[bucket + 1];
#pragma unroll 4
  for (Offset p = tree.bucket_start[bucket] + thread(); p < end; p += threads()) {
    const Entry entry = tree.entries[p];
    target(entry.row(), entry.column()) += tree.values[entry.source()];
  }
}

}  // namespace accel
