#pragma once

#include "rank_factor.hpp"

// Copies of the ranks' factor on rank 0. These are collective, and the other ranks get empty ones.
namespace cholfact::mpi {

/// The tree's permutation.
Permutation gather_permutation(const Communicator& communicator, const RankPart& part);

/// `dictated` and `nnz_l` matter on rank 0.
TriangularMatrix gather_factor(const Communicator& communicator, RankFactor& factor,
                               const Permutation& dictated, Count nnz_l);

}  // namespace cholfact::mpi
