#pragma once

#include "cpu/simd/vector_kernels.hpp"

// The products of a solve with an ordinary matrix, whose contracts are in kernels.hpp. Memory
// bounds them, so they read a few columns side by side, and use what they have read for every
// vector.
namespace cholfact::CHOLFACT_VARIANT {

constexpr int columns_at_once = 8;

/// So many rows of those columns stay in the first level of cache.
constexpr Index cached_rows = 384;

/// Calls visit(count, j) for the columns from j on, where the count is a constant.
template <class Visit>
void for_each_few_columns(Index columns, const Visit& visit) {
  Index j = 0;
  for (; j + columns_at_once <= columns; j += columns_at_once) {
    visit(std::integral_constant<int, columns_at_once>(), j);
  }
  for (; j < columns; ++j) visit(std::integral_constant<int, 1>(), j);
}

template <class Stored>
[[gnu::flatten]] void columns_forward(const BasicView<const Stored>& l, const ConstView& x,
                                      const View& y) {
  for_each_few_columns(l.columns, [&](auto count, Index j) {
    Index i = 0;
    for (; i + lanes <= l.rows; i += lanes) {
      Vector entries[count];
      unroll<count>([&](auto c) { entries[c] = load_wide(&l(i, j + c)); });
      for (Index v = 0; v < y.columns; ++v) {
        Vector sum{};
        unroll<count>([&](auto c) { sum += entries[c] * x(j + c, v); });
        store(&y(i, v), load(&y(i, v)) - sum);
      }
    }
    for (; i < l.rows; ++i) {
      for (Index v = 0; v < y.columns; ++v) {
        Scalar sum = 0;
        unroll<count>([&](auto c) { sum += l(i, j + c) * x(j + c, v); });
        y(i, v) -= sum;
      }
    }
  });
}

template <class Stored>
[[gnu::flatten]] void columns_backward(const BasicView<const Stored>& l, const ConstView& x,
                                       const View& y) {
  for_each_few_columns(l.columns, [&](auto count, Index j) {
    for (Index first = 0; first < l.rows; first += cached_rows) {
      const Index end = first + cached_rows < l.rows ? first + cached_rows : l.rows;
      for (Index v = 0; v < y.columns; ++v) {
        Vector sums[count]{};
        Index i = first;
        for (; i + lanes <= end; i += lanes) {
          const Vector known = load(&x(i, v));
          unroll<count>([&](auto c) { sums[c] += load_wide(&l(i, j + c)) * known; });
        }
        unroll<count>([&](auto c) {
          Scalar sum = sum_of(sums[c]);
          for (Index rest = i; rest < end; ++rest) sum += l(rest, j + c) * x(rest, v);
          y(j + c, v) -= sum;
        });
      }
    }
  });
}

}  // namespace cholfact::CHOLFACT_VARIANT
