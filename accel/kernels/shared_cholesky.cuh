#pragma once

#include "accel/pivots.h"
#include "kernels/primitives.cuh"

namespace accel {

/// A micro-panel is this many columns, which are eliminated together in registers.
constexpr int micro_panel_width = 8;

/// What a signed elimination needs. The guides start with its first column's.
struct Pivoting {
  [[nodiscard]] __device__ Scalar guide(int column) const { return __ldg(guides + column); }
  [[nodiscard]] __device__ Scalar shift(int column) const {
    const Scalar positive = __ldg(&rule->positive_shift);
    const Scalar negative = __ldg(&rule->negative_shift);
    return guide(column) < 0 ? negative : positive;
  }

  /// The part of the rule that is_doubtful needs.
  [[nodiscard]] __device__ accel_pivot_rule test() const {
    return {__ldg(&rule->least), 0, 0, 0, __ldg(&rule->enforces_signs)};
  }

  const accel_pivot_rule* rule;
  const Scalar* guides;
};

/// Whether the pivot that gave this diagonal entry may have to be replaced. One of 0 gives NaN.
__device__ inline bool is_doubtful(const accel_pivot_rule& test, Scalar entry, Scalar guide) {
  return isnan(entry) || accel_must_replace(&test, entry * fabs(entry), guide) != 0;
}

/// Solves one row of a micro-panel. Every thread factors the micro-panel's diagonal block for
/// itself, which is quicker than passing eight pivots from thread to thread. A bad pivot becomes
/// NaN, and spreads only to later columns.
///
/// With signs, the pivots have their shifts already, and none is replaced: each instruction here
/// delays the whole factorization. So the caller judges the diagonal afterwards.
template <bool Signed, class Real>
__device__ inline void solve_micro_panel_row(BasicSharedMatrix<Real> a, int first, int width,
                                             int row, Real (&x)[micro_panel_width]) {
  Real block[micro_panel_width][micro_panel_width];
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
    const Real scale =
        reciprocal_root(Signed ? times_sign_of(block[p][p], block[p][p]) : block[p][p]);
    const Real inverse = scale * times_sign_of(block[p][p], scale);
    if (!Signed) x[p] *= scale;
#pragma unroll
    for (int i = p + 1; i < micro_panel_width && !Signed; ++i) block[i][p] *= scale;
#pragma unroll
    for (int j = p + 1; j < micro_panel_width; ++j) {
      const Real factor = Signed ? block[j][p] * inverse : block[j][p];
      x[j] -= x[p] * factor;
#pragma unroll
      for (int i = j; i < micro_panel_width; ++i) block[i][j] -= block[i][p] * factor;
    }
    if (Signed) x[p] *= scale;
  }
}

/// Solves a signed micro-panel by the whole rule, a column at a time. for_each_row(visit) calls
/// visit(row) for this thread's rows of it, and all the threads that `wait` for each other call.
template <class ForEachRow, class Wait>
__device__ inline void settle_micro_panel(SharedMatrix a, int first, int width, Pivoting pivoting,
                                          const ForEachRow& for_each_row, const Wait& wait) {
#pragma unroll 1
  for (int p = first; p < first + micro_panel_width; ++p) {
    const bool exists = p < first + width;
    Scalar pivot = exists ? a(p, p) : 1;
    const int is_replaced = exists && accel_must_replace(pivoting.rule, pivot, pivoting.guide(p));
    if (is_replaced != 0) pivot = accel_replacement(pivoting.rule, pivot, pivoting.guide(p));
    const Scalar scale = rsqrt(fabs(pivot));
    wait();
    for_each_row([&](int row) {
      if (exists && row >= p)
        a(row, p) = row == p ? accel_marked(pivot * scale, is_replaced) : a(row, p) * scale;
    });
    wait();
    for_each_row([&](int row) {
#pragma unroll 1
      for (int j = p + 1; j < min(first + width, row + 1); ++j)
        a(row, j) -= a(row, p) * times_sign_of(pivot, a(j, p));
    });
    wait();
  }
}

