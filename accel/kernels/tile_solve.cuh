#pragma once

#include "kernels/tile_product.cuh"

// The triangular solve of tiles that a block holds in registers.
namespace accel {

/// Loads what lies under the diagonal of a factored tile for substitute_rows, with zeros elsewhere
/// and the reciprocal pivots in an extra column. Afterwards all of the block sees it.
template <class Real>
__device__ inline void load_triangle(const Real* triangle, int stride, int size,
                                     BasicSharedMatrix<Real> l, int row_step = 1) {
  const int i = thread() % tile_size;
#pragma unroll 8
  for (int j = thread() / tile_size; j < tile_size; j += tile_threads / tile_size) {
    copy_async<1>(&l(i, j), triangle + Offset{j} * stride + Offset{i} * row_step,
                  j < i && i < size ? 1 : 0);
  }
  commit_copies();
  if (thread() < tile_size)
    l(i, tile_size) = i < size ? 1 / triangle[Offset{i} * (stride + row_step)] : 0;
  wait_for_copies<0>();
  __syncthreads();
}

/// x = x L^-T by substitution. Nothing is inverted but pivots, so it is backward stable.
template <int Tiles, class Real>
__device__ inline void substitute_rows(BasicRegisterTile<Real> (&x)[Tiles],
                                       BasicSharedMatrix<Real> l, int width) {
#pragma unroll
  for (int fragment = 0; fragment < RegisterTile::fragment_count; ++fragment) {
    const int first = 8 * fragment;
    if (first >= width) break;
    const int columns[2] = {first + Fragment::column(0), first + Fragment::column(1)};
    const Real scale[2] = {l(columns[0], tile_size), l(columns[1], tile_size)};
#pragma unroll
    for (int i = 0; i < 4 * Tiles; ++i)
      x[i / 4].fragments[fragment].at[i / 2 % 2][i % 2] *= scale[i % 2];
      // Four neighbouring lanes share a row of the fragment.
#pragma unroll
    for (int p = 0; p < 7; ++p) {
      const Real factor[2] = {l(columns[0], first + p) * scale[0],
                              l(columns[1], first + p) * scale[1]};
#pragma unroll
      for (int row = 0; row < 2 * Tiles; ++row) {
        auto& own = x[row / 2].fragments[fragment].at[row % 2];
        const Real solved = from_lane(own[p % 2], lane() / 4 * 4 + p / 2);
        own[0] -= solved * factor[0];
        own[1] -= solved * factor[1];
      }
    }
    // The order of a product's inner index is free, so the fragment serves as an operand as it
    // lies.
#pragma unroll
    for (int later = fragment + 1; later < RegisterTile::fragment_count; ++later) {
#pragma unroll
      for (int item = 0; item < 2; ++item) {
        const Real right = -l(8 * later + Fragment::row(0), columns[item]);
#pragma unroll
        for (auto& tile : x) {
          const auto& own = tile.fragments[fragment].at;
          tile.fragments[later].add_product(own[0][item], own[1][item], right);
        }
      }
    }
  }
}

/// Follows that in a signed factorization, whose rows are x M^-T S.
template <int Tiles>
__device__ inline void sign_columns(RegisterTile (&x)[Tiles], SharedMatrix l) {
#pragma unroll
  for (RegisterTile& tile : x) {
    tile.for_each(
        [&](Scalar& value, int /*i*/, int j) { value = times_sign_of(l(j, tile_size), value); });
  }
}

}  // namespace accel
