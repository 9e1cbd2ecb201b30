#pragma once

#include <mutex>
#include <optional>

#include "cpu/front.hpp"
#include "cpu/substitution.hpp"
#include "factor/meter.hpp"
#include "gpu/streamed_parts.hpp"

namespace cholfact {

/// What a GPU does for a factorization in host memory. Without `gpu`, nothing.
struct Offloading {
  Accelerator* gpu = nullptr;
  /// The width of the panels of offloaded fronts.
  Index block_size = 0;
  /// Those that the plan was made for.
  StreamedParts* streamed = nullptr;
};

/// The threaded multifrontal factorization. It takes its memory and threads once, and reuses them
/// for each set of values. The tree, the plan and any profile must outlive it.
class Multifrontal {
 public:
  Multifrontal(const AssemblyTree& tree, const CpuPlan& plan, Offloading offloading = {},
               Profile* profile = nullptr, const Kernels& kernels = best_kernels());

  /// The values lie in host memory. The result means nothing if the accelerator has failed by then,
  /// or the meter has stopped.
  Pivots factor(const Values& values, Meter* meter = nullptr);

  /// Fills in the diagonal of L, in the order of elimination.
  void copy_diagonal(Scalar* diagonal) const;

  /// The factor, laid out as the plan's `panels` say.
  [[nodiscard]] Scalar* panels() const { return arena_.data(); }
  [[nodiscard]] HostFactor host_factor() const { return {&tree_, &plan_.panels, panels()}; }

  /// Solves with that factor, on the same threads.
  [[nodiscard]] Substitution& substitution() { return substitution_; }

  /// The lower triangle is what a root leaves for the boundary.
  [[nodiscard]] UpdateMatrix update_of(Index root) const {
    return plan_.update_in(arena_.data(), root, tree_.fronts[root], 0);
  }

  /// They are measured at the first call, which may be beside others.
  [[nodiscard]] Rates rates();

 private:
  [[nodiscard]] FrontContext context(const Values& values, int worker);
  [[nodiscard]] bool is_lost() const {
    return (offloading_.gpu != nullptr && offloading_.gpu->failed()) ||
           (meter_ != nullptr && meter_->has_stopped());
  }

  void count_flops(double flops) const {
    if (meter_ != nullptr) meter_->add(flops);
  }

  void factor_subtrees(const Values& values);
  void factor_top(const Values& values);
  void receive_part(Index part, const Values& values);

  const AssemblyTree& tree_;
  const CpuPlan& plan_;
  Offloading offloading_;
  const Kernels& kernels_;
  Buffer arena_;
  BlockTasks blocks_;
  ThreadPool pool_;
  Progress progress_;
  PivotLog pivots_;
  Substitution substitution_;
  Profile* profile_;
  /// That of the current factorization, if any.
  Meter* meter_ = nullptr;
  std::optional<FrontClocks> clocks_;
  std::mutex measuring_;
  std::optional<Rates> rates_;
};

}  // namespace cholfact
