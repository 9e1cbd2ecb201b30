#pragma once

#include "cpu/kernels.hpp"
#include "cpu/simd/vector.hpp"
#include "support/double_double.hpp"

// The update of a folded leaf, whose contract is in kernels.hpp. A leaf has so few entries that
// loops over its columns would cost more than the arithmetic, so each width has code of its own.
namespace cholfact::CHOLFACT_VARIANT {

/// Calls visit(width) with a constant.
template <class Visit>
void with_width(const Leaf& leaf, const Visit& visit) {
  unroll<widest_folded>([&](auto less) {
    if (leaf.width() == less + 1) visit(std::integral_constant<int, less + 1>());
  });
}

/// A scalar or a Vector.
template <class Value>
Value read(const Real* from) {
  if constexpr (std::is_same_v<Value, Real>) {
    return *from;
  } else {
    return load(from);
  }
}

inline void store(Real* to, Real value) {
  *to = value;
}

template <class Value>
void add_at(Value term, Real* sum, Real* lost) {
  auto new_sum = read<Value>(sum);
  auto new_lost = read<Value>(lost);
  add_compensated(term, new_sum, new_lost);
  store(sum, new_sum);
  store(lost, new_lost);
}

/// Minus the product of a row below the pivots with a value for each pivot.
template <class Value, int width>
Value update_in(const Leaf& leaf, Index i, const Value (&factors)[width]) {
  Value sum{};
  unroll<width>([&](auto k) { sum -= leaf.below(i, k) * factors[k]; });
  return sum;
}

// The lanes are the parent's columns, so a row of the leaf takes one addition.
[[gnu::flatten]] inline void fold(const Leaf& leaf, const Index* positions, Index first,
                                  SliverSums<Real>* parent) {
  const Index left = positions[first] / sliver * sliver;
  with_width(leaf, [&](auto width) {
    Real spread[width][sliver]{};
    for (Index j = first; j < leaf.below_count && positions[j] < left + sliver; ++j) {
      unroll<width>([&](auto k) { spread[k][positions[j] - left] = leaf.below(j, k); });
    }
    for (Index lane = 0; lane < sliver; lane += lanes) {
      Vector factors[width];
      unroll<width>([&](auto k) { factors[k] = load(spread[k] + lane); });
      if (leaf.panel.signs != nullptr)
        unroll<width>([&](auto k) { factors[k] *= leaf.panel.signs[k]; });
      for (Index i = first; i < leaf.below_count; ++i) {
        SliverSums<Real>& row = parent[positions[i] - left];
        add_at(update_in(leaf, i, factors), row.sums + lane, row.lost + lane);
      }
    }
  });
}

}  // namespace cholfact::CHOLFACT_VARIANT
