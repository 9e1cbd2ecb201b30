#include "cpu/tree_split.hpp"

#include <algorithm>

namespace cholfact {

TreeSplit::TreeSplit(const AssemblyTree& tree, std::span<const double> subtree_cost, double limit) {
  // In postorder, a subtree starts where the last one, or the last front of the top, ended.
  Index first = 0;
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Index parent = tree.fronts[f].parent;
    if (subtree_cost[f] > limit) {
      top.push_back(f);
    } else if (parent == none || subtree_cost[parent] > limit) {
      if (subtree_cost[f] > 0) subtrees.push_back({first, f + 1});
    } else {
      continue;
    }
    first = f + 1;
  }
  std::sort(subtrees.begin(), subtrees.end(), [&](Range a, Range b) {
    return std::pair(-subtree_cost[a.end - 1], a.end) < std::pair(-subtree_cost[b.end - 1], b.end);
  });

  const double least_batch = limit / 64;
  double cost = least_batch;
  for (Index s = 0; s < std::ssize(subtrees); ++s) {
    if (cost >= least_batch) {
      batches.push_back({s, s});
      cost = 0;
    }
    cost += subtree_cost[subtrees[s].end - 1];
    ++batches.back().end;
  }
}

std::vector<Range> sort_into_waves(std::span<Index> fronts, std::span<const Index> depth) {
  std::sort(fronts.begin(), fronts.end(),
            [&](Index a, Index b) { return std::pair(-depth[a], a) < std::pair(-depth[b], b); });
  std::vector<Range> waves;
  for (Index i = 0; i < std::ssize(fronts); ++i) {
    if (i == 0 || depth[fronts[i]] != depth[fronts[i - 1]]) waves.push_back({i, i});
    ++waves.back().end;
  }
  return waves;
}

}  // namespace cholfact
