#include "symbolic/assembly_tree.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cholfact {
namespace {

/// Sorts the entries of A into the columns of L. `entry_positions` holds their rows for now.
void distribute_entries(const SymmetricMatrix& a, AssemblyTree& tree) {
  const Permutation position = inverse(tree.permutation);
  const auto for_each_entry = [&](const auto& visit) {
    for (Index j = 0; j < a.n; ++j) {
      for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
        const auto [column, row] = std::minmax(position[a.rows[p]], position[j]);
        visit(row, column, p);
      }
    }
  };
  tree.entry_start.assign(Count{a.n} + 1, 0);
  for_each_entry([&](Index /*row*/, Index column, Count /*p*/) { ++tree.entry_start[column + 1]; });
  std::partial_sum(tree.entry_start.begin(), tree.entry_start.end(), tree.entry_start.begin());

  tree.entry_positions.resize(a.rows.size());
  tree.entry_sources.resize(a.rows.size());
  std::vector<Count> next = tree.entry_start;
  for_each_entry([&](Index row, Index column, Count p) {
    tree.entry_positions[next[column]] = row;
    tree.entry_sources[next[column]++] = p;
  });
}

/// A front's rows are those of its entries of A and of its children's update matrices.
void find_rows_and_maps(AssemblyTree& tree) {
  tree.row_start.assign(1, 0);
  for (const Supernode& front : tree.fronts) {
    tree.row_start.push_back(tree.row_start.back() + front.below);
  }
  tree.rows.resize(tree.row_start.back());
  tree.parent_positions.resize(tree.row_start.back());

  std::vector<Index> last_front_of_row(tree.n(), none);
  std::vector<Index> position(tree.n());
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Supernode& front = tree.fronts[f];
    const Index end_column = front.first_column + front.width;
    const Count first_entry = tree.entry_start[front.first_column];
    const auto entries = std::span(tree.entry_positions)
                             .subspan(first_entry, tree.entry_start[end_column] - first_entry);

    const auto rows = std::span(tree.rows).subspan(tree.row_start[f], front.below);
    auto next = rows.begin();
    const auto collect = [&](std::span<const Index> candidates) {
      for (const Index row : candidates) {
        if (row >= end_column && std::exchange(last_front_of_row[row], f) != f) *next++ = row;
      }
    };
    for (const Index child : tree.forest.children(f)) collect(tree.rows_of(child));
    collect(entries);
    std::sort(rows.begin(), rows.end());

    std::iota(position.begin() + front.first_column, position.begin() + end_column, 0);
    for (Index i = 0; i < front.below; ++i) position[rows[i]] = front.width + i;
    for (Index& entry : entries) entry = position[entry];
    for (const Index child : tree.forest.children(f)) {
      for (Count p = tree.row_start[child]; p < tree.row_start[child + 1]; ++p) {
        tree.parent_positions[p] = position[tree.rows[p]];
      }
    }
  }
}

}  // namespace

AssemblyTree build_assembly_tree(const SymmetricMatrix& a, SupernodePartition partition) {
  AssemblyTree tree;
  tree.permutation = std::move(partition.permutation);
  tree.fronts = std::move(partition.supernodes);
  tree.forest = forest_of(tree.fronts);
  distribute_entries(a, tree);
  find_rows_and_maps(tree);
  return tree;
}

std::pair<Index, Index> AssemblyTree::locate_value(Count source) const {
  const Count entry =
      std::find(entry_sources.begin(), entry_sources.end(), source) - entry_sources.begin();
  const Count column =
      std::upper_bound(entry_start.begin(), entry_start.end(), entry) - entry_start.begin() - 1;
  Index f = 0;
  while (fronts[f].first_column + fronts[f].width <= column) ++f;
  const Index row = row_at(f, entry_positions[entry]);
  const auto [low, high] = std::minmax(permutation[row], permutation[column]);
  return {high, low};
}

Count AssemblyTree::bytes() const {
  return forest.bytes() + bytes_of(permutation, fronts, row_start, rows, parent_positions,
                                   entry_start, entry_positions, entry_sources);
}

}  // namespace cholfact
