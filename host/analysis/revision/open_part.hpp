#pragma once

#include "analysis/revision/domains.hpp"

namespace cholfact {

/// Supernodes, of which some are fronts that an earlier tree had.
struct JoinedPartition : SupernodePartition {
  /// For each, its number in that tree, or `none`.
  std::vector<Index> kept;
};

/// The rows of the open fronts and the new rows, as a problem of their own. Each subtree that is
/// kept has one more row there, its *stub*, whose elimination joins the rows of the subtree's
/// update matrix. The stubs come first.
class OpenPart {
 public:
  /// Where a row lay in the earlier tree, if it is not new.
  struct Place {
    Index home = none;
    Index column = none;
    bool has_changed = true;
  };

  /// The domains must outlive this object.
  OpenPart(Pattern pattern, std::span<const RowHash> hashes, ChangedRows is_changed,
           const Domains& domains, Workers& workers);

  [[nodiscard]] Index stub_count() const { return static_cast<Index>(kept_roots_.size()); }
  [[nodiscard]] const CompressedGraph& graph() const { return compressed_; }
  /// For a vertex of that graph. The home of a stub is the root of its subtree.
  [[nodiscard]] Place place_of(Index vertex) const;

  /// Given this part's elimination, replaces its rows' among the column counts of all rows.
  void copy_counts(const Elimination& elimination, std::span<Index> counts_of_rows) const;

  /// Puts the kept subtrees in place of their stubs, in this part's supernodes.
  [[nodiscard]] JoinedPartition join(const SupernodePartition& own, Workers& workers) const;

  /// The tree of the joined supernodes that are not kept, with a leaf for each stub, whose row is
  /// `none`. The other rows and the sources are numbered as in A.
  [[nodiscard]] AssemblyTree tree_within(const JoinedPartition& whole, Workers& workers) const;

 private:
  void find_rows(ChangedRows is_changed);
  void copy_entries(Pattern pattern, Workers& workers);

  const Domains& domains_;
  const AssemblyTree& earlier_;
  std::vector<Index> kept_roots_;
  /// For each of its own rows after the stubs, the row of A, increasing, and its place.
  std::vector<Index> rows_;
  std::vector<Place> places_;
  /// For each row of A, its own or `none`.
  Array<Index> number_;
  /// Its pattern, with the index in A of each entry.
  Array<Count> start_;
  Array<Index> entries_;
  Array<Count> sources_;
  CompressedGraph compressed_;
};

}  // namespace cholfact
