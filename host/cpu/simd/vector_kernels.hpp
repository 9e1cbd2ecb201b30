#pragma once

#include "cpu/kernels.hpp"
#include "cpu/simd/vector.hpp"

// The kernels of a solve for one vector, whose contracts are in kernels.hpp. Memory bounds them, so
// the forward ones read a block from its first address to its last and the backward ones the other
// way. Their prefetching thus runs on into the block or front that comes next.
namespace cholfact::CHOLFACT_VARIANT {

constexpr int vectors_per_sliver = sliver / lanes;
/// It is a page of memory.
template <class Stored>
constexpr Index prefetch_distance = 4096 / sizeof(Stored);

inline Vector load_wide(const Scalar* from) {
  return load(from);
}
inline Vector load_wide(const float* from) {
#ifdef __AVX512F__
  // GCC would convert each half on its own.
  return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from));
#else
  using Floats [[gnu::vector_size(lanes * sizeof(float))]] = float;
  Floats narrow;
  __builtin_memcpy(&narrow, from, sizeof narrow);
  return __builtin_convertvector(narrow, Vector);
#endif
}

/// y -= l x, for the first `terms` columns of one sliver.
template <class Stored>
void subtract_sliver(const Stored* l, Index terms, const Scalar* x, Scalar* y) {
  Vector even[vectors_per_sliver]{};
  Vector odd[vectors_per_sliver]{};
  const auto add_term = [&](Vector* sums, Index k) {
    prefetch_far(l + k * sliver + prefetch_distance<Stored>);
    unroll<vectors_per_sliver>(
        [&](auto v) { sums[v] += load_wide(l + k * sliver + v * lanes) * x[k]; });
  };
  for (Index k = 0; k + 1 < terms; k += 2) {
    add_term(even, k);
    add_term(odd, k + 1);
  }
  if (terms % 2 == 1) add_term(even, terms - 1);
  unroll<vectors_per_sliver>(
      [&](auto v) { store(y + v * lanes, load(y + v * lanes) - (even[v] + odd[v])); });
}

template <class Stored>
[[gnu::flatten]] void vector_forward(const BasicBlock<Stored>& l, const Scalar* x, Scalar* y) {
  for (Index i = 0; i < l.rows; i += sliver) subtract_sliver(l.at(i, 0), l.columns.end, x, y + i);
}

template <class Stored>
[[gnu::flatten]] void vector_solve_forward(const BasicBlock<Stored>& l, Scalar* x) {
  for (Index i = 0; i < l.rows; i += sliver) {
    if (i > 0) subtract_sliver(l.at(i, 0), std::min(i, l.columns.end), x, x + i);
    if (i >= l.columns.end) continue;
    Scalar own[sliver];
    unroll<sliver>([&](auto j) { own[j] = x[i + j]; });
    unroll<sliver>([&](auto j) {
      if (i + j >= l.columns.end) return;
      const Stored* const column = l.at(i, i + j);
      prefetch_far(column + prefetch_distance<Stored>);
      own[j] *= 1.0 / column[j];
      unroll<sliver>([&](auto later) {
        if constexpr (later > j) own[later] -= column[later] * own[j];
      });
    });
    unroll<sliver>([&](auto j) { x[i + j] = own[j]; });
  }
}

/// The products of a block's columns with a vector. Their lanes are added up only at the end.
class ColumnSums {
 public:
  // NOLINTNEXTLINE(*-member-init): only the block's columns are used
  explicit ColumnSums(Index columns) {
    for (Index j = 0; j < columns; ++j) sums_[j] = Vector{};
  }

  /// Takes in the first columns of one sliver, and that sliver's part of the vector.
  template <class Stored>
  void add(const Stored* l, Index columns, const Scalar* x) {
    Vector own[vectors_per_sliver];
    unroll<vectors_per_sliver>([&](auto v) { own[v] = load(x + v * lanes); });
    for (Index j = columns - 1; j >= 0; --j) {
      const Stored* const column = l + j * sliver;
      prefetch_far(column - prefetch_distance<Stored>);
      unroll<vectors_per_sliver>(
          [&](auto v) { sums_[j] += load_wide(column + v * lanes) * own[v]; });
    }
  }

  Scalar operator[](Index j) const { return sum_of(sums_[j]); }

 private:
  Vector sums_[block_side];
};

template <class Stored>
[[gnu::flatten]] void vector_backward(const BasicBlock<Stored>& l, const Scalar* x, Scalar* y) {
  ColumnSums sums(l.columns.end);
  for (Index i = l.rows - sliver; i >= 0; i -= sliver) sums.add(l.at(i, 0), l.columns.end, x + i);
  for (Index j = 0; j < l.columns.end; ++j) y[j] -= sums[j];
}

template <class Stored>
[[gnu::flatten]] void vector_solve_backward(const BasicBlock<Stored>& l, Scalar* x) {
  ColumnSums sums(l.columns.end);
  for (Index i = l.rows - sliver; i >= 0; i -= sliver) {
    unroll<sliver>([&](auto from_last) {
      constexpr int j = sliver - 1 - from_last;
      if (i + j >= l.columns.end) return;
      const Stored* const column = l.at(i, i + j);
      prefetch_far(column - prefetch_distance<Stored>);
      Scalar sum = sums[i + j];
      unroll<from_last>([&](auto k) { sum += column[sliver - 1 - k] * x[i + sliver - 1 - k]; });
      x[i + j] = (x[i + j] - sum) * (1.0 / column[j]);
    });
    sums.add(l.at(i, 0), std::min(i, l.columns.end), x + i);
  }
}

[[gnu::flatten]] inline void widen(const float* from, Count size, Scalar* to) {
  for (Count i = 0; i < size; i += lanes) store(to + i, load_wide(from + i));
}

}  // namespace cholfact::CHOLFACT_VARIANT
