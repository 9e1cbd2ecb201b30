#pragma once

#include "caller_threads.hpp"

namespace accel {

/// Throws a Failure with ACCEL_INVALID unless every index in the tree is in range, so that no
/// kernel can leave its arrays. It does not look for overlaps in the arena.
void validate(const accel_tree& tree, const CallerThreads& threads = {});

}  // namespace accel
