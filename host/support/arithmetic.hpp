#pragma once

#include <vector>

#include "cholfact/types.hpp"

namespace cholfact {

/// "No such row, column or front".
constexpr Index none = -1;

constexpr Count scalar_bytes = sizeof(Scalar);
/// In bytes.
constexpr Count huge_page = Count{2} << 20;

template <class Integer>
constexpr Integer divide_up(Integer value, Integer divisor) {
  // The sum of the two might overflow.
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

template <class Integer>
constexpr Integer round_up(Integer value, Integer multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The memory that the vectors' elements take.
template <class... Vectors>
Count bytes_of(const Vectors&... vectors) {
  return (static_cast<Count>(vectors.size() * sizeof(typename Vectors::value_type)) + ...);
}

}  // namespace cholfact
