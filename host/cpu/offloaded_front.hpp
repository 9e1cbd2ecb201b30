#pragma once

#include "cpu/front.hpp"
#include "factor/dense_device.hpp"
#include "support/thread_team.hpp"

namespace cholfact {

/// As factor_front, for a front that the plan gives to a GPU's dense routines. The team assembles
/// it, and it takes the steps of factor_in_blocks, as a cooperative front does.
///
/// Its diagonal block is factored first, in panels of `block_size` columns. The rows below then
/// take one step that is as wide as all the pivots, so they and the update matrix cross the link
/// once, whatever the block size.
template <class Real>
void offload_front(const BasicFrontContext<Real>& context, Index f, DenseDevice& device,
                   Index block_size, const ThreadTeam& team);

}  // namespace cholfact
