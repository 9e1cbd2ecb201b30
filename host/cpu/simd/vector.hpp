#pragma once

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#include <utility>

#include "factor/front_layout.hpp"

// All that differs between instruction sets. Each has a namespace of its own, named by the build.
namespace cholfact::CHOLFACT_VARIANT {

/// The scalars in a register, and the most registers in a column of a register tile.
#if defined(__AVX512F__)
constexpr int lanes = 8;
constexpr int tallest = 3;
#elif defined(__AVX__)
constexpr int lanes = 4;
constexpr int tallest = 3;
#else
constexpr int lanes = 2;
constexpr int tallest = 4;
#endif

using Vector [[gnu::vector_size(lanes * sizeof(Scalar))]] = Scalar;

inline Vector load(const Scalar* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

inline void store(Scalar* to, Vector vector) {
  using Unaligned [[gnu::aligned(alignof(Scalar))]] = Vector;
  *reinterpret_cast<Unaligned*>(to) = vector;
}

/// Calls step(i) for each i below `count`. As i is a constant, arrays can stay in registers.
template <int count, class Step>
void unroll(const Step& step) {
  [&]<int... i>(std::integer_sequence<int, i...>) {
    (step(std::integral_constant<int, i>()), ...);
  }
  (std::make_integer_sequence<int, count>());
}

/// Adds consecutive scalars to those of a vector's lanes whose bits are set.
inline void add_spread(const Scalar* from, unsigned mask, Scalar* to) {
#ifdef __AVX512F__
  store(to, load(to) + _mm512_maskz_expandloadu_pd(static_cast<__mmask8>(mask), from));
#else
  if (mask == (1U << lanes) - 1) return store(to, load(to) + load(from));
  for (; mask != 0; mask &= mask - 1) to[__builtin_ctz(mask)] += *from++;
#endif
}

inline Scalar sum_of(Vector vector) {
  using Pair [[gnu::vector_size(2 * sizeof(Scalar))]] = Scalar;
  Pair sum{vector[0], vector[1]};
  unroll<lanes / 2 - 1>([&](auto i) { sum += Pair{vector[2 * i + 2], vector[2 * i + 3]}; });
  return sum[0] + sum[1];
}

// Hints for the first and the second level of cache. The address need not be valid.
inline void prefetch_near(const Scalar* address) {
  __builtin_prefetch(address, 0, 3);
}
inline void prefetch_far(const Scalar* address) {
  __builtin_prefetch(address, 0, 2);
}

}  // namespace cholfact::CHOLFACT_VARIANT
