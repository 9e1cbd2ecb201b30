#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "cholfact/arrays.hpp"
#include "support/arithmetic.hpp"

namespace cholfact {

/// The indices from `begin` up to, but without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }

  [[nodiscard]] bool contains(Index i) const { return i >= begin && i < end; }

  [[nodiscard]] Index piece_count(Index length) const { return divide_up(size(), length); }

  /// The piece with this number, when the range is cut into pieces of the given length.
  [[nodiscard]] Range piece(Index number, Index length) const {
    const Index first = begin + number * length;
    return {first, first + std::min(length, end - first)};
  }
};

/// What two ranges have in common, which may be nothing.
inline Range overlap(Range a, Range b) {
  const Index begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

/// Where the increasing `positions` fall within `range`.
inline Range find_within(std::span<const Index> positions, Range range) {
  const auto count_below = [&](Index bound) {
    // In a small front, most bounds lie beyond an end.
    if (positions.empty() || bound <= positions.front()) return Index{0};
    if (bound > positions.back()) return static_cast<Index>(positions.size());
    return static_cast<Index>(std::ranges::lower_bound(positions, bound) - positions.begin());
  };
  return {count_below(range.begin), count_below(range.end)};
}

/// A column-major matrix in memory that something else owns.
template <class Value>
struct BasicView {
  Value* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index stride = 1;

  [[nodiscard]] Value* column(Index j) const { return data + Count{j} * stride; }
  Value& operator()(Index i, Index j) const { return column(j)[i]; }

  [[nodiscard]] BasicView block(Range i, Range j) const {
    return {column(j.begin) + i.begin, i.size(), j.size(), stride};
  }
  [[nodiscard]] BasicView row_block(Range i) const { return block(i, {0, columns}); }

  // NOLINTNEXTLINE(google-explicit-constructor): converts as a pointer does
  operator BasicView<std::add_const_t<Value>>() const { return {data, rows, columns, stride}; }
};

using View = BasicView<Scalar>;
using ConstView = BasicView<const Scalar>;
/// For a parameter that takes its type from another.
template <class Real>
using ConstViewOf = std::type_identity_t<BasicView<const Real>>;

/// Arrays that lie `stride` apart. Unlike a view's columns, they may be longer than an Index
/// counts.
template <class Value>
struct Columns {
  Value* data = nullptr;
  Count stride = 0;
};

template <class Value>
BasicView<Value> view_of(BasicVectors<Value> vectors) {
  return {vectors.data, vectors.rows, vectors.columns, vectors.stride};
}

template <class Value>
BasicVectors<Value> in_host_memory(BasicView<Value> view) {
  return {view.data, view.rows, view.columns, view.stride};
}

template <class Value>
BasicVectors<Value> columns_of(BasicVectors<Value> vectors, Range columns) {
  return {view_of(vectors).column(columns.begin), vectors.rows, columns.size(), vectors.stride,
          vectors.memory};
}

inline void copy(ConstView from, View to) {
  for (Index j = 0; j < from.columns; ++j) std::copy_n(from.column(j), from.rows, to.column(j));
}

inline void clear(View view) {
  for (Index j = 0; j < view.columns; ++j) std::fill_n(view.column(j), view.rows, Scalar{0});
}

}  // namespace cholfact
