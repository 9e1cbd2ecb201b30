#pragma once

#include "kernels/register_tile.cuh"

namespace accel {

/// Rows of a panel, at most a tile of them, from the start of a strip on. The stride is even.
template <class Real>
struct BasicPanelRows {
  /// Passes so many columns, which stay within a strip.
  __device__ void advance(int columns, bool ends_strip) {
    const int lower = ends_strip ? drop : 0;
    data += Offset{columns} * stride - lower;
    stride -= lower;
  }

  const Real* data;
  int count;
  int stride;
  /// As in Layout.
  int drop;
};
using PanelRows = BasicPanelRows<Scalar>;

/// For a signed product, numbers with the signs of the operands' columns.
struct Signs {
  const Scalar* data;
  int stride;
};

/// Whether PanelRows can be copied in pairs: they start at an even offset, and zeros pad an odd
/// count.
enum class Rows { paired, any };

/// Products for `Tiles` tiles that share their columns. The operands pass through shared memory in
/// a pipeline of slices.
template <int Tiles, bool Signed = false>
class TileProduct {
  static constexpr int slice_depth = 16;
  /// A fourth would not fit the shared memory of compute capability 8.6.
  static constexpr int stages = 3;
  /// The padding keeps the loads of fragments free of bank conflicts. It also holds the signs.
  static constexpr int slice_stride = tile_size + 4;
  static constexpr int slice_size = slice_depth * slice_stride;
  static constexpr int operand_count = Tiles + 1;

 public:
  static constexpr int shared_bytes = stages * operand_count * slice_size * sizeof(Scalar);

  /// Takes operands[t] operands[Tiles]^T over `depth` columns from each tile t, and calls `pause`
  /// after each strip of them. It uses the operands up. The block's shared memory must be free, and
  /// is free again after.
  ///
  /// Loads and copies are dealt out between the products, one step ahead of their use, so that one
  /// warp alone keeps a tensor core busy while the other block on its multiprocessor assembles.
  template <Rows rows, class Pause>
  __device__ static void subtract(RegisterTile (&tiles)[Tiles],
                                  PanelRows (&operands)[operand_count], int depth,
                                  const Pause& pause, Signs signs = {}) {
    int copied = 0;
    const auto copy = [&](int stage, int part) {
#pragma unroll
      for (int i = 0; i < columns_per_copy * operand_count; ++i) {
        const int t = i % operand_count;
        const int k = warp_count * (part * columns_per_copy + i / operand_count) + warp();
        copy_column<rows>(operands[t], k, depth - copied, slice(stage, t));
      }
      if (part < copies - 1) return;
      if (Signed && thread() < slice_depth) {
        const int k = copied + thread();
        copy_async<1>(&slice(stage, 0)(tile_size, thread()), signs.data + Offset{k} * signs.stride,
                      k < depth ? 1 : 0);
      }
      commit_copies();
      copied += slice_depth;
#pragma unroll
      for (PanelRows& operand : operands) operand.advance(slice_depth, copied % tile_size == 0);
    };

#pragma unroll
    for (int i = 0; i < (stages - 1) * copies; ++i) copy(i / copies, i % copies);
    wait_for_copies<stages - 2>();
    __syncthreads();
    Left next_left = load_left(0, 0);
    Right next_right = load_right(0, 0);
    for (int done = 0, stage = 0, free_stage = stages - 1; done < depth;) {
      Left left{};
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        const Right right = next_right;
        if (step % fragment_count == 0) left = next_left;
        if (step % copy_gap == 0 && step / copy_gap < copies) copy(free_stage, step / copy_gap);
        if (step == steps - 1) {
          wait_for_copies<stages - 2>();
          __syncthreads();
          free_stage = stage;
          stage = stage + 1 == stages ? 0 : stage + 1;
        }
        const int next = (step + 1) % steps;
        next_right = load_right(stage, next);
        if (next % fragment_count == 0) next_left = load_left(stage, next);
        tiles[0].fragments[step % fragment_count].subtract_product(left.of[0], right.values);
        if constexpr (Tiles == 2)
          tiles[1].fragments[step % fragment_count].subtract_product(left.of[1], right.values);
      }
      done += slice_depth;
      if (done % tile_size == 0 || done >= depth) pause();
    }
    wait_for_copies<0>();
    __syncthreads();
  }

 private:
  static constexpr int fragment_count = RegisterTile::fragment_count;
  static constexpr int warp_count = tile_threads / warp_size;
  /// A product's inner dimension in fours, as long as the registers allow.
  static constexpr int fours = 2 * Tiles;
  /// For each slice, a warp takes this many steps with a product for each tile.
  static constexpr int steps = slice_depth / (4 * fours) * fragment_count;
  /// It copies its columns of a later slice a few at a time, during the first half of the steps.
  static constexpr int columns_per_copy = 2;
  static constexpr int copies = slice_depth / warp_count / columns_per_copy;
  static constexpr int copy_gap = steps / 2 / copies;

  struct Left {
    Scalar of[Tiles][2 * fours];
  };
  struct Right {
    Scalar values[fours];
  };

  __device__ static SharedMatrix slice(int stage, int operand) {
    return {shared_scalars() + (stage * operand_count + operand) * slice_size, slice_stride};
  }

  /// A warp copies column k. Zeros fill whatever lies outside the operand.
  template <Rows rows>
  __device__ static void copy_column(PanelRows from, int k, int columns, SharedMatrix to) {
    const Scalar* const column = from.data + Offset{k} * from.stride;
    const int count = k < columns ? from.count : 0;
    const int row = 2 * lane();
    if (rows == Rows::paired) {
      copy_pair_async(&to(row, k), column + row, k < columns && row < from.count);
    } else if (reinterpret_cast<std::uintptr_t>(from.data) % 16 == 0) {
      copy_async<2>(&to(row, k), column + row, max(0, min(2, count - row)));
    } else {
#pragma unroll
      for (int i = lane(); i < lane() + tile_size; i += warp_size) {
        copy_async<1>(&to(i, k), column + i, i < count ? 1 : 0);
      }
    }
  }

  __device__ static int inner(int step, int i) {
    return 4 * (step / fragment_count * fours + i) + Fragment::inner();
  }

  __device__ static Left load_left(int stage, int step) {
    Left left{};
#pragma unroll
    for (int t = 0; t < Tiles; ++t) {
#pragma unroll
      for (int i = 0; i < 2 * fours; ++i) {
        left.of[t][i] = slice(stage, t)(RegisterTile::row(i % 2), inner(step, i / 2));
        if (Signed)
          left.of[t][i] =
              times_sign_of(slice(stage, 0)(tile_size, inner(step, i / 2)), left.of[t][i]);
      }
    }
    return left;
  }

  __device__ static Right load_right(int stage, int step) {
    Right right{};
#pragma unroll
    for (int i = 0; i < fours; ++i) {
      right.values[i] =
          slice(stage, Tiles)(8 * (step % fragment_count) + Fragment::row(0), inner(step, i));
    }
    return right;
  }
};

/// Between products, their pipeline's memory holds a tile and a further column.
template <class Real = Scalar>
__device__ inline BasicSharedMatrix<Real> shared_tile() {
  return {shared_scalars<Real>(), tile_size + 2};
}

}  // namespace accel
