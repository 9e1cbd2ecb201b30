#pragma once

#include <span>

#include "factor/tree_factor.hpp"
#include "fronts/local_front.hpp"

namespace cholfact::mpi {

/// The update matrices that a rank holds.
struct Updates {
  /// Null after a failure. The ranks then go through their messages with whatever is in memory.
  const TreeFactor* subforest;
  std::span<const ShareLayout> shares;
  const Scalar* arena;
};

/// Its bytes are also the scratch that `assemble` needs.
Traffic extend_add_traffic(const Share& share);

/// Fills the share with its entries of A and its children's updates, and sends other ranks their
/// part of the updates held here: one message to each peer. Sums are formed in a fixed order.
void assemble(const LocalFront& front, const Values& values, const Updates& updates,
              Scalar* scratch, Messages& messages, const ThreadTeam& team);

}  // namespace cholfact::mpi
