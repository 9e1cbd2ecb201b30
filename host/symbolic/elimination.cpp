#include "symbolic/elimination.hpp"

#include <limits>
#include <utility>

#include "symbolic/forest.hpp"

namespace cholfact {
namespace {

/// Liu's algorithm: row i adopts the root of every tree that holds one of its earlier neighbours.
std::vector<Index> elimination_tree(const Graph& graph, const Permutation& permutation) {
  const Permutation position = inverse(permutation);
  std::vector<Index> parent(graph.n, none);
  std::vector<Index> shortcut(graph.n, none);
  for (Index i = 0; i < graph.n; ++i) {
    for (const Index neighbour : graph.neighbours(permutation[i])) {
      for (Index j = position[neighbour]; j != none && j < i;) {
        const Index above = std::exchange(shortcut[j], i);
        if (above == none) parent[j] = i;
        j = above;
      }
    }
  }
  return parent;
}

/// After Gilbert, Ng and Peyton. Row i of L is a subtree of the elimination tree: the union of the
/// paths from i's earlier neighbours up to i. Give +1 to the start of each path, -1 to where it
/// meets the previous one in postorder, and -1 to the parent of i. The weights under a column then
/// sum to the number of row subtrees that hold it, which is its count.
std::vector<Index> column_counts(const Graph& graph, const Permutation& permutation,
                                 const std::vector<Index>& parent) {
  const Permutation position = inverse(permutation);
  std::vector<Count> weight(graph.n);
  std::vector<Index> previous_start(graph.n, none);
  // Finished columns link towards their lowest unfinished ancestor.
  std::vector<Index> link = identity_permutation(graph.n);
  const auto start_path = [&](Index row, Index column) {
    ++weight[column];
    Index meeting = std::exchange(previous_start[row], column);
    if (meeting == none) return;
    while (link[meeting] != meeting) meeting = link[meeting] = link[link[meeting]];
    --weight[meeting];
  };

  std::vector<Index> count(graph.n);
  for (Index j = 0; j < graph.n; ++j) {
    start_path(j, j);
    for (const Index neighbour : graph.neighbours(permutation[j])) {
      if (position[neighbour] > j) start_path(position[neighbour], j);
    }
    count[j] = static_cast<Index>(weight[j]);
    if (parent[j] != none) {
      weight[parent[j]] += weight[j] - 1;
      link[j] = parent[j];
    }
  }
  return count;
}

}  // namespace

Elimination eliminate(const Graph& graph, const Permutation& permutation) {
  const std::vector<Index> parent = elimination_tree(graph, permutation);
  const Permutation order = Forest(parent).postorder();
  const Permutation position = inverse(order);

  Elimination result;
  result.permutation.reserve(graph.n);
  result.parent.reserve(graph.n);
  for (const Index column : order) {
    result.permutation.push_back(permutation[column]);
    result.parent.push_back(parent[column] == none ? none : position[parent[column]]);
  }
  result.column_count = column_counts(graph, result.permutation, result.parent);
  for (const Count count : result.column_count) {
    result.nnz_l += count;
    if (__builtin_add_overflow(result.flops, count * count, &result.flops)) {
      result.flops = std::numeric_limits<Count>::max();
    }
  }
  return result;
}

}  // namespace cholfact
