#pragma once

#include "api/fallback_factor.hpp"
#include "cholfact/solver.hpp"
#include "comm/communicator.hpp"

namespace cholfact::mpi {

/// Collective. Sums up every rank's use of a GPU, given the rank's flops. The device or the reason
/// is that of the rank with the most flops, among those that use a GPU if any do.
AccelStatistics combine(const Communicator& communicator, const FallbackFactor& factor,
                        double flops);

}  // namespace cholfact::mpi
