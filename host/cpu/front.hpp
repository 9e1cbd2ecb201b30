#pragma once

#include "cpu/block_tasks.hpp"
#include "cpu/front_clocks.hpp"
#include "cpu/kernels.hpp"
#include "cpu/pivot_log.hpp"
#include "support/progress.hpp"
#include "support/values.hpp"

namespace cholfact {

/// What a worker needs to factor its fronts.
struct FrontContext {
  const AssemblyTree* tree = nullptr;
  const CpuPlan* plan = nullptr;
  const Kernels* kernels = nullptr;
  Values values;
  Scalar* arena = nullptr;
  /// Within a subtree, its stack holds the update matrices.
  int worker = 0;
  PivotLog* pivots = nullptr;
  /// May be null.
  FrontClocks* clocks = nullptr;
  /// This worker's, for signed fronts that are offloaded.
  Scalar* scratch = nullptr;

  [[nodiscard]] UpdateMatrix update_of(Index f) const {
    return plan->update_in(arena, f, tree->fronts[f], worker);
  }
};

/// Assembles a tiled front from A and its children's update matrices, factors its panel and forms
/// its update matrix.
void factor_front(const FrontContext& context, Index f);

/// Does one task's part of that, with the same bits. It waits for the earlier tasks that it needs.
void factor_block(const FrontContext& context, const BlockTask& task, Progress& progress);

}  // namespace cholfact
