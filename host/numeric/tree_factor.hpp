#pragma once

#include <optional>
#include <span>

#include "numeric/multifrontal.hpp"
#include "seam/accelerator.hpp"

namespace cholfact {

/// The factor of a tree within one process: on the GPU if that takes it, and otherwise on the CPU.
/// The tree is a whole matrix's, or the subtrees that an MPI rank has to itself.
class TreeFactor {
 public:
  /// The tree must outlive this object. The CPU works unless the accelerator is then opened.
  TreeFactor(const AssemblyTree& tree, Count flops, int threads, const Options& options)
      : tree_(tree), cpu_plan_(tree, threads), gpu_(tree, flops, options) {}

  [[nodiscard]] Accelerator& accelerator() { return gpu_; }

  /// Takes the CPU's memory and threads now, if they are needed. Otherwise `factor` does.
  void reserve();

  Pivots factor(std::span<const Scalar> values);

  /// The lower triangle is what a root leaves for the boundary.
  [[nodiscard]] ConstView update_of(Index root) const;

  /// For a tree without a boundary. x may be b.
  void solve(ConstView b, View x);

  /// For a tree whose permutation is the identity. The vectors end with the boundary's rows.
  void sweep(Direction direction, View y);

  /// The host memory that it takes, without the tree.
  [[nodiscard]] Count bytes() const { return gpu_.active() ? gpu_.bytes() : cpu_plan_.bytes(); }

 private:
  [[nodiscard]] HostFactor on_cpu() const { return {&tree_, &cpu_plan_.panels, cpu_->panels()}; }

  const AssemblyTree& tree_;
  CpuPlan cpu_plan_;
  Accelerator gpu_;
  std::optional<Multifrontal> cpu_;
};

}  // namespace cholfact
