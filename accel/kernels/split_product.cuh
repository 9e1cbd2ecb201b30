#pragma once

#include "kernels/half_products.cuh"
#include "kernels/tile_product.cuh"

namespace accel {

/// TileProduct's counterpart for floats. Each is split into two halves on its way to shared memory,
/// and three products of those give one with 22 bits: H. Ootomo and R. Yokota, "Recovering single
/// precision accuracy from Tensor Cores while surpassing the FP32 theoretical peak performance",
/// Int. J. High Perform. Comput. Appl. 36 (2022).
///
/// The scales of a single plan fit L to the range of a half, so the small part needs no scale of
/// its own.
///
/// With `OfOnePanel`, the operands are rows of one panel that start at multiples of four, and are
/// padded to one. Otherwise they are any.
template <int Tiles, bool OfOnePanel = true>
class SplitProduct {
  static constexpr int operand_count = Tiles + 1;
  static constexpr int stages = 2;

  using Tile = BasicRegisterTile<float>;
  using Operand = BasicPanelRows<float>;

 public:
  static constexpr int shared_bytes =
      stages * operand_count * SplitSlice::bytes + SplitSlice::alignment;

  /// As TileProduct::subtract. During the products of one slice, the next goes from the registers
  /// to shared memory, and the one after that is on its way to the registers.
  __device__ static void subtract(Tile (&tiles)[Tiles], const Operand (&operands)[operand_count],
                                  int depth) {
    Feed feed(operands, depth);
    HalfProducts<Tiles> products;
    feed.pass(0);
    for (int done = 0, stage = 0; done < depth; done += SplitSlice::depth, stage = 1 - stage) {
      products.publish();
      __syncthreads();
      SplitSlice slices[operand_count];
#pragma unroll
      for (int t = 0; t < operand_count; ++t) slices[t] = slice(stage, t);
      products.start(tiles, slices);
      if (done + SplitSlice::depth < depth) feed.pass(1 - stage);
      products.finish(tiles);
    }
    __syncthreads();
  }

 private:
  /// A thread brings four rows of every so many columns.
  static constexpr int column_threads = tile_size / 4;
  static constexpr int column_step = tile_threads / column_threads;
  static constexpr int quad_count = operand_count * SplitSlice::depth / column_step;

  __device__ static SplitSlice slice(int stage, int operand) {
    char* const first = shared_scalars<char>();
    const auto padding =
        -static_cast<unsigned>(__cvta_generic_to_shared(first)) % SplitSlice::alignment;
    return {first + padding + (stage * operand_count + operand) * SplitSlice::bytes};
  }

  /// A thread's part of the operands, on its way through the registers.
  class Feed {
   public:
    /// Rows that an operand lacks repeat its first ones, and reach only what is never stored.
    __device__ Feed(const Operand (&operands)[operand_count], int depth)
        : drop_(operands[0].drop), left_(depth - first_column()) {
#pragma unroll
      for (int t = 0; t < operand_count; ++t) {
        stride(t) = operands[OfOnePanel ? 0 : t].stride;
        rows_[t] = operands[t].count - row();
        next_[t] =
            operands[t].data + Offset{first_column()} * stride(t) + (rows_[t] > 0 ? row() : 0);
      }
#pragma unroll
      for (int i = 0; i < quad_count; ++i) load(i);
    }

    /// Splits its quads into a stage, and loads their successors.
    __device__ void pass(int stage) {
#pragma unroll
      for (int i = 0; i < quad_count; ++i) {
        const auto put = [&](SplitSlice::Part part, uint2 halves) {
          *reinterpret_cast<uint2*>(
              slice(stage, i % operand_count)
                  .at(part, row(), first_column() + i / operand_count * column_step)) = halves;
        };
        const SplitPair first(quads_[i].x, quads_[i].y);
        const SplitPair second(quads_[i].z, quads_[i].w);
        put(SplitSlice::high, {first.high, second.high});
        put(SplitSlice::low, {first.low, second.low});
        load(i);
      }
    }

   private:
    /// Past the depth, zeros in the last operand cancel what the others still hold.
    __device__ void load(int i) {
      const int t = i % operand_count;
      const int column = i / operand_count * column_step;
      if (t == Tiles) quads_[i] = {};
      if (column < left_) quads_[i] = quad_at(next_[t] + Offset{column} * stride(t), rows_[t]);
      if (i + 1 < quad_count) return;
      const int lower = OfOnePanel && ++fed_ % (tile_size / SplitSlice::depth) == 0 ? drop_ : 0;
#pragma unroll
      for (int other = 0; other < operand_count; ++other)
        next_[other] += Offset{SplitSlice::depth} * stride(other) - lower * (1 + first_column());
      stride(0) -= lower;
      left_ -= SplitSlice::depth;
    }

    __device__ static int row() {
      return 4 * (thread() % column_threads);
    }
    __device__ static int first_column() {
      return thread() / column_threads;
    }

    __device__ static float4 quad_at(const float* first, int rows) {
      if (OfOnePanel ||
          (rows >= 4 && reinterpret_cast<std::uintptr_t>(first) % sizeof(float4) == 0))
        return __ldcg(reinterpret_cast<const float4*>(first));
      const auto item = [&](int i) { return i < rows ? __ldcg(first + i) : 0; };
      return {item(0), item(1), item(2), item(3)};
    }

    __device__ int& stride(int t) {
      return strides_[OfOnePanel ? 0 : t];
    }

    const float* next_[operand_count];
    /// Those that each operand has from this thread's first on.
    int rows_[operand_count];
    int strides_[OfOnePanel ? 1 : operand_count];
    int drop_;
    int left_;
    unsigned fed_ = 0;
    float4 quads_[quad_count] = {};
  };
};

/// The shared memory of a product in either precision.
template <class Real, int Tiles>
constexpr int product_bytes =
    std::conditional_t<is_single<Real>, SplitProduct<Tiles>, TileProduct<Tiles>>::shared_bytes;

}  // namespace accel
