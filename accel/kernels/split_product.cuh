#pragma once

#include "kernels/tile_product.cuh"

namespace accel {

/// TileProduct's counterpart for floats. Each is split into two halves on its way to shared memory,
/// and three products of those give one with 22 bits: H. Ootomo and R. Yokota, "Recovering single
/// precision accuracy from Tensor Cores while surpassing the FP32 theoretical peak performance",
/// Int. J. High Perform. Comput. Appl. 36 (2022).
///
/// The scales of a single plan fit L to the range of a half, so the small part needs no scale of
/// its own. The operands start at multiples of four, and zeros pad their rows to one.
template <int Tiles>
class SplitProduct {
  static constexpr int slice_depth = 32;
  /// The padding keeps load_halves free of bank conflicts.
  static constexpr int slice_stride = tile_size + 8;
  static constexpr int part_size = slice_depth * slice_stride;
  static constexpr int operand_count = Tiles + 1;
  static constexpr int stages = 2;

  using Half = std::uint16_t;
  using Tile = BasicRegisterTile<float>;
  using Operand = BasicPanelRows<float>;

 public:
  static constexpr int shared_bytes = stages * operand_count * 2 * part_size * sizeof(Half);

  /// As TileProduct::subtract. The next slice is on its way to the registers during the products.
  /// Its loads come before the barrier, since the compiler would otherwise put them off to the end.
  __device__ static void subtract(Tile (&tiles)[Tiles], const Operand (&operands)[operand_count],
                                  int depth) {
    Feed feed(operands, depth);
#pragma unroll
    for (int i = 0; i < quad_count; ++i) feed.load(i);
    for (int done = 0, stage = 0; done < depth; done += slice_depth, stage = 1 - stage) {
#pragma unroll
      for (int i = 0; i < quad_count; ++i) feed.pass(i, stage);
      __syncthreads();
      multiply(tiles, stage);
    }
    __syncthreads();
  }

 private:
  /// A thread brings four rows of every so many columns.
  static constexpr int column_threads = tile_size / 4;
  static constexpr int column_step = tile_threads / column_threads;
  static constexpr int quad_count = operand_count * slice_depth / column_step;

  enum Part { high, low };

  __device__ static Half* at(int stage, int operand, Part part, int row, int column) {
    return shared_scalars<Half>() + ((stage * operand_count + operand) * 2 + part) * part_size +
           column * slice_stride + row;
  }

  /// A thread's part of the operands, on its way through the registers. Quads must come in turn.
  class Feed {
   public:
    /// Rows that an operand lacks repeat its first ones, and reach only what is never stored.
    __device__ Feed(const Operand (&operands)[operand_count], int depth)
        : stride_(operands[0].stride), drop_(operands[0].drop), left_(depth - first_column()) {
#pragma unroll
      for (int t = 0; t < operand_count; ++t)
        next_[t] = operands[t].data + Offset{first_column()} * stride_ +
                   (row() < operands[t].count ? row() : 0);
    }

    /// Past the depth, zeros in the last operand cancel what the others still hold.
    __device__ void load(int i) {
      const int t = i % operand_count;
      const int column = i / operand_count * column_step;
      if (t == Tiles) quads_[i] = {};
      if (column < left_)
        quads_[i] = __ldcg(reinterpret_cast<const float4*>(next_[t] + Offset{column} * stride_));
      if (i + 1 < quad_count) return;
      const int lower = (ends_strip_ = !ends_strip_) ? drop_ : 0;
#pragma unroll
      for (const float*& next : next_)
        next += Offset{slice_depth} * stride_ - lower * (1 + first_column());
      stride_ -= lower;
      left_ -= slice_depth;
    }

    /// Splits a quad into shared memory, and loads its successor.
    __device__ void pass(int i, int stage) {
      const auto put = [&](Part part, uint2 halves) {
        *reinterpret_cast<uint2*>(at(stage, i % operand_count, part, row(),
                                     first_column() + i / operand_count * column_step)) = halves;
      };
      const SplitPair first(quads_[i].x, quads_[i].y);
      const SplitPair second(quads_[i].z, quads_[i].w);
      put(high, {first.high, second.high});
      put(low, {first.low, second.low});
      load(i);
    }

   private:
    __device__ static int row() {
      return 4 * (thread() % column_threads);
    }
    __device__ static int first_column() {
      return thread() / column_threads;
    }

    const float* next_[operand_count];
    /// The operands are rows of one panel.
    int stride_;
    int drop_;
    int left_;
    bool ends_strip_ = true;
    float4 quads_[quad_count] = {};
  };

  /// The tensor cores round towards zero, so they sum only one slice, and its small terms first.
  __device__ static void multiply(Tile (&tiles)[Tiles], int stage) {
    uint4 left[Tiles][2][2];
#pragma unroll
    for (int i = 0; i < 4 * Tiles; ++i) {
      left[i / 4][i / 2 % 2][i % 2] =
          load_halves(at(stage, i / 4, Part(i / 2 % 2), Tile::first_row() + lane() / 8 % 2 * 8,
                         16 * (i % 2) + lane() / 16 * 8 + lane() % 8));
    }
#pragma unroll
    for (int j = 0; j < Tile::fragment_count; ++j) {
      const uint4 right[2] = {load_halves(at(stage, Tiles, high, 8 * j, lane())),
                              load_halves(at(stage, Tiles, low, 8 * j, lane()))};
#pragma unroll
      for (int t = 0; t < Tiles; ++t) {
        BasicFragment<float> sum{};
        const auto add = [&](Part of_left, Part of_right) {
          sum.add_half_product(left[t][of_left][0], right[of_right].x, right[of_right].y);
          sum.add_half_product(left[t][of_left][1], right[of_right].z, right[of_right].w);
        };
        add(low, high);
        add(high, low);
        add(high, high);
#pragma unroll
        for (int i = 0; i < 4; ++i) tiles[t].fragments[j].at[i / 2][i % 2] -= sum.at[i / 2][i % 2];
      }
    }
  }
};

}  // namespace accel
