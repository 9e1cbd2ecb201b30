#pragma once

#include "kernels/primitives.cuh"

namespace accel {

constexpr int tile_threads = 128;

/// Rows of a panel that start at an even offset: at most a tile of them.
struct PanelRows {
  const Scalar* data;
  int count;
};

/// A tile in the registers of a block. Each warp has Down x Across fragments of it.
template <int Down, int Across>
struct TileProduct {
  /// The operands pass through shared memory in a pipeline of slices, this many columns each.
  static constexpr int slice_depth = 16;
  static constexpr int stages = 3;
  /// The padding keeps the loads of fragments free of bank conflicts.
  static constexpr int slice_stride = tile_size + 4;
  static constexpr int slice_size = slice_depth * slice_stride;
  static constexpr int shared_bytes = stages * 2 * slice_size * sizeof(Scalar);

  Fragment fragments[Down][Across] = {};

  __device__ static int first_row() { return warp() % (4 / Down) * 16 * Down; }
  __device__ static int first_column() { return warp() / (4 / Down) * 8 * Across; }

  /// Calls visit(value, row, column) for this thread's values.
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < Down; ++i) {
#pragma unroll
      for (int j = 0; j < Across; ++j) {
        fragments[i][j].for_each(first_row() + 16 * i, first_column() + 8 * j, visit);
      }
    }
  }

  /// Adds a b^T over `depth` columns that lie `stride` apart. If a is b, the part above the
  /// diagonal may be left out. The block's shared memory must be free, and is free again after.
  __device__ void add(PanelRows a, PanelRows b, int stride, int depth) {
    if (depth == 0) return;
    const int slices = (depth + slice_depth - 1) / slice_depth;
    const auto stage = [](int slice) { return shared_scalars() + slice % stages * 2 * slice_size; };
    const auto start_copy = [&](int slice) {
      if (slice < slices) {
        copy_slice(a, stride, slice * slice_depth, depth, stage(slice));
        copy_slice(b, stride, slice * slice_depth, depth, stage(slice) + slice_size);
      }
      commit_copies();
    };
    const bool has_work = first_row() < a.count && first_column() < b.count &&
                          (a.data != b.data || first_column() < first_row() + 16 * Down);

#pragma unroll
    for (int slice = 0; slice < stages - 1; ++slice) start_copy(slice);
    for (int slice = 0; slice < slices; ++slice) {
      wait_for_copies<stages - 2>();
      __syncthreads();
      start_copy(slice + stages - 1);
      if (has_work) {
        add_slice({stage(slice), slice_stride}, {stage(slice) + slice_size, slice_stride});
      }
    }
    __syncthreads();
  }

 private:
  /// Zeros fill whatever lies outside the operand.
  __device__ static void copy_slice(PanelRows rows, int stride, int first, int depth, Scalar* to) {
    const int row = 2 * lane();
    const int present = max(0, min(2, rows.count - row));
#pragma unroll
    for (int pass = 0; pass < slice_depth / 4; ++pass) {
      const int k = warp() + 4 * pass;
      const int count = first + k < depth ? present : 0;
      const Scalar* const from = rows.data + Offset{first + k} * stride + row;
      copy_pair_async(to + k * slice_stride + row, count > 0 ? from : rows.data, count);
    }
  }

  __device__ void add_slice(SharedMatrix a, SharedMatrix b) {
#pragma unroll
    for (int first = 0; first < slice_depth; first += 4) {
      const int k = first + Fragment::inner();
      Scalar right[Across];
#pragma unroll
      for (int j = 0; j < Across; ++j) right[j] = b(first_column() + 8 * j + Fragment::row(0), k);
#pragma unroll
      for (int i = 0; i < Down; ++i) {
        const Scalar upper = a(first_row() + 16 * i + Fragment::row(0), k);
        const Scalar lower = a(first_row() + 16 * i + Fragment::row(1), k);
#pragma unroll
        for (int j = 0; j < Across; ++j) fragments[i][j].add_product(upper, lower, right[j]);
      }
    }
  }
};

}  // namespace accel
