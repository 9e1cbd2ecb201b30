#pragma once

#include "analysis/revision/open_part.hpp"

namespace cholfact {

/// What a pattern was made from.
struct EarlierPattern {
  /// The tree, whose sources are indices in the pattern.
  const AssemblyTree& tree;
  std::span<const Count> column_start;
  ChangedRows is_changed;
};

/// Gives the tree that build_assembly_tree would, by copying each front from the earlier tree or
/// from that of the open part.
AssemblyTree graft(Pattern pattern, JoinedPartition whole, const AssemblyTree& open,
                   const EarlierPattern& earlier, Workers& workers);

}  // namespace cholfact
