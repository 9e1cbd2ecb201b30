#pragma once

#include "analysis/symbolic/assembly_tree.hpp"

namespace cholfact {

/// Copies subtrees of a tree into trees of their own.
class SubtreeCopier {
 public:
  /// The tree must outlive this object.
  explicit SubtreeCopier(const AssemblyTree& tree)
      : tree_(tree), local_front_(tree.front_count(), none), local_row_(tree.n() + tree.boundary) {}

  /// The fronts increase, make up whole subtrees, and have not been copied before. In the result
  /// the permutation is the identity, the boundary is the rows of their ancestors, and the entries
  /// keep their sources.
  [[nodiscard]] AssemblyTree copy(std::span<const Index> fronts);

  /// The rows that became the boundary of the latest copy.
  [[nodiscard]] const std::vector<Index>& boundary() const { return boundary_; }

 private:
  void renumber(AssemblyTree& own);

  const AssemblyTree& tree_;
  /// For each front, its number in its copy, or `none`.
  std::vector<Index> local_front_;
  std::vector<Index> local_row_;
  std::vector<Index> boundary_;
};

}  // namespace cholfact
