#pragma once

#include "cpu/kernels.hpp"
#include "cpu/simd/vector.hpp"
#include "support/double_double.hpp"

// The kernels for folded leaves, whose contracts are in kernels.hpp. A leaf has so few entries that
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
Value read(const Scalar* from) {
  if constexpr (std::is_same_v<Value, Scalar>) {
    return *from;
  } else {
    return load(from);
  }
}

inline void store(Scalar* to, Scalar value) {
  *to = value;
}

template <class Value>
void add_at(Value term, Scalar* sum, Scalar* lost) {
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
                                  SliverSums* parent) {
  const Index left = positions[first] / sliver * sliver;
  with_width(leaf, [&](auto width) {
    Scalar spread[width][sliver]{};
    for (Index j = first; j < leaf.below_count && positions[j] < left + sliver; ++j) {
      unroll<width>([&](auto k) { spread[k][positions[j] - left] = leaf.below(j, k); });
    }
    for (Index lane = 0; lane < sliver; lane += lanes) {
      Vector factors[width];
      unroll<width>([&](auto k) { factors[k] = load(spread[k] + lane); });
      if (leaf.panel.signs != nullptr)
        unroll<width>([&](auto k) { factors[k] *= leaf.panel.signs[k]; });
      for (Index i = first; i < leaf.below_count; ++i) {
        SliverSums& row = parent[positions[i] - left];
        add_at(update_in(leaf, i, factors), row.sums + lane, row.lost + lane);
      }
    }
  });
}

/// Calls visit(width, zero, first) for the vectors from `first` on that one such zero holds.
template <class Visit>
void for_each_value(const Leaf& leaf, Index vectors, const Visit& visit) {
  with_width(leaf, [&](auto width) {
    if (vectors == 1) return visit(width, Scalar{}, 0);
    for (Index first = 0; first < vectors; first += lanes) visit(width, Vector{}, first);
  });
}

[[gnu::flatten]] inline void leaf_forward(const Leaf& leaf, const Index* positions, Scalar* own,
                                          Interleaved sums, Scalar* lost) {
  for_each_value(leaf, sums.width, [&]<class Value>(auto width, Value /*zero*/, Index first) {
    Value y[width];
    unroll<width>([&](auto k) {
      auto rest = read<Value>(own + k * sums.width + first);
      unroll<k>([&](auto j) { rest -= leaf.diagonal(k, j) * y[j]; });
      y[k] = rest * (1 / leaf.diagonal(k, k));
      store(own + k * sums.width + first, y[k]);
    });
    for (Index i = 0; i < leaf.below_count; ++i) {
      const Count place = Count{positions[i]} * sums.width + first;
      add_at(update_in(leaf, i, y), sums.data + place, lost + place);
    }
  });
}

[[gnu::flatten]] inline void leaf_backward(const Leaf& leaf, const Index* rows, Scalar* own,
                                           Interleaved x) {
  for_each_value(leaf, x.width, [&]<class Value>(auto width, Value /*zero*/, Index first) {
    Value sums[width]{};
    for (Index i = 0; i < leaf.below_count; ++i) {
      const auto known = read<Value>(x.row(rows[i]) + first);
      unroll<width>([&](auto k) { sums[k] += leaf.below(i, k) * known; });
    }
    unroll<width>([&](auto from_last) {
      constexpr int k = decltype(width)::value - 1 - decltype(from_last)::value;
      Scalar* const place = own + k * x.width + first;
      const Value solved = (read<Value>(place) - sums[k]) * (1 / leaf.diagonal(k, k));
      store(place, solved);
      unroll<k>([&](auto j) { sums[j] += leaf.diagonal(k, j) * solved; });
    });
  });
}

}  // namespace cholfact::CHOLFACT_VARIANT
