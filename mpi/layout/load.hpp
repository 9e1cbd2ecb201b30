#pragma once

#include "cholfact/mpi.hpp"
#include "schedule/phases.hpp"

namespace cholfact::mpi {

/// The rank's part of the front's flops.
double flops_of(const Share& share, const ShareLayout& layout);

/// Predicts the rank's work, memory and messages, given the vectors of a solve and where its shares
/// lie. Its `predicted_bytes` lacks the subforest's factor, which depends on the processor, and
/// rank 0's analysis.
RankLoad load_of(const RankPlan& plan, Index vectors = 1, Memory memory = Memory::host);

}  // namespace cholfact::mpi
