#include "parts/spread_front.hpp"

#include <map>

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

}  // namespace

SpreadFront::SpreadFront(const AssemblyTree& tree, Index f, const Grid& on)
    : grid(on),
      first_below(on.ranks().size() > 1 ? tree.fronts[f].width : 0),
      in_grid_row(on.rows()),
      in_grid_column(on.columns()) {
  for (Index j = 0; j < first_below; ++j) indices.push_back(tree.fronts[f].first_column + j);
  indices.insert(indices.end(), tree.rows_of(f).begin(), tree.rows_of(f).end());
  for (const Index index : indices) {
    local_rows.push_back(append(in_grid_row[grid.row_of(index)], index));
    local_columns.push_back(append(in_grid_column[grid.column_of(index)], index));
  }
  grid_rows = occupied(in_grid_row);
  grid_columns = occupied(in_grid_column);
}

std::vector<Shipment> cut_update(const SpreadFront& child, std::span<const Index> positions,
                                 const SpreadFront& parent) {
  // The update matrix's rows and columns, by their owners in the child's grid and the parent's.
  std::map<std::pair<int, int>, std::vector<Index>> row_groups;
  std::map<std::pair<int, int>, std::vector<Index>> column_groups;
  for (Index i = 0; i < std::ssize(positions); ++i) {
    const Index index = child.indices[child.first_below + i];
    row_groups[{child.grid.row_of(index), parent.grid.row_of(index)}].push_back(i);
    column_groups[{child.grid.column_of(index), parent.grid.column_of(index)}].push_back(i);
  }

  std::vector<Shipment> shipments;
  for (const auto& [row_owners, rows] : row_groups) {
    for (const auto& [column_owners, columns] : column_groups) {
      if (rows.back() < columns.front()) continue;
      Piece piece;
      const auto top = std::lower_bound(rows.begin(), rows.end(), columns.front());
      for (const Index i : std::span(top, rows.end())) {
        piece.from_rows.push_back(child.local_rows[child.first_below + i]);
        piece.to_rows.push_back(parent.local_rows[positions[i]]);
      }
      auto first = top;
      for (const Index j : columns) {
        if (j > rows.back()) break;
        while (*first < j) ++first;
        piece.columns.push_back({.from = child.local_columns[child.first_below + j],
                                 .to = parent.local_columns[positions[j]],
                                 .first_row = static_cast<Index>(first - top),
                                 .offset = piece.size});
        piece.size += rows.end() - first;
      }
      shipments.push_back({child.grid.rank_at({row_owners.first, column_owners.first}),
                           parent.grid.rank_at({row_owners.second, column_owners.second}),
                           std::move(piece)});
    }
  }
  return shipments;
}

}  // namespace cholfact::mpi
