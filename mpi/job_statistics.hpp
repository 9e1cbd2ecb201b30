#pragma once

#include "cholfact/solver.hpp"
#include "comm/communicator.hpp"
#include "seam/accelerator.hpp"

namespace cholfact::mpi {

/// Collective. Sums up every rank's use of a GPU. `individual_flops` is what this rank's GPU does
/// or would do, and `flops` all of the rank's. The device or the reason is that of the rank with
/// the most individual flops, among those that use a GPU if any do.
AccelStatistics combine(const Communicator& communicator, const Accelerator& accelerator,
                        double individual_flops, double flops);

}  // namespace cholfact::mpi
