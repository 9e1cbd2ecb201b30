#pragma once

#include <vector>

#include "mapping/subcubes.hpp"
#include "parts/input.hpp"
#include "parts/rank_part.hpp"

namespace cholfact::mpi {

/// Maps the tree onto the layout's ranks, and cuts it into what each of them needs to know.
std::vector<RankPart> divide(AssemblyTree tree, const InputLayout& layout, Index block_size,
                             const SharingCosts& costs = {}, int threads = 1);

}  // namespace cholfact::mpi
