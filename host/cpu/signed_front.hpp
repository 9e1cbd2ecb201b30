#pragma once

#include "cpu/front.hpp"
#include "factor/dense_device.hpp"
#include "support/thread_team.hpp"

namespace cholfact {

/// Of FrontContext::scratch.
constexpr Count signed_scratch_size = Count{1} << 19;

/// Factors the assembled panel of front f with signs, and sets the lower triangle of its update
/// matrix to the product. The dense routines know no signs: they are given M S in place of one
/// operand, and the host factors the smallest diagonal blocks.
void offload_signed(const FrontContext& context, Index f, View panel, View update,
                    DenseDevice& device, const ThreadTeam& team);

}  // namespace cholfact
