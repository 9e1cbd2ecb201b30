#pragma once

#include "accel/pivots.h"
#include "cpu/simd/vector.hpp"

namespace cholfact::CHOLFACT_VARIANT {

/// The scalars by which a product's prefetching advances with each term. At this pace the lines
/// arrive from memory without holding up the loads.
constexpr Index prefetch_pace = 16 / sizeof(Real);

/// A RegisterTile during a product, with two vectors in each register.
template <int height>
class JoinedSums;

#if defined(__AVX512F__) && CHOLFACT_IS_SINGLE
template <int height>
class JoinedSums {
 public:
  void subtract_term(const Real* const* rows, Count offset, const Real* factors) {
    Joined column[count];
    unroll<count>([&](auto v) {
      const __m512 low = _mm512_castps256_ps512(load(rows[2 * v] + offset));
      column[v] =
          _mm512_insertf32x8(low, load(rows[2 * v + 1 < height ? 2 * v + 1 : 2 * v] + offset), 1);
    });
    unroll<lanes>(
        [&](auto j) { unroll<count>([&](auto v) { sums_[j][v] -= column[v] * factors[j]; }); });
  }

  void part(Vector (&values)[lanes][height]) const {
    unroll<lanes>([&](auto j) {
      unroll<height>([&](auto v) {
        const Joined both = sums_[j][v / 2];
        values[j][v] = v % 2 == 0
                           ? __builtin_shufflevector(both, both, 0, 1, 2, 3, 4, 5, 6, 7)
                           : __builtin_shufflevector(both, both, 8, 9, 10, 11, 12, 13, 14, 15);
      });
    });
  }

 private:
  using Joined [[gnu::vector_size(2 * sizeof(Vector))]] = Real;
  static constexpr int count = (height + 1) / 2;

  Joined sums_[lanes][count]{};
};
#endif

/// The part of a block that fits the registers: `height` vectors in each of `lanes` columns, from
/// row i and column j on. It starts as zero.
template <int height>
class RegisterTile {
 public:
  RegisterTile(Index i, Index j) : i_(i), j_(j) {}

  /// Subtracts its part of a l^T, as far as the first `terms` columns of both make it. Meanwhile it
  /// prefetches from `ahead` on. The tile must still be zero.
  void subtract_outer(const Block& a, const Block& l, Index terms, const Real* ahead) {
    const Real* rows[height];
    unroll<height>([&](auto v) { rows[v] = a.at(i_ + v * lanes, 0); });
    const auto for_each_term = [&](const auto& subtract) {
      const Real* factors = l.at(j_, 0);
      const Count step = a.column_step;
      for (Count offset = 0; offset < terms * step; offset += step) {
        prefetch_far(ahead);
        subtract(offset, factors);
        factors += sliver;
        ahead += prefetch_pace;
      }
    };
    if constexpr (joins_vectors && height > 1) {
      JoinedSums<height> sums;
      for_each_term(
          [&](Count offset, const Real* factors) { sums.subtract_term(rows, offset, factors); });
      sums.part(values_);
    } else {
      for_each_term(
          [&](Count offset, const Real* factors) { subtract_term(rows, offset, factors, 1); });
    }
  }

  /// Subtracts its part of a l, as far as the rows of l from `first` on make it.
  void subtract_product(const Block& a, const Block& l, Index first) {
    const Real* rows[height];
    unroll<height>([&](auto v) { rows[v] = a.at(i_ + v * lanes, 0); });
    for (Index k = first; k < l.rows; k += lanes) {
      const Real* const factors = l.at(k, j_);
      for (Index term = 0; term < lanes; ++term) {
        prefetch_far(factors + (term - lanes) * sliver);
        subtract_term(rows, Count{k + term} * a.column_step, factors + term, sliver);
      }
    }
  }

  void prefetch(const Block& c) {
    for_each_stored(c, [](Vector& /*own*/, const Real* place) { prefetch_near(place); });
  }
  void add(const Block& c) {
    for_each_stored(c, [](Vector& own, const Real* place) { own += load(place); });
  }
  void store_in(const Block& c) {
    for_each_stored(c, [](const Vector& own, Real* place) { store(place, own); });
  }

  /// Factors a square tile on the diagonal of l.
  void cholesky(const Block& l) {
    unroll<lanes>([&](auto j) {
      if (j_ + j >= l.columns.end) return;
      Vector& column = values_[j][0];
      const Real root = root_of(column[j()]);
      column *= 1 / root;
      unroll<lanes>([&](auto later) {
        if constexpr (later > j) values_[later][0] -= column * column[later()];
      });
      column[j()] = root;
    });
  }

