#pragma once

#include "cpu/simd/fold_kernel.hpp"

// The sweeps through folded leaves, whose contracts are in kernels.hpp.
namespace cholfact::CHOLFACT_VARIANT {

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
