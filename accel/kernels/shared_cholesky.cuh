#pragma once

#include "kernels/primitives.cuh"

namespace accel {

/// A micro-panel is this many columns, which are eliminated together in registers.
constexpr int micro_panel_width = 8;

/// Solves one row of a micro-panel. Every thread factors the micro-panel's diagonal block for
/// itself, which is quicker than passing eight pivots from thread to thread. A bad pivot becomes
/// NaN, and spreads only to later columns.
__device__ inline void solve_micro_panel_row(SharedMatrix a, int first, int width, int row,
                                             Scalar (&x)[micro_panel_width]) {
  Scalar block[micro_panel_width][micro_panel_width];
#pragma unroll
  for (int j = 0; j < micro_panel_width; ++j) {
    x[j] = j < width && first + j <= row ? a(row, first + j) : 0;
#pragma unroll
    for (int i = j; i < micro_panel_width; ++i)
      block[i][j] = i < width ? a(first + i, first + j) : 0;
  }
#pragma unroll
  for (int p = 0; p < micro_panel_width; ++p) {
    if (p >= width) break;
    const Scalar scale = rsqrt(block[p][p]);
    x[p] *= scale;
#pragma unroll
    for (int i = p + 1; i < micro_panel_width; ++i) block[i][p] *= scale;
#pragma unroll
    for (int j = p + 1; j < micro_panel_width; ++j) {
      x[j] -= x[p] * block[j][p];
#pragma unroll
      for (int i = j; i < micro_panel_width; ++i) block[i][j] -= block[i][p] * block[j][p];
    }
  }
}

/// Takes a solved micro-panel's product out of the lower triangle to its right.
__device__ inline void update_after_micro_panel(SharedMatrix a, int height, int first, int width) {
  const auto micro_panel = [&](int row, int half) {
    const int column = 4 * half + Fragment::inner();
    return row < height && column < width ? a(row, first + column) : 0;
  };
  for (int top = first + width; top < height; top += 16) {
    const int upper = top + Fragment::row(0);
    const int lower = top + Fragment::row(1);
    const Scalar left[2][2] = {{-micro_panel(upper, 0), -micro_panel(lower, 0)},
                               {-micro_panel(upper, 1), -micro_panel(lower, 1)}};
    for (int column = first + width + 8 * warp(); column < min(top + 16, height);
         column += 8 * warps()) {
      Fragment sum{};
      sum.for_each(top, column, [&](Scalar& value, int i, int j) {
        value = i < height && j <= i ? a(i, j) : 0;
      });
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        sum.add_product(left[half][0], left[half][1], micro_panel(column + Fragment::row(0), half));
      }
      sum.for_each(top, column, [&](Scalar value, int i, int j) {
        if (i < height && j <= i) a(i, j) = value;
      });
    }
  }
}

/// Eliminates the first `width` columns of a lower triangle in shared memory, and copies L's
/// diagonal out. The block needs a thread for each row; afterwards all of them see the result. It
/// calls pause(true) after solving a micro-panel, and pause(false) after updating the rest.
template <class Pause>
__device__ inline void eliminate_in_shared(SharedMatrix a, int height, int width, Scalar* diagonal,
                                           const Pause& pause) {
  for (int first = 0; first < width; first += micro_panel_width) {
    const int columns = min(micro_panel_width, width - first);
    const int row = first + thread();
    Scalar x[micro_panel_width] = {};
    const auto store = [&] {
#pragma unroll
      for (int j = 0; j < micro_panel_width; ++j) {
        if (j < columns && first + j <= row) a(row, first + j) = x[j];
      }
    };
    if (row < height) solve_micro_panel_row(a, first, columns, row, x);
    // The diagonal block may be overwritten only once every thread has read it.
    if (thread() >= columns && row < height) store();
    __syncthreads();
    pause(true);
    if (thread() < columns) store();
    update_after_micro_panel(a, height, first, columns);
    __syncthreads();
    pause(false);
  }
  if (thread() < width) diagonal[thread()] = a(thread(), thread());
}

}  // namespace accel
