#pragma once

#include <span>
#include <vector>

#include "parts/rank_part.hpp"

namespace cholfact::mpi {

/// Copies each individual front into its rank's subforest. Returns each one's number there.
std::vector<Index> extract_subforests(const AssemblyTree& tree, std::span<const Range> ranks_of,
                                      std::span<RankPart> parts);

}  // namespace cholfact::mpi
