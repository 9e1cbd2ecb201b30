#pragma once

#include <algorithm>
#include <type_traits>

#include "cholfact/types.hpp"

namespace cholfact {

/// The indices from `begin` up to, but without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }

  /// The piece with this number, when the range is cut into pieces of the given length.
  [[nodiscard]] Range piece(Index number, Index length) const {
    const Index first = begin + number * length;
    return {first, first + std::min(length, end - first)};
  }
};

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

}  // namespace cholfact
