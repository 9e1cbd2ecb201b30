#pragma once

#include "analysis/graph/graph.hpp"

namespace cholfact {

/// The elimination tree of an ordering. Its columns are numbered in a postorder, which leaves the
/// fill as it is.
struct EliminationTree {
  [[nodiscard]] Index n() const { return static_cast<Index>(parent.size()); }

  /// Calls visit(child) for each child of a column, the last first.
  template <class Visit>
  void for_each_child(Index j, const Visit& visit) const {
    for (Index child = j - 1; child >= first[j]; child = first[child] - 1) visit(child);
  }

  /// What each column stands for.
  Array<Index> permutation;
  /// The first row below the diagonal in each column of L, or `none`.
  Array<Index> parent;
  /// The first column of each column's subtree.
  Array<Index> first;
};

/// Takes time nearly linear in the size of the graph: J. W. H. Liu, "The role of elimination trees
/// in sparse factorization", SIAM J. Matrix Anal. Appl. 11 (1990).
EliminationTree elimination_tree(const Graph& graph, std::span<const Index> order,
                                 Workers& workers);

}  // namespace cholfact
