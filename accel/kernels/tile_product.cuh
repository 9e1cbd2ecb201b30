#pragma once

#include "kernels/primitives.cuh"

#ifndef X_DEPTH
#define X_DEPTH 16
#endif
#ifndef X_STAGES
#define X_STAGES 3
#endif
#ifndef X_K
#define X_K 1
#endif
#ifndef X_LATE
#define X_LATE 2
#endif

namespace accel {

constexpr int tile_threads = 128;

/// Rows of a panel, at most a tile of them, from the start of a strip on. The stride is even.
struct PanelRows {
  const Scalar* data;
  int count;
  int stride;
  /// As in Layout.
  int drop;
};

/// Whether PanelRows can be copied in pairs: they start at an even offset, and zeros pad an odd
/// count.
enum class Rows { paired, any };

/// A tile in the registers of a block. Each warp has 16 whole rows, as a triangular solve needs.
struct RegisterTile {
  static constexpr int strips = tile_size / 8;

  Fragment fragments[strips] = {};

  __device__ static int first_row() { return 16 * warp(); }

  /// Calls visit(value, row, column) for this thread's values.
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int j = 0; j < strips; ++j) fragments[j].for_each(first_row(), 8 * j, visit);
  }

  /// Takes another's values from these, and clears them there.
  __device__ void subtract_and_clear(RegisterTile& other) {
#pragma unroll
    for (int i = 0; i < 4 * strips; ++i) {
      Scalar& term = other.fragments[i / 4].at[i / 2 % 2][i % 2];
      fragments[i / 4].at[i / 2 % 2][i % 2] -= term;
      term = 0;
    }
  }
};

/// Products for `Tiles` tiles that share their columns. The operands pass through shared memory in
/// a pipeline of slices.
template <int Tiles>
class TileProduct {
  static constexpr int slice_depth = Tiles == 2 ? X_DEPTH : 16;
  static constexpr int stages = Tiles == 2 ? X_STAGES : 3;
  /// The padding keeps the loads of fragments free of bank conflicts.
  static constexpr int slice_stride = tile_size + 4;
  static constexpr int slice_size = slice_depth * slice_stride;
  static constexpr int operand_count = Tiles + 1;

 public:
  static constexpr int shared_bytes = stages * operand_count * slice_size * sizeof(Scalar);

  /// Adds operands[t] operands[Tiles]^T over `depth` columns to each tile t, and calls `pause`
  /// after each strip of them. It uses the operands up. The block's shared memory must be free, and
  /// is free again after.
  template <Rows rows, class Pause>
  __device__ static void add(RegisterTile (&tiles)[Tiles], PanelRows (&operands)[operand_count],
                             int depth, const Pause& pause) {
    bool has_rows = false;
#pragma unroll
    for (int t = 0; t < Tiles; ++t) has_rows |= RegisterTile::first_row() < operands[t].count;
    int copied = 0;
    const auto copy = [&](int stage, int step) {
#pragma unroll
      for (int t = 0; t < operand_count; ++t) {
        copy_column<rows>(operands[t], 4 * step + warp(), depth - copied, slice(stage, t));
      }
      if (step < steps - 1) return;
      commit_copies();
      copied += slice_depth;
#pragma unroll
      for (PanelRows& operand : operands) advance(operand, copied % tile_size == 0);
    };

#pragma unroll
    for (int i = 0; i < (stages - 1) * steps; ++i) copy(i / steps, i % steps);
#if X_LATE == 3
    wait_for_copies<stages - 2>();
    __syncthreads();
    Operands<1> next = load<1>(0, 0);
    for (int done = 0, stage = 0, free_stage = stages - 1; done < depth;) {
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        const Operands<1> current = next;
        if (step == steps - 1) {
          wait_for_copies<stages - 2>();
          __syncthreads();
          free_stage = stage;
          stage = stage + 1 == stages ? 0 : stage + 1;
        }
        next = load<1>(stage, (step + 1) % steps);
        if (step == 0) copy(free_stage, 0);
        if (step < steps - 1) copy(free_stage, step + 1);
        multiply(tiles, current);
      }
      done += slice_depth;
      if (done % tile_size == 0 || done >= depth) pause();
    }
#else
    constexpr int K = Tiles == 2 ? X_K : 1;
    for (int done = 0, stage = 0, free_stage = stages - 1; done < depth;) {
      wait_for_copies<stages - 2>();
      __syncthreads();
      if (X_LATE == 0 || !has_rows) {
#pragma unroll
        for (int step = 0; step < steps; ++step) copy(free_stage, step);
      }
      if (has_rows) {
#pragma unroll
        for (int step = 0; step < steps; step += K) {
          const Operands<K> current = load<K>(stage, step);
          if (X_LATE == 2) {
#pragma unroll
            for (int i = 0; i < K; ++i) copy(free_stage, step + i);
          }
          multiply(tiles, current);
        }
      }
      free_stage = stage;
      stage = stage + 1 == stages ? 0 : stage + 1;
      done += slice_depth;
      if (done % tile_size == 0 || done >= depth) pause();
    }
#endif
    wait_for_copies<0>();
    __syncthreads();
  }

 private:
  static constexpr int steps = slice_depth / 4;

  template <int K>
  struct Operands {
    Scalar left[Tiles][2 * K];
    Scalar right[RegisterTile::strips][K];
  };

  __device__ static SharedMatrix slice(int stage, int operand) {
    return {shared_scalars() + (stage * operand_count + operand) * slice_size, slice_stride};
  }

  __device__ static void advance(PanelRows& rows, bool ends_strip) {
    const int drop = ends_strip ? rows.drop : 0;
    rows.data += Offset{slice_depth} * rows.stride - drop;
    rows.stride -= drop;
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

  template <int K>
  __device__ static Operands<K> load(int stage, int step) {
    const int k = 4 * step + Fragment::inner();
    Operands<K> result;
#pragma unroll
    for (int i = 0; i < 2 * K * Tiles; ++i) {
      result.left[i / (2 * K)][i % (2 * K)] = slice(stage, i / (2 * K))(RegisterTile::first_row() + Fragment::row(i % 2), k + i % (2 * K) / 2 * 4);
    }
#pragma unroll
    for (int i = 0; i < K * RegisterTile::strips; ++i) result.right[i / K][i % K] = slice(stage, Tiles)(8 * (i / K) + Fragment::row(0), k + 4 * (i % K));
    return result;
  }

  template <int K>
  __device__ static void multiply(RegisterTile (&tiles)[Tiles], const Operands<K>& operands) {
#pragma unroll
    for (int i = 0; i < Tiles * RegisterTile::strips; ++i) {
      tiles[i % Tiles].fragments[i / Tiles].add_product(operands.left[i % Tiles], operands.right[i / Tiles]);
    }
  }
};

/// Between products, their pipeline's memory holds a tile and a further column.
__device__ inline SharedMatrix shared_tile() {
  return {shared_scalars(), tile_size + 2};
}

}  // namespace accel