  /// The same with signs, which it writes. Both arrays go by l's columns.
  template <class Value>
  void factor_signed(const Block& l, const accel_pivot_rule& rule, const Value* guides,
                     Value* signs) {
    unroll<lanes>([&](auto j) {
      if (j_ + j >= l.columns.end) return;
      Vector& column = values_[j][0];
      int is_replaced = 0;
      const Value pivot = accel_settle(&rule, column[j()], guides[j_ + j], &is_replaced);
      const Value root = __builtin_sqrt(__builtin_fabs(pivot));
      const Value sign = signs[j_ + j] = __builtin_copysign(1.0, pivot);
      column *= 1 / root;
      const Vector signed_column = column * sign;
      unroll<lanes>([&](auto later) {
        if constexpr (later > j) values_[later][0] -= column * signed_column[later()];
      });
      column[j()] = accel_marked(sign * root, is_replaced);
    });
  }

  /// Multiplies by the transposed inverse of the triangle that L has in the tile's columns.
  void solve_right(const Block& l) {
    unroll<lanes>([&](auto j) {
      if (j_ + j >= l.columns.end) return;
      const Real* const factors = l.at(j_, j_ + j);
      divide_column(j, factors[j]);
      unroll<lanes>([&](auto later) {
        if constexpr (later > j) subtract_column(later, j, factors[later]);
      });
    });
  }

  /// The same with the inverse itself.
  void solve_back(const Block& l) {
    unroll<lanes>([&](auto from_last) {
      constexpr int j = lanes - 1 - from_last;
      if (j_ + j >= l.columns.end) return;
      const Real* const factors = l.at(j_, j_ + j);
      unroll<from_last>([&](auto k) { subtract_column(j, lanes - 1 - k, factors[lanes - 1 - k]); });
      divide_column(j, factors[j]);
    });
  }

  void clear_columns_from(Index end) {
    unroll<lanes>([&](auto j) {
      if (j_ + j >= end) unroll<height>([&](auto v) { values_[j][v] = Vector{}; });
    });
  }

 private:
  void subtract_term(const Real* const* rows, Count offset, const Real* factors, Index step) {
    Vector column[height];
    unroll<height>([&](auto v) { column[v] = load(rows[v] + offset); });
    unroll<lanes>([&](auto j) {
      unroll<height>([&](auto v) { values_[j][v] -= column[v] * factors[j * step]; });
    });
  }

  void subtract_column(int from, int source, Real factor) {
    unroll<height>([&](auto v) { values_[from][v] -= values_[source][v] * factor; });
  }

  void divide_column(int j, Real divisor) {
    const Real reciprocal = 1 / divisor;
    unroll<height>([&](auto v) { values_[j][v] *= reciprocal; });
  }

  /// Calls visit(vector, place) for those of the tile's columns that the block stores.
  template <class Visit>
  void for_each_stored(const Block c, const Visit& visit) {
    Count rows[height];
    unroll<height>([&](auto v) { rows[v] = c.row_offset(i_ + v * lanes); });
    unroll<lanes>([&](auto j) {
      if (j_ + j < c.columns.begin || j_ + j >= c.columns.end) return;
      Real* const column = c.at(0, j_ + j);
      unroll<height>([&](auto v) { visit(values_[j][v], column + rows[v]); });
    });
  }

  Index i_;
  Index j_;
  Vector values_[lanes][height]{};
};

/// Covers these rows of the columns from j on, and calls visit(tile) for each tile.
template <class Visit>
void for_each_tile(Range rows, Index j, const Visit& visit) {
  for (Index i = rows.begin; i < rows.end;) {
    const Index left = (rows.end - i) / lanes;
    // A tile of one register is bound by its loads, so none is left over.
    constexpr int least = joins_vectors ? 2 : 1;
    const bool leaves_one = tallest > least && left > tallest && left <= tallest + least;
    const Index height = leaves_one ? tallest - least : left < tallest ? left : tallest;
    unroll<tallest>([&](auto shorter) {
      if (height == tallest - shorter) visit(RegisterTile<tallest - shorter>(i, j));
    });
    i += height * lanes;
  }
}

}  // namespace cholfact::CHOLFACT_VARIANT
