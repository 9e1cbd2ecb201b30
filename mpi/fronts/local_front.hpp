#pragma once

#include "fronts/share_layout.hpp"

namespace cholfact::mpi {

/// A rank's share of a cooperative front, with its numbers.
struct LocalFront final : FrontShare {
  LocalFront(const Share& its_share, const ShareLayout& its_layout, Scalar* its_arena)
      : share(its_share), layout(its_layout), arena(its_arena) {}

  /// The front is factored and solved a block of pivots at a time.
  [[nodiscard]] Index step_count() const override { return share.grid.block_count(share.pivots); }

  [[nodiscard]] Tile pivots_of(Index k) const override {
    const Block own = block(k);
    return {own.rows, own.columns};
  }
  [[nodiscard]] Tile extent() const override {
    return {{0, layout.row_count()}, {0, layout.column_count()}};
  }
  [[nodiscard]] View view(Tile tile) const override {
    return layout.view(arena, tile.rows, tile.columns);
  }

  [[nodiscard]] Range tiles_of(Tile region) const override {
    if (region.columns.size() == 0) return {};
    return {layout.first_tile[layout.strip_of[region.columns.begin]],
            layout.first_tile[layout.strip_of[region.columns.end - 1] + 1]};
  }
  [[nodiscard]] Tile tile(Index number, Tile region) const override {
    return clip(layout.tiles[number], region);
  }

  /// What a tile and the region have in common, without the rows above the diagonal.
  [[nodiscard]] Tile clip(Tile tile, Tile region) const {
    const Range columns = overlap(tile.columns, region.columns);
    if (columns.size() == 0) return {};
    return {overlap(overlap(tile.rows, region.rows), {layout.top[columns.begin], tile.rows.end}),
            columns};
  }

  /// All that is stored of a strip.
  [[nodiscard]] Tile strip(Index s) const {
    const Range columns = layout.strips[s].columns;
    return {{layout.strip_top(columns.begin), layout.row_count()}, columns};
  }

  /// The local row of a local column's diagonal entry, or `none` if another rank has that.
  [[nodiscard]] Index diagonal_row(Index j) const {
    const Index i = layout.top[j];
    return i < layout.row_count() && share.rows[i] == share.columns[j] ? i : none;
  }

  struct Block {
    /// The owner of its diagonal block.
    Place owner;
    Index width = 0;
    /// Its local rows and columns. Where the rank has none, the empty range is at their place.
    Range rows;
    Range columns;

    [[nodiscard]] bool has_diagonal() const { return rows.size() > 0 && columns.size() > 0; }
  };

  [[nodiscard]] Block block(Index number) const {
    const Range pivots = share.grid.block(share.pivots, number);
    return {{share.grid.row_of(pivots.begin), share.grid.column_of(pivots.begin)},
            pivots.size(),
            find_within(share.rows, pivots),
            find_within(share.columns, pivots)};
  }

  /// Calls visit(i, j, value) for the pivots' diagonal entries on this rank, by local row and
  /// column.
  template <class Visit>
  void for_each_on_diagonal(const Visit& visit) const {
    for (Index j = 0; j < share.pivot_columns(); ++j) {
      if (const Index i = diagonal_row(j); i != none) visit(i, j, arena[layout.origin(j) + i]);
    }
  }

  const Share& share;
  const ShareLayout& layout;
  Scalar* arena;
};

}  // namespace cholfact::mpi
