#pragma once

#include <vector>

#include "factor/blocked_cholesky.hpp"
#include "parts/rank_part.hpp"

namespace cholfact::mpi {

/// Where a share's entries lie in its rank's arena.
///
/// A rank's blocks of a lower triangle form a staircase. It is stored as strips of columns, each a
/// matrix that starts at its own first row. The panel's strips hold whole blocks.
struct ShareLayout {
  struct Strip {
    Range columns;
    Count offset = 0;
  };

  explicit ShareLayout(const Share& share);

  /// Moves the strips to these offsets in the arena.
  void place(Count panel_offset, Count update_offset);

  [[nodiscard]] Index row_count() const { return top.back(); }
  [[nodiscard]] Index column_count() const { return static_cast<Index>(strip_of.size()); }

  /// The first row that is stored for this column.
  [[nodiscard]] Index strip_top(Index j) const { return top[strips[strip_of[j]].columns.begin]; }

  /// The entry in row i of this column is at origin(j) + i.
  [[nodiscard]] Count origin(Index j) const {
    const Strip& strip = strips[strip_of[j]];
    return strip.offset + Count{j - strip.columns.begin} * (row_count() - strip_top(j)) -
           strip_top(j);
  }

  /// The columns must lie in one strip, and the rows from its first on.
  [[nodiscard]] View view(Scalar* arena, Range rows, Range columns) const {
    return {arena + (origin(columns.begin) + rows.begin), rows.size(), columns.size(),
            row_count() - strip_top(columns.begin)};
  }

  [[nodiscard]] Count bytes() const;

  /// For each column, its first row on or below the diagonal. The number of rows follows.
  std::vector<Index> top;
  std::vector<Strip> strips;
  std::vector<Index> strip_of;
  Index panel_strips = 0;
  Count panel_size = 0;
  Count update_size = 0;

  /// They cover the staircase and little above it, one strip after another.
  std::vector<Tile> tiles;
  /// For each strip, its first tile. The number of tiles follows.
  std::vector<Index> first_tile;

  /// For each grid column, the local rows whose indices it has as columns; and the reverse.
  std::vector<std::vector<Index>> rows_by_grid_column;
  std::vector<std::vector<Index>> columns_by_grid_row;
};

}  // namespace cholfact::mpi
