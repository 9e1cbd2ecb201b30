#include "fronts/share_layout.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

/// Tiles are about this long on both sides. Larger ones let BLAS reuse more of what it packs, but
/// store more above the diagonal, give threads fewer tasks, and leave messages waiting longer.
constexpr Index tile_size = 512;

/// The width of the narrowest tiles, which straddle the diagonal.
constexpr Index stair_width = 64;

void cut_into_strips(const Share& share, ShareLayout& layout) {
  const auto count = static_cast<Index>(share.columns.size());
  const auto block_of = [&](Index j) { return share.columns[j] / share.grid.block_size(); };
  for (Index begin = 0; begin < count;) {
    const bool in_panel = begin < share.pivot_columns();
    const Index limit = in_panel ? share.pivot_columns() : count;
    Index end = begin + std::min(tile_size, limit - begin);
    while (in_panel && end < limit && block_of(end) == block_of(end - 1)) ++end;

    Count& size = in_panel ? layout.panel_size : layout.update_size;
    layout.strip_of.resize(end, static_cast<Index>(layout.strips.size()));
    layout.strips.push_back({{begin, end}, size});
    layout.panel_strips += in_panel ? 1 : 0;
    size += Count{end - begin} * (layout.row_count() - layout.top[begin]);
    begin = end;
  }
}

/// The triangle at the strip's head is halved again and again, which leaves most of it in wide
/// tiles: with stairs counted from 1, a tile lies under the last s & -s stairs up to stair s.
void add_tiles(Range strip, ShareLayout& layout) {
  const auto edge = [&](Index stair) {
    return strip.begin + std::min(stair * stair_width, strip.size());
  };
  const auto add = [&](Range rows, Range columns) {
    for (Index piece = 0; piece < rows.piece_count(tile_size); ++piece) {
      layout.tiles.push_back({rows.piece(piece, tile_size), columns});
    }
  };
  const std::vector<Index>& top = layout.top;
  for (Index s = 1; s <= strip.piece_count(stair_width); ++s) {
    add({top[edge(s - 1)], top[edge(s)]}, {edge(s - 1), edge(s)});
    add({top[edge(s)], top[edge(s + (s & -s))]}, {edge(s - (s & -s)), edge(s)});
  }
  add({top[strip.end], layout.row_count()}, strip);
}

}  // namespace

ShareLayout::ShareLayout(const Share& share)
    : rows_by_grid_column(share.grid.columns()), columns_by_grid_row(share.grid.rows()) {
  const auto rows = static_cast<Index>(share.rows.size());
  for (Index i = 0; i < rows; ++i) {
    rows_by_grid_column[share.grid.column_of(share.rows[i])].push_back(i);
  }
  Index first_row = 0;
  for (Index j = 0; j < std::ssize(share.columns); ++j) {
    columns_by_grid_row[share.grid.row_of(share.columns[j])].push_back(j);
    while (first_row < rows && share.rows[first_row] < share.columns[j]) ++first_row;
    top.push_back(first_row);
  }
  top.push_back(rows);

  cut_into_strips(share, *this);
  first_tile.push_back(0);
  for (const Strip& strip : strips) {
    add_tiles(strip.columns, *this);
    first_tile.push_back(static_cast<Index>(tiles.size()));
  }
}

void ShareLayout::place(Count panel_offset, Count update_offset) {
  for (Index s = 0; s < std::ssize(strips); ++s) {
    strips[s].offset += s < panel_strips ? panel_offset : update_offset;
  }
}

Count ShareLayout::bytes() const {
  return bytes_of(top, strips, strip_of, tiles, first_tile, rows_by_grid_column,
                  columns_by_grid_row) +
         (Count{row_count()} + column_count()) * Count{sizeof(Index)};
}

}  // namespace cholfact::mpi
