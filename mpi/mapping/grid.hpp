#pragma once

#include "support/view.hpp"

namespace cholfact::mpi {

/// A rank's row and column in a grid.
struct Place {
  int row = 0;
  int column = 0;
};

/// Consecutive ranks as a 2D grid, over which the blocks of L's rows and columns are dealt in turn.
///
/// A block's owner follows from its number in the whole matrix, not in a front. And a grid is two
/// grids of half as many ranks, side by side or one above the other. So when a front passes its
/// update matrix to a parent on twice the ranks, each rank keeps half of its blocks and swaps the
/// rest with one partner; to a parent on the same ranks, nothing moves.
///
/// A count without a squarish grid, such as a large prime, leaves its last few ranks out.
class Grid {
 public:
  Grid() = default;
  Grid(Range ranks, Index block_size);

  [[nodiscard]] Range ranks() const { return ranks_; }
  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] Index block_size() const { return block_size_; }

  /// The grid row that owns this row of L, and the grid column that owns this column.
  [[nodiscard]] int row_of(Index index) const { return index / block_size_ % rows_; }
  [[nodiscard]] int column_of(Index index) const { return index / block_size_ % columns_; }

  [[nodiscard]] int rank_at(Place place) const;
  [[nodiscard]] int owner(Index row, Index column) const {
    return rank_at({row_of(row), column_of(column)});
  }

  /// The blocks that these indices reach into, and their part of one of those blocks.
  [[nodiscard]] Index block_count(Range indices) const {
    return (indices.end - 1) / block_size_ - indices.begin / block_size_ + 1;
  }
  [[nodiscard]] Range block(Range indices, Index number) const;

 private:
  void shape_for(int count);

  Range ranks_;
  Index block_size_ = 1;
  /// The grid of an odd number of ranks, from which this one grew by doubling.
  int seed_rows_ = 1;
  int seed_columns_ = 1;
  int rows_ = 1;
  int columns_ = 1;
};

}  // namespace cholfact::mpi
