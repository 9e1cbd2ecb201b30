#pragma once

#include "kernels/register_tile.cuh"

// Products of slices in shared memory whose floats are each split into two halves.
namespace accel {

/// A tile's rows and some columns. The parts lie one after the other, and a column's eights of rows
/// are permuted by its number. That is free of bank conflicts, and is what Hopper's tensor cores
/// read.
struct SplitSlice {
  enum Part { high, low };

  static constexpr int depth = 32;
  static constexpr int column_bytes = 2 * tile_size;
  static constexpr int bytes = 2 * depth * column_bytes;
  static constexpr int alignment = 8 * column_bytes;

  [[nodiscard]] __device__ char* at(Part part, int row, int column) const {
    return data + (part * depth + column) * column_bytes + ((2 * row) ^ (column % 8 * 16));
  }

  char* data;
};

/// Each tile t loses slices[t] slices[Tiles]^T. The whole block calls `start` after a barrier that
/// follows `publish`, and may work on other memory until `finish`.
///
/// The tensor cores round towards zero, so they sum only one slice, and its small terms first.
template <int Tiles>
class HalfProducts {
  using Tile = BasicRegisterTile<float>;
  using Part = SplitSlice::Part;

 public:
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __device__ static void publish() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ void start(Tile (&/*tiles*/)[Tiles], const SplitSlice (&slices)[Tiles + 1]) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int step = 0; step < 6 * Tiles; ++step) {
      const int t = step % Tiles;
      const int term = step / Tiles / 2;
      const int column = step / Tiles % 2 * 16;
      multiply(sums_[t], slices[t].at(term == 0 ? Part::low : Part::high, 0, column),
               slices[Tiles].at(term == 1 ? Part::low : Part::high, 0, column), step >= Tiles);
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  __device__ void finish(Tile (&tiles)[Tiles]) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (int k = 0; k < Tiles * count; ++k) {
      float& sum = sums_[k / count][k % count];
      // It must not be read before the wait.
      asm volatile("" : "+f"(sum)::"memory");
      tiles[k / count].fragments[k % count / 4].at[k / 2 % 2][k % 2] -= sum;
    }
  }

 private:
  static constexpr int count = 4 * Tile::fragment_count;

  /// The fields are the address, the step to the next eight columns, and the permutation.
  __device__ static std::uint64_t descriptor_of(const char* first) {
    constexpr std::uint64_t step = SplitSlice::alignment / 16;
    return (__cvta_generic_to_shared(first) / 16 & 0x3fff) | step << 16 | step << 32 | 1ULL << 62;
  }

  /// Starts the product of 16 columns.
  __device__ static void multiply(float (&d)[count], const char* left, const char* right,
                                  bool adds) {
#define ACCEL_FOUR(k) "+f"(d[k]), "+f"(d[k + 1]), "+f"(d[k + 2]), "+f"(d[k + 3])
    asm volatile(
        "{.reg .pred adds; setp.ne.b32 adds, %34, 0;"
        " wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16"
        " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
        " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
        " %32, %33, adds, 1, 1, 1, 1;}"
        : ACCEL_FOUR(0), ACCEL_FOUR(4), ACCEL_FOUR(8), ACCEL_FOUR(12), ACCEL_FOUR(16),
          ACCEL_FOUR(20), ACCEL_FOUR(24), ACCEL_FOUR(28)
        : "l"(descriptor_of(left)), "l"(descriptor_of(right)), "r"(adds ? 1 : 0));
#undef ACCEL_FOUR
  }

  float sums_[Tiles][count] = {};
#else
  __device__ static void publish() {}
  __device__ void finish(Tile (&/*tiles*/)[Tiles]) {}

  __device__ void start(Tile (&tiles)[Tiles], const SplitSlice (&slices)[Tiles + 1]) {
    uint4 left[Tiles][2][2];
#pragma unroll
    for (int i = 0; i < 4 * Tiles; ++i) {
      left[i / 4][i / 2 % 2][i % 2] =
          load_halves(slices[i / 4].at(Part(i / 2 % 2), Tile::first_row() + lane() / 8 % 2 * 8,
                                       16 * (i % 2) + lane() / 16 * 8 + lane() % 8));
    }
#pragma unroll
    for (int j = 0; j < Tile::fragment_count; ++j) {
      const uint4 right[2] = {load_halves(slices[Tiles].at(Part::high, 8 * j, lane())),
                              load_halves(slices[Tiles].at(Part::low, 8 * j, lane()))};
#pragma unroll
      for (int t = 0; t < Tiles; ++t) {
        BasicFragment<float> sum{};
        const auto add = [&](Part of_left, Part of_right) {
          sum.add_half_product(left[t][of_left][0], right[of_right].x, right[of_right].y);
          sum.add_half_product(left[t][of_left][1], right[of_right].z, right[of_right].w);
        };
        add(Part::low, Part::high);
        add(Part::high, Part::low);
        add(Part::high, Part::high);
#pragma unroll
        for (int i = 0; i < 4; ++i) tiles[t].fragments[j].at[i / 2][i % 2] -= sum.at[i / 2][i % 2];
      }
    }
  }
#endif
};

}  // namespace accel
