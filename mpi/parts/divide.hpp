#pragma once

#include "input/callers_rows.hpp"
#include "mapping/subcubes.hpp"
#include "ordering/spread_ordering.hpp"
#include "parts/rank_part.hpp"

namespace cholfact::mpi {

/// How fronts are shared. Only the leader's counts.
struct Sharing {
  Index block_size = 1;
  SharingCosts costs{};
};

/// Collective. Maps the fronts onto the ranks, and returns the parts of this process's. Each entry
/// goes straight from its slice to the rank that assembles it, which finds the rows of its own
/// fronts. The leader learns only those of the top.
std::vector<RankPart> divide(const Post& post, Slice slice, SpreadOrdering ordering,
                             const InputLayout& layout, Sharing sharing, Workers& workers);

/// The parts of all ranks for a tree of a matrix on rank 0, without MPI.
std::vector<RankPart> divide(const SymmetricMatrix& a, const AssemblyTree& tree, int ranks,
                             Sharing sharing);

}  // namespace cholfact::mpi
