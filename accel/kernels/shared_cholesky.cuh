#pragma once

#include "accel/pivots.h"
#include "kernels/primitives.cuh"

namespace accel {

/// A micro-panel is this many columns, which are eliminated together in registers.
constexpr int micro_panel_width = 8;

/// What a signed elimination needs. The guides start with its first column's.
struct Pivoting {
  const accel_pivot_rule* rule;
  const Scalar* guides;
};

/// Solves one row of a micro-panel. Every thread factors the micro-panel's diagonal block for
/// itself, which is quicker than passing eight pivots from thread to thread. A bad pivot becomes
/// NaN, and spreads only to later columns. Returns a bit for each negative pivot.
template <bool Signed>
__device__ inline unsigned solve_micro_panel_row(SharedMatrix a, int first, int width, int row,
                                                 Scalar (&x)[micro_panel_width],
                                                 Pivoting pivoting) {
  const accel_pivot_rule rule = Signed ? *pivoting.rule : accel_pivot_rule{};
  Scalar guides[micro_panel_width];
  unsigned is_negative = 0;
  Scalar block[micro_panel_width][micro_panel_width];
#pragma unroll
  for (int j = 0; j < micro_panel_width; ++j) {
    guides[j] = Signed && j < width ? __ldg(pivoting.guides + first + j) : 0;
    x[j] = j < width && first + j <= row ? a(row, first + j) : 0;
#pragma unroll
    for (int i = j; i < micro_panel_width; ++i)
      block[i][j] = i < width ? a(first + i, first + j) : 0;
  }
#pragma unroll
  for (int p = 0; p < micro_panel_width; ++p) {
    if (p >= width) break;
    int is_replaced = 0;
    const Scalar pivot =
        Signed ? accel_settle(&rule, block[p][p], guides[p], &is_replaced) : block[p][p];
    const Scalar scale = rsqrt(Signed ? fabs(pivot) : pivot);
    x[p] = Signed && row == first + p ? accel_marked(pivot * scale, is_replaced) : x[p] * scale;
    is_negative |= Signed && pivot < 0 ? 1U << p : 0;
#pragma unroll
    for (int i = p + 1; i < micro_panel_width; ++i) block[i][p] *= scale;
#pragma unroll
    for (int j = p + 1; j < micro_panel_width; ++j) {
      const Scalar factor = Signed ? times_sign_of(pivot, block[j][p]) : block[j][p];
      x[j] -= x[p] * factor;
#pragma unroll
      for (int i = j; i < micro_panel_width; ++i) block[i][j] -= block[i][p] * factor;
    }
  }
  return is_negative;
}

/// Takes a solved micro-panel's product out of the lower triangle to its right.
__device__ inline void update_after_micro_panel(SharedMatrix a, int height, int first, int width,
                                                unsigned is_negative) {
  const auto micro_panel = [&](int row, int half) {
    const int column = 4 * half + Fragment::inner();
    return row < height && column < width ? a(row, first + column) : 0;
  };
  const auto negated = [&](int row, int half) {
    return times_sign_of((is_negative >> (4 * half + Fragment::inner()) & 1) != 0 ? 1 : -1,
                         micro_panel(row, half));
  };
  for (int top = first + width; top < height; top += 16) {
    const int upper = top + Fragment::row(0);
    const int lower = top + Fragment::row(1);
    const Scalar left[2][2] = {{negated(upper, 0), negated(lower, 0)},
                               {negated(upper, 1), negated(lower, 1)}};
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
template <bool Signed, class Pause>
__device__ inline void eliminate_in_shared(SharedMatrix a, int height, int width, Scalar* diagonal,
                                           Pivoting pivoting, const Pause& pause) {
  __shared__ unsigned is_negative;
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
    if (row < height) {
      const unsigned found = solve_micro_panel_row<Signed>(a, first, columns, row, x, pivoting);
      if (Signed && thread() == 0) is_negative = found;
    }
    // The diagonal block may be overwritten only once every thread has read it.
    if (thread() >= columns && row < height) store();
    __syncthreads();
    pause(true);
    if (thread() < columns) store();
    update_after_micro_panel(a, height, first, columns, Signed ? is_negative : 0);
    __syncthreads();
    pause(false);
  }
  if (thread() < width) diagonal[thread()] = a(thread(), thread());
}

}  // namespace accel
