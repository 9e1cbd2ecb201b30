#include "analysis/symbolic/subtrees.hpp"

#include <algorithm>

namespace cholfact {
namespace {

template <class Item>
void append(Array<Item>& to, const Array<Item>& from, Count begin, Count end) {
  to.insert(to.end(), from.begin() + begin, from.begin() + end);
}

}  // namespace

AssemblyTree SubtreeCopier::copy(std::span<const Index> fronts) {
  AssemblyTree own;
  own.row_start = own.entry_start = {0};
  Index n = 0;
  for (const Index f : fronts) {
    const Supernode& front = tree_.fronts[f];
    own.fronts.emplace_back(front).first_column = n;
    append(own.rows, tree_.rows, tree_.row_start[f], tree_.row_start[f + 1]);
    append(own.parent_positions, tree_.parent_positions, tree_.row_start[f],
           tree_.row_start[f + 1]);
    own.row_start.push_back(std::ssize(own.rows));

    for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
      const Count begin = tree_.entry_start[j];
      append(own.entry_positions, tree_.entry_positions, begin, tree_.entry_start[j + 1]);
      append(own.entry_sources, tree_.entry_sources, begin, tree_.entry_start[j + 1]);
      own.entry_start.push_back(std::ssize(own.entry_sources));
      local_row_[j] = n++;
    }
  }
  own.permutation = identity_permutation(n);

  // Going down, a parent has its number before its children ask for it.
  for (Index f = own.front_count() - 1; f >= 0; --f) {
    local_front_[fronts[f]] = f;
    Index& parent = own.fronts[f].parent;
    if (parent != none) parent = local_front_[parent];
  }
  own.forest = forest_of(own.fronts);
  renumber(own);
  return own;
}

/// A front's copied ancestors come before the others in both numberings, so its rows still
/// increase.
void SubtreeCopier::renumber(AssemblyTree& own) {
  boundary_.clear();
  for (const Index root : own.forest.children(none)) {
    boundary_.insert(boundary_.end(), own.rows_of(root).begin(), own.rows_of(root).end());
  }
  std::sort(boundary_.begin(), boundary_.end());
  boundary_.erase(std::unique(boundary_.begin(), boundary_.end()), boundary_.end());
  for (const Index row : boundary_) local_row_[row] = own.n() + own.boundary++;
  for (Index& row : own.rows) row = local_row_[row];
}

}  // namespace cholfact
