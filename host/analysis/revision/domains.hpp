#pragma once

#include <cstdint>

#include "analysis/symbolic/assembly_tree.hpp"

namespace cholfact {

/// For each row of a pattern and of an earlier one, whether it has come or gone, or has other
/// entries.
using ChangedRows = std::span<const std::uint8_t>;

/// The rows of A that a front eliminates.
inline std::span<const Index> pivots_of(const AssemblyTree& tree, Index f) {
  return std::span(tree.permutation).subspan(tree.fronts[f].first_column, tree.fronts[f].width);
}

/// An earlier tree, cut into *domains*, which are small subtrees, and the top. A domain or a front
/// of the top is *open* if it has a changed row in or under it, and is then made anew. The other
/// fronts are *kept*. One past the last front stands for an open root above all others.
class Domains {
 public:
  /// The tree must outlive this object.
  Domains(const AssemblyTree& earlier, ChangedRows is_changed, Workers& workers);

  [[nodiscard]] const AssemblyTree& tree() const { return tree_; }
  [[nodiscard]] Index root() const { return tree_.front_count(); }
  [[nodiscard]] Index parent_of(Index f) const {
    return tree_.fronts[f].parent == none ? root() : tree_.fronts[f].parent;
  }
  [[nodiscard]] std::span<const Index> children_of(Index f) const {
    return tree_.forest.children(f == root() ? none : f);
  }
  [[nodiscard]] Range subtree(Index f) const { return {first_[f], f + 1}; }

  /// The root of the front's domain, or else the front itself.
  [[nodiscard]] Index home_of(Index f) const { return home_[f]; }
  [[nodiscard]] bool is_open(Index f) const { return is_open_[home_[f]] != 0; }
  [[nodiscard]] bool is_open_top(Index f) const { return is_open(f) && !is_in_domain_[f]; }

 private:
  const AssemblyTree& tree_;
  std::vector<Index> first_;
  std::vector<Index> home_;
  std::vector<bool> is_in_domain_;
  std::vector<std::uint8_t> is_open_;
};

}  // namespace cholfact
