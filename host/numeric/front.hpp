#pragma once

#include <span>

#include "numeric/front_clocks.hpp"
#include "plan/cpu_plan.hpp"
#include "seam/accelerator.hpp"

namespace cholfact {

/// What a worker needs to factor its fronts.
struct FrontContext {
  const AssemblyTree* tree;
  const CpuPlan* plan;
  std::span<const Scalar> values;
  Scalar* panels;
  Scalar* workspace;
  /// Whose stack holds the update matrices.
  int worker;
  /// Shares out each front's blocks; null for a worker on its own.
  ThreadPool* pool;
  /// Takes the arithmetic of the fronts that pass its cutoff, in panels of this width; may be null.
  Accelerator* gpu;
  Index block_size;
  /// May be null.
  FrontClocks* clocks;
};

/// Assembles front f from A and its children's update matrices, factors its panel and forms its
/// update matrix. Returns the first column of L with a bad pivot, or `none`.
Index factor_front(const FrontContext& context, Index f);

}  // namespace cholfact
