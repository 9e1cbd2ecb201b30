#include "analysis/symbolic/amalgamation.hpp"

#include <algorithm>

#include "analysis/symbolic/stretches.hpp"

namespace cholfact {
namespace {

/// Groups of columns. Parents come after their children, and `first_column` is not yet set.
struct Grouping {
  std::vector<Supernode> groups;
  Array<Index> group_of_column;

  /// Keeps the groups in `kept`, in that order; old group g becomes number[g].
  void renumber(const std::vector<Index>& kept, const std::vector<Index>& number) {
    std::vector<Supernode> renumbered;
    renumbered.reserve(kept.size());
    for (const Index old : kept) {
      Supernode& group = renumbered.emplace_back(groups[old]);
      if (group.parent != none) group.parent = number[group.parent];
    }
    groups = std::move(renumbered);
    for (Index& group : group_of_column) group = number[group];
  }
};

/// Chains of only children whose columns have the same rows, and so store no zeros.
Grouping fundamental_supernodes(const Elimination& elimination) {
  const std::vector<Index>& count = elimination.column_count;
  Array<Index> children(count.size(), 0);
  Grouping result;
  result.groups.reserve(count.size());
  result.group_of_column.reserve(count.size());
  for (Index j = 0; j < std::ssize(count); ++j) {
    const bool continues = children[j] == 1 && count[j - 1] == count[j] + 1;
    if (elimination.parent[j] != none) ++children[elimination.parent[j]];
    if (!continues) result.groups.emplace_back();
    Supernode& group = result.groups.back();
    group = {0, group.width + 1, count[j] - 1, elimination.parent[j]};
    result.group_of_column.push_back(static_cast<Index>(result.groups.size()) - 1);
  }
  for (Supernode& group : result.groups) {
    if (group.parent != none) group.parent = result.group_of_column[group.parent];
  }
  return result;
}

/// What merging has done to a group.
struct Merger {
  /// The work on the zeros that it holds.
  double waste = 0;
  bool has_joined_parent = false;
};

/// Merges children into their parent while the work wasted on zeros stays under the overhead that
/// is saved. The zeros that a child already holds count against it: along a chain, that ends each
/// supernode at the width with the least cost per column. In a crowd they do not, or the tall
/// update matrices of many thin fronts would take several times the factor's memory.
void absorb_children(Index g, std::span<Index> children, std::span<Supernode> groups,
                     std::span<Merger> mergers, const FrontCosts& costs) {
  // The child with the most rows adds the fewest zeros to each of its columns.
  std::sort(children.begin(), children.end(), [&](Index a, Index b) {
    return std::pair(groups[a].below, a) > std::pair(groups[b].below, b);
  });
  // Wide siblings stay apart. They can be factored at the same time, but one that joined the
  // parent would have to wait for the others.
  constexpr Index wide_child = 64;
  const auto is_wide = [&](Index child) { return groups[child].width >= wide_child; };
  const bool keep_wide = std::count_if(children.begin(), children.end(), is_wide) > 1;
  for (const Index child : children) {
    if (keep_wide && is_wide(child)) continue;
    Supernode joined = groups[g];
    joined.width += groups[child].width;
    const double wasted = mergers[child].waste + panel_cost(joined, costs) -
                          panel_cost(groups[g], costs) - panel_cost(groups[child], costs);
    const double forgiven = children.size() >= least_crowd ? mergers[child].waste : 0;
    if (wasted - forgiven > overhead(groups[child], costs)) continue;
    mergers[child].has_joined_parent = true;
    groups[g] = joined;
    mergers[g].waste += wasted;
  }
}

void amalgamate(Grouping& grouping, const FrontCosts& costs, Workers& workers) {
  std::vector<Supernode>& groups = grouping.groups;
  const auto count = static_cast<Index>(groups.size());
  const std::vector<Index> parents = parents_of(groups);
  Forest forest(parents);
  Array<Merger> mergers(count);
  ascend(stretches_of_forest(parents, workers.count()), workers,
         [&](Index g) { absorb_children(g, forest.children(g), groups, mergers, costs); });

  std::vector<Index> kept;
  std::vector<Index> number(count);
  for (Index g = 0; g < count; ++g) {
    if (mergers[g].has_joined_parent) continue;
    number[g] = static_cast<Index>(kept.size());
    kept.push_back(g);
  }
  for (Index g = count - 1; g >= 0; --g) {
    if (mergers[g].has_joined_parent) number[g] = number[groups[g].parent];
  }
  grouping.renumber(kept, number);
}

/// Liu's rule: first comes the child whose subtree needs the most memory beyond the update matrix
/// that it leaves behind.
void postorder_for_least_memory(Grouping& grouping) {
  const std::vector<Supernode>& groups = grouping.groups;
  Forest forest = forest_of(groups);
  std::vector<Count> peak(groups.size());
  const auto released = [&](Index g) { return std::pair(peak[g] - groups[g].update_size(), -g); };
  for (Index g = 0; g < std::ssize(groups); ++g) {
    const auto children = forest.children(g);
    std::sort(children.begin(), children.end(),
              [&](Index a, Index b) { return released(a) > released(b); });
    Count waiting = 0;
    for (const Index child : children) {
      peak[g] = std::max(peak[g], waiting + peak[child]);
      waiting += groups[child].update_size();
    }
    peak[g] = std::max(peak[g], waiting + groups[g].update_size());
  }
  const std::vector<Index> order = forest.postorder();
  grouping.renumber(order, inverse(order));
}

}  // namespace

SupernodePartition find_supernodes(const Elimination& elimination, const FrontCosts& costs,
                                   Workers& workers) {
  Grouping grouping = fundamental_supernodes(elimination);
  amalgamate(grouping, costs, workers);
  postorder_for_least_memory(grouping);

  SupernodePartition result{Permutation(elimination.permutation.size()),
                            std::move(grouping.groups)};
  std::vector<Index> next_column;
  Index columns = 0;
  for (Supernode& supernode : result.supernodes) {
    next_column.push_back(supernode.first_column = columns);
    columns += supernode.width;
  }
  // Within a supernode the columns keep their order, so children still precede their parents.
  for (Index j = 0; j < columns; ++j) {
    result.permutation[next_column[grouping.group_of_column[j]]++] = elimination.permutation[j];
  }
  return result;
}

}  // namespace cholfact
