#pragma once

#include <vector>

#include "factor/front_layout.hpp"
#include "parts/rank_part.hpp"

namespace cholfact::mpi {

/// Where a share's entries lie in its rank's arena, which is the same on the host and on a GPU.
///
/// A rank's blocks of a lower triangle form a staircase. It is stored as strips of columns, each an
/// ordinary matrix of whole slivers. Each block of pivots is one strip. What a strip holds above
/// the diagonal or under the last row means nothing.
struct ShareLayout {
  struct Strip {
    Range columns;
    /// The first row that it stores.
    Index top = 0;
    Index stride = 0;
    Count offset = 0;
  };

  explicit ShareLayout(const Share& share);

  /// Moves the strips to these offsets in the arena.
  void place(Count panels, Count update);

  [[nodiscard]] Index row_count() const { return top.back(); }
  [[nodiscard]] Index column_count() const { return static_cast<Index>(strip_of.size()); }
  [[nodiscard]] const Strip& strip_at(Index j) const { return strips[strip_of[j]]; }

  /// The entry in row i of this column is at origin(j) + i.
  [[nodiscard]] Count origin(Index j) const {
    const Strip& strip = strip_at(j);
    return strip.offset + Count{j - strip.columns.begin} * strip.stride - strip.top;
  }

  /// The columns must lie in one strip, and the rows from its first on.
  template <class Real>
  [[nodiscard]] BasicView<Real> view(Real* arena, Range rows, Range columns) const {
    return {arena + (origin(columns.begin) + rows.begin), rows.size(), columns.size(),
            strip_at(columns.begin).stride};
  }

  /// Those on and below the diagonal.
  [[nodiscard]] Count entries_in(Range columns) const {
    return entries_before[columns.end] - entries_before[columns.begin];
  }

  [[nodiscard]] Count bytes() const;

  /// For each column, its first row on or below the diagonal. The number of rows follows.
  std::vector<Index> top;
  /// For each local column and for their end: the entries from `top` on, in the columns before it.
  std::vector<Count> entries_before{0};
  /// For each pivot column, the row of its diagonal entry, or `none` if another rank has that.
  std::vector<Index> diagonal_rows;

  std::vector<Strip> strips;
  std::vector<Index> strip_of;
  Index panel_strips = 0;
  Count panel_offset = 0;
  Count panel_size = 0;
  Count update_offset = 0;
  Count update_size = 0;

  /// In the operand of an update, column j has the row j + skew. A front may start within a block,
  /// and this makes the blocks after that one start with a sliver.
  Index skew = 0;

  /// For the rank's grid column, the local rows whose indices it has as columns.
  std::vector<Index> rows_that_are_columns;
  /// For each grid row, the local columns whose indices it has as rows.
  std::vector<std::vector<Index>> columns_by_grid_row;
};

/// The first row of the sliver that has row i.
constexpr Index sliver_top(Index i) {
  return i / sliver * sliver;
}

/// With an odd number of cache lines in a column, a block's columns spread over the cache's sets.
constexpr Index stride_for(Index rows) {
  const Index stride = round_up(std::max(rows, 1), sliver);
  return stride > block_side ? stride | sliver : stride;
}

}  // namespace cholfact::mpi
