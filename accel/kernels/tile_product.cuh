#pragma once

#include "kernels/primitives.cuh"

namespace accel {

constexpr int tile_threads = 128;

/// Rows of a panel: at most a tile of them. The stride is even.
struct PanelRows {
  const Scalar* data;
  int count;
  int stride;
};

/// Whether PanelRows start at an even offset, which lets them be copied in pairs.
enum class Start { even, any };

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

  /// Takes another's values from these, and clears them there.
  __device__ void subtract_and_clear(TileProduct& other) {
#pragma unroll
    for (int i = 0; i < 4 * Down * Across; ++i) {
      Scalar& term = other.fragments[i / 4 / Across][i / 4 % Across].at[i / 2 % 2][i % 2];
      fragments[i / 4 / Across][i / 4 % Across].at[i / 2 % 2][i % 2] -= term;
      term = 0;
    }
  }

  /// Adds a b^T over `depth` columns. With `lower`, the part above the diagonal may be left out.
  /// The block's shared memory must be free, and is free again after.
  __device__ void add(PanelRows a, PanelRows b, int depth, bool lower) {
    add<Start::even>(a, b, depth, lower, [] {});
  }

  /// The same, with a call of `pause` after each tile of the columns.
  template <Start start, class Pause>
  __device__ void add(PanelRows a, PanelRows b, int depth, bool lower, const Pause& pause) {
    if (depth == 0) return;
    const int slices = (depth + slice_depth - 1) / slice_depth;
    const auto stage = [](int slice) { return shared_scalars() + slice % stages * 2 * slice_size; };
    const auto start_copy = [&](int slice) {
      if (slice < slices) {
        copy_slice<start>(a, slice * slice_depth, depth, stage(slice));
        copy_slice<start>(b, slice * slice_depth, depth, stage(slice) + slice_size);
      }
      commit_copies();
    };
    const bool has_work = first_row() < a.count && first_column() < b.count &&
                          (!lower || first_column() < first_row() + 16 * Down);

#pragma unroll
    for (int slice = 0; slice < stages - 1; ++slice) start_copy(slice);
    for (int slice = 0; slice < slices; ++slice) {
      wait_for_copies<stages - 2>();
      __syncthreads();
      start_copy(slice + stages - 1);
      if (has_work) {
        add_slice({stage(slice), slice_stride}, {stage(slice) + slice_size, slice_stride});
      }
      if ((slice + 1) % (tile_size / slice_depth) == 0 || slice + 1 == slices) pause();
    }
    __syncthreads();
  }

 private:
  /// Zeros fill whatever lies outside the operand.
  template <Start start>
  __device__ static void copy_slice(PanelRows rows, int first, int depth, Scalar* to) {
    if (start == Start::even || reinterpret_cast<std::uintptr_t>(rows.data) % 16 == 0) {
      copy_rows<2>(rows, 2 * lane(), first, depth, to);
    } else {
      copy_rows<1>(rows, lane(), first, depth, to);
      copy_rows<1>(rows, lane() + warp_size, first, depth, to);
    }
  }

  template <int Count>
  __device__ static void copy_rows(PanelRows rows, int row, int first, int depth, Scalar* to) {
    const int present = max(0, min(Count, rows.count - row));
#pragma unroll
    for (int pass = 0; pass < slice_depth / 4; ++pass) {
      const int k = warp() + 4 * pass;
      const int count = first + k < depth ? present : 0;
      const Scalar* const from = rows.data + Offset{first + k} * rows.stride + row;
      copy_async<Count>(to + k * slice_stride + row, count > 0 ? from : rows.data, count);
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

/// Square shares need the fewest loads. A solve needs each row within one warp instead.
using SquareShares = TileProduct<2, 4>;
using RowShares = TileProduct<1, 8>;
constexpr int tile_shared_bytes = SquareShares::shared_bytes;

/// Between products, their pipeline's memory holds a tile and a further column.
__device__ inline SharedMatrix shared_tile() {
  return {shared_scalars(), tile_size + 2};
}

}  // namespace accel
