#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ACCEL_SHARED __host__ __device__
#else
#define ACCEL_SHARED
#endif

// The numbers and the arithmetic that the host and the kernels share.
namespace accel {

using Scalar = double;
using Offset = std::int64_t;

/// Kernels that touch the arena are templates of Real, which is Scalar or, in a single plan, float.
template <class Real>
constexpr bool is_single = sizeof(Real) < sizeof(Scalar);

template <class Item>
constexpr Offset bytes_of(Offset count) {
  return count * Offset{sizeof(Item)};
}

template <class Count, class Divisor>
ACCEL_SHARED constexpr auto divide_up(Count count, Divisor divisor) {
  return (count + divisor - 1) / divisor;
}

constexpr Offset round_up(Offset count, Offset multiple) {
  return divide_up(count, multiple) * multiple;
}

/// The side of the square tiles into which a front is cut.
constexpr int tile_size = 64;

ACCEL_SHARED constexpr int tiles_in(int rows) {
  return divide_up(rows, tile_size);
}

/// The indices from `begin` up to, but without, `end`.
struct Span {
  int begin;
  int end;

  [[nodiscard]] ACCEL_SHARED int size() const { return end - begin; }
};

}  // namespace accel
