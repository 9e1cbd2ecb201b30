#pragma once

#include "cpu/kernels.hpp"
#include "cpu/simd/register_tile.hpp"

// The kernels on blocks, whose contracts are in kernels.hpp.
namespace cholfact::CHOLFACT_VARIANT {

/// The rows of l that a tile's columns from j on match, times its signs. Every sign is applied once
/// here, and not in the products.
class SignedRows {
 public:
  /// They stand in for l in those rows, and in its first columns.
  Block of(const Block& l, Index j, Index columns) {
    if (l.signs == nullptr) return l;
    const Block copy{storage_, l.rows, l.columns, 0};
    for (Index k = 0; k < columns; ++k) store(copy.at(j, k), load(l.at(j, k)) * l.signs[k]);
    return copy;
  }

 private:
  alignas(64) Real storage_[block_side * sliver];
};

// A sliver of l stays in the first level of cache while `a` passes by from the second. The tiles of
// that pass share out the prefetching: first of l's next sliver, then of one of the next `a`.
[[gnu::flatten]] inline void subtract_outer(const Block& a, const Block& l, const Block& c,
                                            Shape shape, dense::Output output, const Real* next_a) {
  const Index terms = l.columns.end;
  SignedRows signed_rows;  // NOLINT(*-member-init): it is written before it is read
  for (Index j = 0; j < c.columns.end; j += lanes) {
    const Block factors = signed_rows.of(l, j, terms);
    Index fetched = 0;
    for_each_tile({shape == Shape::lower ? j : 0, c.rows}, j, [&](auto tile) {
      const Real* const ahead = fetched < lanes * terms
                                    ? l.data + l.sliver_step + j * terms + fetched
                                    : next_a + (j - lanes) * terms + fetched;
      fetched += prefetch_pace * terms;
      tile.prefetch(c);
      tile.subtract_outer(a, factors, terms, ahead);
      if (output == dense::Output::keep) tile.add(c);
      tile.store_in(c);
    });
  }
}

/// One step of x = x L^-T, for these rows of the columns from j on.
inline void solve_columns(const Block& l, const Block& x, Range rows, Index j) {
  SignedRows signed_rows;  // NOLINT(*-member-init): it is written before it is read
  const Block factors = signed_rows.of(l, j, std::min(j + lanes, l.columns.end));
  for_each_tile(rows, j, [&](auto tile) {
    tile.subtract_outer(x, factors, std::min(j, l.columns.end), l.at(j + sliver, 0));
    tile.add(x);
    tile.solve_right(factors);
    tile.store_in(x);
  });
}

[[gnu::flatten]] inline void cholesky(const Block& l) {
  for (Index j = 0; j < l.columns.end; j += lanes) {
    RegisterTile<1> diagonal(j, j);
    diagonal.subtract_outer(l, l, j, l.data);
    diagonal.add(l);
    diagonal.cholesky(l);
    diagonal.store_in(l);
    solve_columns(l, l, {j + lanes, l.rows}, j);
  }
}

template <class Value>
[[gnu::flatten]] void factor_signed(const BasicBlock<Value>& l, const accel_pivot_rule& rule,
                                    const Value* guides) {
  Value signs[block_side];
  SignedRows signed_rows;  // NOLINT(*-member-init): it is written before it is read
  BasicBlock<Value> with_signs = l;
  for (Index j = 0; j < l.columns.end; j += lanes) {
    RegisterTile<1> diagonal(j, j);
    diagonal.subtract_outer(l, signed_rows.of(with_signs, j, j), j, l.data);
    diagonal.add(l);
    diagonal.factor_signed(l, rule, guides, signs);
    diagonal.store_in(l);
    for (Index k = j; k < j + lanes && k < l.columns.end; ++k) {
      if (signs[k] < 0) with_signs.signs = signs;
    }
    solve_columns(with_signs, l, {j + lanes, l.rows}, j);
  }
}

[[gnu::flatten]] inline void solve_right(const Block& l, const Block& x) {
  for (Index j = 0; j < x.columns.end; j += lanes) solve_columns(l, x, {0, x.rows}, j);
}

inline Index last_tile_column(const Block& l) {
  return (l.columns.end - 1) / lanes * lanes;
}

[[gnu::flatten]] inline void subtract_product(const Block& a, const Block& l, const Block& c) {
  for (Index j = last_tile_column(l); j >= 0; j -= lanes) {
    for_each_tile({0, c.rows}, j, [&](auto tile) {
      tile.subtract_product(a, l, 0);
      tile.add(c);
      tile.store_in(c);
    });
  }
}

[[gnu::flatten]] inline void solve_back(const Block& l, const Block& x) {
  for (Index j = last_tile_column(l); j >= 0; j -= lanes) {
    for_each_tile({0, x.rows}, j, [&](auto tile) {
      tile.subtract_product(x, l, j + lanes);
      tile.clear_columns_from(l.columns.end);
      tile.add(x);
      tile.solve_back(l);
      tile.store_in(x);
    });
  }
}

// The map increases, so the child's rows that fall in one vector of the parent are consecutive.
[[gnu::flatten]] inline void extend_add(const UpdateMatrix& update, const Contribution& child,
                                        const Block& parent) {
  struct Run {
    Index first_row;
    Index offset;
    unsigned mask;
  };
  Run runs[block_side / lanes + 1];
  Run* end = runs;
  for (Index i = child.rows.begin; i < child.rows.end; ++end) {
    const Index top = (child.positions[i] - child.top) / lanes * lanes;
    *end = {i, static_cast<Index>(parent.row_offset(top)), 0};
    for (; i < child.rows.end && child.positions[i] < child.top + top + lanes; ++i) {
      end->mask |= 1U << (child.positions[i] - child.top - top);
    }
  }
  end->first_row = child.rows.end;

  const Run* first = runs;
  for (Index j = child.columns.begin; j < child.columns.end; ++j) {
    const Real* const from = update.column(j);
    const Real* const ahead = update.column(j + 4);
    Real* const to = parent.at(0, child.positions[j] - child.left);
    const Run* run = first;
    if (j > first->first_row) {
      // The column starts on the diagonal, which may be within a run.
      while (j >= first[1].first_row) run = ++first;
      const unsigned from_diagonal = ~0U << (static_cast<unsigned>(child.positions[j]) % lanes);
      add_spread(from + j, run->mask & from_diagonal, to + run->offset);
      ++run;
    }
    for (; run != end; ++run) {
      prefetch_near(ahead + run->first_row);
      add_spread(from + run->first_row, run->mask, to + run->offset);
    }
  }
}

}  // namespace cholfact::CHOLFACT_VARIANT
