#pragma once

#include <vector>

#include "parts/rank_part.hpp"
#include "parts/top_tree.hpp"

namespace cholfact::mpi {

/// How a front lies on its grid. An individual front is its update matrix alone, on a grid of one.
struct SpreadFront {
  SpreadFront(const TopFront& front, Index block_size);

  /// The extend-add map of a child.
  [[nodiscard]] std::vector<Index> positions_of(std::span<const Index> rows) const;

  Grid grid;
  /// For each position, the global index, and the local row and column on the ranks that own them.
  std::vector<Index> indices;
  std::vector<Index> local_rows;
  std::vector<Index> local_columns;
  /// The position at which the update matrix starts.
  Index first_below = 0;
  /// The global indices in each of the grid's rows and columns.
  std::vector<std::vector<Index>> in_grid_row;
  std::vector<std::vector<Index>> in_grid_column;
  /// Those that have any.
  std::vector<int> grid_rows;
  std::vector<int> grid_columns;
};

struct RoutedPiece {
  int from = 0;
  int to = 0;
  /// Its `peer` and `child` are not set.
  Piece piece;
};

/// Cuts a child's update matrix into the pieces that go from each rank to each. `positions` is its
/// extend-add map.
std::vector<RoutedPiece> cut_update(const SpreadFront& child, std::span<const Index> positions,
                                    const SpreadFront& parent);

}  // namespace cholfact::mpi
