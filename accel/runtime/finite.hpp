#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>

#include "basics.hpp"
#include "caller_threads.hpp"

namespace accel {

/// Whether vectors in host memory are free of NaN and infinity.
inline bool are_finite(const Scalar* vectors, Offset rows, Offset columns, Offset stride,
                       const CallerThreads& threads) {
  constexpr Offset piece_rows = 1 << 15;
  const Offset pieces = divide_up(rows, piece_rows);
  std::atomic<bool> finite = true;
  threads.for_each(pieces * columns, [&](Offset item) {
    const Scalar* const column = vectors + item / pieces * stride;
    const Offset first = item % pieces * piece_rows;
    if (!std::all_of(column + first, column + std::min(first + piece_rows, rows),
                     [](Scalar value) { return std::isfinite(value); })) {
      finite = false;
    }
  });
  return finite;
}

}  // namespace accel