/// Takes a solved micro-panel's product out of the lower triangle to its right.
template <bool Signed, class Real>
__device__ inline void update_after_micro_panel(BasicSharedMatrix<Real> a, int height, int first,
                                                int width) {
  const auto micro_panel = [&](int row, int half) {
    const int column = 4 * half + Fragment::inner();
    return row < height && column < width ? a(row, first + column) : 0;
  };
  const auto sign_of = [&](int half) {
    return Signed ? micro_panel(first + 4 * half + Fragment::inner(), half) : 1;
  };
  const Real signs[2] = {sign_of(0), sign_of(1)};
  const auto negated = [&](int row, int half) {
    return Signed ? -times_sign_of(signs[half], micro_panel(row, half)) : -micro_panel(row, half);
  };
  for (int top = first + width; top < height; top += 16) {
    const int upper = top + Fragment::row(0);
    const int lower = top + Fragment::row(1);
    const Real left[2][2] = {{negated(upper, 0), negated(lower, 0)},
                             {negated(upper, 1), negated(lower, 1)}};
    for (int column = first + width + 8 * warp(); column < min(top + 16, height);
         column += 8 * warps()) {
      BasicFragment<Real> sum{};
      sum.for_each(top, column,
                   [&](Real& value, int i, int j) { value = i < height && j <= i ? a(i, j) : 0; });
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        sum.add_product(left[half][0], left[half][1], micro_panel(column + Fragment::row(0), half));
      }
      sum.for_each(top, column, [&](Real value, int i, int j) {
        if (i < height && j <= i) a(i, j) = value;
      });
    }
  }
}

/// Eliminates the first `width` columns of a lower triangle in shared memory, and copies L's
/// diagonal out. The block needs a thread for each row; afterwards all of them see the result. It
/// calls pause(true) after solving a micro-panel, and pause(false) after updating the rest.
template <bool Signed, class Real, class Pause>
__device__ inline void eliminate_in_shared(BasicSharedMatrix<Real> a, int height, int width,
                                           Scalar* diagonal, Pivoting pivoting,
                                           const Pause& pause) {
  if constexpr (Signed) {
    if (thread() < width) a(thread(), thread()) += pivoting.shift(thread());
    __syncthreads();
  }
  for (int first = 0; first < width; first += micro_panel_width) {
    const int columns = min(micro_panel_width, width - first);
    const int row = first + thread();
    Real x[micro_panel_width] = {};
    const auto store = [&] {
#pragma unroll
      for (int j = 0; j < micro_panel_width; ++j) {
        if (j < columns && first + j <= row) a(row, first + j) = x[j];
      }
    };
    const bool has_pivot = thread() < columns;
    [[maybe_unused]] const Scalar guide = Signed && has_pivot ? pivoting.guide(row) : 0;
    [[maybe_unused]] const accel_pivot_rule test = Signed ? pivoting.test() : accel_pivot_rule{};
    if (row < height) solve_micro_panel_row<Signed>(a, first, columns, row, x);
    if constexpr (Signed) {
      Real entry = 0;
#pragma unroll
      for (int j = 0; j < micro_panel_width; ++j) entry = thread() == j ? x[j] : entry;
      if (__syncthreads_or(has_pivot && is_doubtful(test, entry, guide)) != 0) {
        const auto own_row = [&](const auto& visit) {
          if (row < height) visit(row);
        };
        settle_micro_panel(a, first, columns, pivoting, own_row, [] { __syncthreads(); });
      } else if (row < height) {
        store();
        if (has_pivot) a(row, row) = accel_marked(entry, 0);
      }
    } else if (!has_pivot && row < height) {
      store();
    }
    __syncthreads();
    pause(true);
    // The diagonal block may be overwritten only once every thread has read it.
    if (!Signed && has_pivot) store();
    update_after_micro_panel<Signed>(a, height, first, columns);
    __syncthreads();
    pause(false);
  }
  if (thread() < width) diagonal[thread()] = a(thread(), thread());
}

}  // namespace accel
