#pragma once

#include "cpu/front.hpp"
#include "gpu/accelerator.hpp"

namespace cholfact {

/// As factor_front, for a front that the plan gives to the GPU's dense routines. Those factor its
/// diagonal block in panels of this width, and BLAS does what they decline. The pool shares out the
/// host's part; it is null for a worker on its own.
void offload_front(const FrontContext& context, Index f, Accelerator& gpu, Index block_size,
                   ThreadPool* pool);

}  // namespace cholfact
