#pragma once

#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"

namespace cholfact::mpi {

/// Keeps crowds out of cooperative fronts, which would need a message and a plain addition for each
/// child. In a run of light siblings that share rows, the last *adopts* the others, and its panel
/// is padded to all of their rows. One rank then sums that crowd, with its leaves folded.
///
/// Returns the new fronts, which keep their columns, and for each whether it has adopted some.
/// Those must stay individual.
std::pair<std::vector<Supernode>, std::vector<bool>> bundle_crowds(const AssemblyTree& tree,
                                                                   int ranks);

}  // namespace cholfact::mpi
