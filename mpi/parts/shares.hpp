#pragma once

#include <span>

#include "parts/rank_part.hpp"

namespace cholfact::mpi {

/// Gives the ranks their shares of the cooperative fronts, and lays out their vectors. The parts
/// have their subforests, in which individual fronts have the numbers `local_front`. For each
/// global column of a cooperative front, sets where its value lies in the vectors.
void build_shares(const AssemblyTree& tree, std::span<const Range> ranks_of, Index block_size,
                  std::span<const Index> local_front, std::span<RankPart> parts,
                  std::span<RouteBuilder::Spot> vector_spots);

}  // namespace cholfact::mpi
