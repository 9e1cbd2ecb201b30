#include "parts/spread_front.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace cholfact::mpi {
namespace {

std::vector<int> occupied(const std::vector<std::vector<Index>>& lines) {
  std::vector<int> result;
  for (int line = 0; line < std::ssize(lines); ++line) {
    if (!lines[line].empty()) result.push_back(line);
  }
  return result;
}

/// Returns the index's place in the list.
Index append(std::vector<Index>& list, Index index) {
  list.push_back(index);
  return static_cast<Index>(list.size() - 1);
}

template <class Function>
std::vector<Index> map_each(std::span<const Index> items, const Function& function) {
  std::vector<Index> result(items.size());
  std::transform(items.begin(), items.end(), result.begin(), function);
  return result;
}

/// Finds rows and columns of an update matrix in a front that has row i at position_of(i).
template <class Position>
Selection select(const SpreadFront& front, std::span<const Index> rows,
                 std::span<const Index> columns, const Position& position_of) {
  return {map_each(rows, [&](Index i) { return front.local_rows[position_of(i)]; }),
          map_each(columns, [&](Index j) { return front.local_columns[position_of(j)]; })};
}

}  // namespace

SpreadFront::SpreadFront(const TopFront& front, Index block_size)
    : grid(front.ranks, block_size),
      first_below(front.local == none ? front.pivots.size() : 0),
      in_grid_row(grid.rows()),
      in_grid_column(grid.columns()) {
  for (Index j = 0; j < first_below; ++j) indices.push_back(front.pivots.begin + j);
  indices.insert(indices.end(), front.rows.begin(), front.rows.end());
  for (const Index index : indices) {
    local_rows.push_back(append(in_grid_row[grid.row_of(index)], index));
    local_columns.push_back(append(in_grid_column[grid.column_of(index)], index));
  }
  grid_rows = occupied(in_grid_row);
  grid_columns = occupied(in_grid_column);
}

std::vector<Index> SpreadFront::positions_of(std::span<const Index> rows) const {
  Index position = 0;
  return map_each(rows, [&](Index row) {
    while (indices[position] < row) ++position;
    return position;
  });
}

std::vector<RoutedPiece> cut_update(const SpreadFront& child, std::span<const Index> positions,
                                    const SpreadFront& parent) {
  // The update matrix's rows and columns, by their owners in the child's grid and the parent's.
  std::map<std::pair<int, int>, std::vector<Index>> row_groups;
  std::map<std::pair<int, int>, std::vector<Index>> column_groups;
  for (Index i = 0; i < std::ssize(positions); ++i) {
    const Index index = child.indices[child.first_below + i];
    row_groups[{child.grid.row_of(index), parent.grid.row_of(index)}].push_back(i);
    column_groups[{child.grid.column_of(index), parent.grid.column_of(index)}].push_back(i);
  }

  std::vector<RoutedPiece> routed_pieces;
  for (const auto& [row_owners, rows] : row_groups) {
    for (const auto& [column_owners, columns] : column_groups) {
      if (rows.back() < columns.front()) continue;
      const std::span some_rows(std::lower_bound(rows.begin(), rows.end(), columns.front()),
                                rows.end());
      const std::span some_columns(columns.begin(),
                                   std::upper_bound(columns.begin(), columns.end(), rows.back()));
      Piece piece;
      piece.heights = map_each(some_columns, [&](Index j) {
        return static_cast<Index>(some_rows.end() -
                                  std::lower_bound(some_rows.begin(), some_rows.end(), j));
      });
      piece.size = std::accumulate(piece.heights.begin(), piece.heights.end(), Count{0});
      piece.from =
          select(child, some_rows, some_columns, [&](Index i) { return child.first_below + i; });
      piece.to = select(parent, some_rows, some_columns, [&](Index i) { return positions[i]; });
      routed_pieces.push_back({child.grid.rank_at({row_owners.first, column_owners.first}),
                               parent.grid.rank_at({row_owners.second, column_owners.second}),
                               std::move(piece)});
    }
  }
  return routed_pieces;
}

}  // namespace cholfact::mpi
