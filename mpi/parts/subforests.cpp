#include "parts/subforests.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

template <class Item>
void append(std::vector<Item>& to, const std::vector<Item>& from, Count begin, Count end) {
  to.insert(to.end(), from.begin() + begin, from.begin() + end);
}

/// The rows and the parent keep their global numbers for now.
void copy_front(const AssemblyTree& tree, Index f, Subforest& subforest) {
  AssemblyTree& own = subforest.tree;
  const Supernode& front = tree.fronts[f];
  own.fronts.emplace_back(front).first_column = static_cast<Index>(subforest.rows_of_a.size());
  append(own.rows, tree.rows, tree.row_start[f], tree.row_start[f + 1]);
  append(own.parent_positions, tree.parent_positions, tree.row_start[f], tree.row_start[f + 1]);
  own.row_start.push_back(std::ssize(own.rows));

  for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
    subforest.global_columns.push_back(j);
    subforest.rows_of_a.push_back(tree.permutation[j]);
    append(own.entry_positions, tree.entry_positions, tree.entry_start[j], tree.entry_start[j + 1]);
    append(own.entry_sources, tree.entry_sources, tree.entry_start[j], tree.entry_start[j + 1]);
    own.entry_start.push_back(std::ssize(own.entry_sources));
  }
}

/// A front's own ancestors come before its cooperative ones in both numberings, so its rows still
/// increase. `local_row` is scratch for every global row.
void renumber(Subforest& subforest, std::span<const Index> local_front,
              std::vector<Index>& local_row) {
  AssemblyTree& own = subforest.tree;
  std::vector<Index> boundary;
  for (Index f = 0; f < own.front_count(); ++f) {
    Index& parent = own.fronts[f].parent;
    if (parent != none) parent = local_front[parent];
    if (parent == none)
      boundary.insert(boundary.end(), own.rows_of(f).begin(), own.rows_of(f).end());
  }
  std::sort(boundary.begin(), boundary.end());
  boundary.erase(std::unique(boundary.begin(), boundary.end()), boundary.end());

  Index next = 0;
  for (const Index row : subforest.global_columns) local_row[row] = next++;
  own.permutation = identity_permutation(next);
  for (const Index row : boundary) local_row[row] = next++;
  own.boundary = next - own.n();
  for (Index& row : own.rows) row = local_row[row];
  own.forest = forest_of(own.fronts);
}

}  // namespace

std::vector<Index> extract_subforests(const AssemblyTree& tree, std::span<const Range> ranks_of,
                                      std::span<RankPart> parts) {
  for (RankPart& part : parts)
    part.subforest.tree.row_start = part.subforest.tree.entry_start = {0};
  std::vector<Index> local_front(tree.front_count(), none);
  for (Index f = 0; f < tree.front_count(); ++f) {
    if (ranks_of[f].size() > 1) continue;
    Subforest& subforest = parts[ranks_of[f].begin].subforest;
    local_front[f] = subforest.tree.front_count();
    copy_front(tree, f, subforest);
  }
  std::vector<Index> local_row(tree.n());
  for (RankPart& part : parts) renumber(part.subforest, local_front, local_row);
  return local_front;
}

}  // namespace cholfact::mpi
