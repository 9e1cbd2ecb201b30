#pragma once

#include "analysis/revision/homes.hpp"

namespace cholfact {

/// The rows whose homes are open, as a problem of their own. Each subtree that is kept has one more
/// row there, its *stub*, whose elimination joins the rows of the subtree's update matrix. The
/// stubs come first.
class OpenPart {
 public:
  /// The tree and the homes must outlive this object.
  OpenPart(Pattern pattern, std::span<const RowHash> hashes, const AssemblyTree& earlier,
           const Homes& homes, Workers& workers);

  /// Dissects the open domains. The rows of the top keep their order.
  [[nodiscard]] Permutation order(Workers& workers) const;
  [[nodiscard]] const CompressedGraph& graph() const { return compressed_; }

  /// Given this part's elimination, replaces its rows' among the column counts of all rows.
  void copy_counts(const Elimination& elimination, std::span<Index> counts_of_rows) const;

  /// Puts the kept subtrees in place of their stubs, in this part's supernodes.
  [[nodiscard]] SupernodePartition join(const SupernodePartition& own, Workers& workers) const;

 private:
  [[nodiscard]] Index stub_count() const { return static_cast<Index>(kept_roots_.size()); }

  const AssemblyTree& earlier_;
  const Homes& homes_;
  std::vector<Index> kept_roots_;
  /// The row of A for each of its own after the stubs, increasing.
  std::vector<Index> rows_;
  CompressedGraph compressed_;
};

}  // namespace cholfact
