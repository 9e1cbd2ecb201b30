#pragma once

#include "kernels/kernels.hpp"
#include "kernels/shared_cholesky.cuh"

namespace accel {

/// For the pivots from this column of L on.
template <bool Signed>
__device__ inline Pivoting pivoting_from(const DeviceTree& tree, int column) {
  return Signed ? Pivoting{tree.rule, tree.guides + column} : Pivoting{};
}

/// The entry of A + shift I at these positions of a front, or a term of it, as the arena holds it.
template <class Real>
__device__ inline Real stored(const DeviceTree& tree, const Front& front, int row, int column,
                              Scalar value) {
  if constexpr (is_single<Real>) {
    value =
        value * tree.scales[tree.row_of_l(front, row)] * tree.scales[front.first_column + column];
  }
  return static_cast<Real>(value);
}

/// The whole block adds the entries of A in a bucket, whose corner is at these positions. No two of
/// them share a place.
template <class Real>
__device__ inline void add_entries(const DeviceTree& tree, const Front& front, Offset bucket,
                                   int top, int left, BasicSharedMatrix<Real> target) {
  const Offset end = tree.bucket_start[bucket + 1];
#pragma unroll 4
  for (Offset p = tree.bucket_start[bucket] + thread(); p < end; p += threads()) {
    const Entry entry = tree.entries[p];
    target(entry.row(), entry.column()) += stored<Real>(
        tree, front, top + entry.row(), left + entry.column(), tree.values[entry.source()]);
  }
}

}  // namespace accel
