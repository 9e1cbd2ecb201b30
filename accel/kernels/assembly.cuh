#pragma once

#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

// Assembly into shared memory, by a whole thread block. No two threads add to one place within a
// call, so a barrier between calls fixes the order of every sum.
namespace accel {

/// Adds the entries of A in a bucket.
__device__ inline void add_entries(const DeviceTree& tree, Offset bucket, SharedMatrix target) {
  const Offset end = tree.bucket_start[bucket + 1];
  for (Offset p = tree.bucket_start[bucket] + thread(); p < end; p += threads()) {
    const Entry entry = tree.entries[p];
    target(entry.row(), entry.column()) += tree.values[entry.source()];
  }
}

/// Adds these rows and columns of a child's update matrix. The target starts at the parent's
/// positions `first_row` and `first_column`.
__device__ inline void extend_add(const DeviceTree& tree, const Child& child, Span rows,
                                  Span columns, SharedMatrix target, int first_row,
                                  int first_column) {
  // Memory latency is what limits this, so a thread starts several loads before it uses one.
  constexpr int batch = 8;
  const int* const positions = tree.parent_positions + child.rows;
  for (int i = rows.begin + lane(); i < rows.end; i += warp_size) {
    const int row = positions[i] - first_row;
    const Scalar* const source = tree.arena + child.update + i;
    const int end = min(columns.end, i + 1);
    for (int first = columns.begin + warp(); first < end; first += batch * warps()) {
      Scalar value[batch];
      int column[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int j = first + b * warps();
        value[b] = j < end ? source[Offset{j} * child.update_stride] : 0;
        column[b] = j < end ? positions[j] - first_column : -1;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (column[b] >= 0) target(row, column[b]) += value[b];
      }
    }
  }
}

/// The rows of a child that fall in a tile of its parent.
__device__ inline Span rows_in_tile(const DeviceTree& tree, const Front& parent, int child,
                                    int tile) {
  const int* const splits = tree.splits + parent.splits(child);
  return {splits[tile], splits[tile + 1]};
}

}  // namespace accel
