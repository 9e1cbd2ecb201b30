#pragma once

#include "cholfact/mpi.hpp"
#include "layout/rank_layout.hpp"

namespace cholfact::mpi {

/// Of the subforest's fronts, with their padding.
double individual_flops(const RankPart& part);

/// Predicts the rank's work, memory and messages. Its `predicted_bytes` lacks the subforest's
/// factor, which depends on the processor, and rank 0's analysis.
RankLoad load_of(const RankPart& part, const RankLayout& layout);

}  // namespace cholfact::mpi
