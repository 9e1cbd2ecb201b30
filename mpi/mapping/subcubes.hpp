#pragma once

#include <vector>

#include "analysis/symbolic/supernodes.hpp"
#include "support/view.hpp"

namespace cholfact::mpi {

/// What it costs to share a front among ranks, in the units of Supernode::cost.
struct SharingCosts {
  /// For each front: the waits for its first and last messages.
  double latency = 3e5;
  /// As a part of its work: messages, and ranks whose blocks run out early.
  double slowdown = 0.1;
};

/// In the time that a shared front's messages and launches take, a GPU does far more than a CPU. A
/// truer latency would leave all of a small tree to one rank.
constexpr SharingCosts sharing_costs_with_gpus{.slowdown = 0.8};

/// Subtree-to-subcube mapping. Returns the ranks of each front, which lie within its parent's. A
/// front with one rank is *individual*, and so is its subtree; the others are *cooperative*.
///
/// A group of ranks splits in two, and its subtrees into two sets of matching work, which makes the
/// top of the tree binary. Where no such sets exist, the whole group takes on the root of the
/// heaviest subtree, and tries again with that root's children in its place. `unshared` is empty,
/// or says for each front whether it must stay individual.
///
/// After A. Gupta, G. Karypis and V. Kumar, IEEE TPDS 8 (1997), whom RankFactor cites in full.
std::vector<Range> map_to_subcubes(const std::vector<Supernode>& fronts, int ranks,
                                   Index block_size, const SharingCosts& costs = {},
                                   const std::vector<bool>& unshared = {});

}  // namespace cholfact::mpi
