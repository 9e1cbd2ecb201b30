#pragma once

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#include <type_traits>
#include <utility>

#include "factor/panel_layout.hpp"

// All that differs between instruction sets and precisions. Each pair has a namespace of its own,
// named by the build, in which these names stand for the types of its precision.
namespace cholfact::CHOLFACT_VARIANT {

using Real = CHOLFACT_REAL;
using Block = BasicBlock<Real>;
using Leaf = BasicLeaf<Real>;
using UpdateMatrix = BasicUpdateMatrix<Real>;

constexpr bool is_single = std::is_same_v<Real, float>;

/// The scalars in a vector, and the most vectors in a column of a register tile. A vector stays
/// within a sliver, so the widest registers hold two of floats, which the products join.
#if defined(__AVX512F__)
constexpr int lanes = 8;
constexpr int tallest = is_single ? 6 : 3;
#elif defined(__AVX__)
constexpr int lanes = is_single ? 8 : 4;
constexpr int tallest = is_single ? 1 : 3;
#else
constexpr int lanes = is_single ? 4 : 2;
constexpr int tallest = is_single ? 2 : 4;
#endif
constexpr bool joins_vectors = tallest == 6;

using Vector [[gnu::vector_size(lanes * sizeof(Real))]] = Real;

inline Vector load(const Real* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

inline void store(Real* to, Vector vector) {
  using Unaligned [[gnu::aligned(alignof(Real))]] = Vector;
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

#ifdef __AVX512F__
inline __m512d load_spread(const double* from, __mmask8 mask) {
  return _mm512_maskz_expandloadu_pd(mask, from);
}
inline __m256 load_spread(const float* from, __mmask8 mask) {
  return _mm256_maskz_expandloadu_ps(mask, from);
}
#endif

/// Adds consecutive scalars to those of a vector's lanes whose bits are set.
inline void add_spread(const Real* from, unsigned mask, Real* to) {
#ifdef __AVX512F__
  store(to, load(to) + load_spread(from, static_cast<__mmask8>(mask)));
#else
  if (mask == (1U << lanes) - 1) return store(to, load(to) + load(from));
  for (; mask != 0; mask &= mask - 1) to[__builtin_ctz(mask)] += *from++;
#endif
}

inline Real sum_of(Vector vector) {
  using Pair [[gnu::vector_size(2 * sizeof(Real))]] = Real;
  Pair sum{vector[0], vector[1]};
  unroll<lanes / 2 - 1>([&](auto i) { sum += Pair{vector[2 * i + 2], vector[2 * i + 3]}; });
  return sum[0] + sum[1];
}

// Hints for the first and the second level of cache. The address need not be valid.
inline void prefetch_near(const void* address) {
  __builtin_prefetch(address, 0, 3);
}
inline void prefetch_far(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

inline double root_of(double value) {
  return __builtin_sqrt(value);
}
inline float root_of(float value) {
  return __builtin_sqrtf(value);
}

}  // namespace cholfact::CHOLFACT_VARIANT
