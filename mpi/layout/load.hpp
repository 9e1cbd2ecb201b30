#pragma once

#include "cholfact/mpi.hpp"
#include "layout/rank_layout.hpp"

namespace cholfact::mpi {

/// The rank's part of the front's flops.
double flops_of(const Share& share, const ShareLayout& layout);

/// Predicts the rank's work, memory and messages. Its `predicted_bytes` lacks the subforest's
/// factor, which depends on the processor, and rank 0's analysis.
RankLoad load_of(const RankPart& part, const RankLayout& layout);

}  // namespace cholfact::mpi
