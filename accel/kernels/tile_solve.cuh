#pragma once

#include "kernels/primitives.cuh"

// The triangular solve of a tile that a block holds in registers.
namespace accel {

/// Loads a factored diagonal tile as substitution wants it: the strictly lower triangle negated,
/// zeros elsewhere, and the reciprocal pivots in an extra column. It takes two threads a row.
__device__ inline void load_triangle(const Scalar* triangle, int stride, int size, SharedMatrix l) {
  constexpr int batch = 16;
  const int i = thread() % tile_size;
  const Scalar* const source = triangle + i;
  for (int first = thread() / tile_size; first < tile_size; first += 2 * batch) {
    Scalar value[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int j = first + 2 * b;
      value[b] = j < i && i < size ? source[Offset{j} * stride] : 0;
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) l(i, first + 2 * b) = -value[b];
  }
  if (thread() < tile_size) l(i, tile_size) = i < size ? 1 / source[Offset{i} * stride] : 0;
}

/// x = x L^-T by substitution, for the 16 rows that a warp holds. Nothing is inverted but pivots,
/// so it is backward stable.
__device__ inline void substitute_rows(Fragment (&x)[8], SharedMatrix l, int width) {
#pragma unroll
  for (int strip = 0; strip < 8; ++strip) {
    const int first = 8 * strip;
    if (first >= width) break;
    auto& own = x[strip].at;
    const int columns[2] = {first + Fragment::column(0), first + Fragment::column(1)};
    // Four neighbouring lanes share a row of the strip.
#pragma unroll
    for (int p = 0; p < 7; ++p) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const Scalar solved =
            from_lane(own[half][p % 2] * l(first + p, tile_size), lane() / 4 * 4 + p / 2);
        own[half][0] += solved * l(columns[0], first + p);
        own[half][1] += solved * l(columns[1], first + p);
      }
    }
    // The order of a product's inner index is free, so the strip serves as an operand as it lies.
#pragma unroll
    for (int item = 0; item < 2; ++item) {
      own[0][item] *= l(columns[item], tile_size);
      own[1][item] *= l(columns[item], tile_size);
#pragma unroll
      for (int later = strip + 1; later < 8; ++later) {
        x[later].add_product(own[0][item], own[1][item],
                             l(8 * later + Fragment::row(0), columns[item]));
      }
    }
  }
}

}  // namespace accel
