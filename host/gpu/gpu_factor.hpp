#pragma once

#include <functional>
#include <mutex>

#include "gpu/accelerator.hpp"
#include "gpu/resident_plan.hpp"
#include "support/buffer.hpp"

namespace cholfact {

/// The factor of a tree that stays on the GPU.
class ResidentFactor {
 public:
  /// Asks the GPU for a plan. The tree and the accelerator must outlive this object.
  ResidentFactor(const AssemblyTree& tree, Accelerator& gpu, int threads);

  /// If not, the accelerator says why, and the object is of no use.
  [[nodiscard]] bool planned() const { return plan_ != nullptr; }

  /// The result means nothing if the accelerator has failed by then.
  Pivots factor(const Values& values);

  [[nodiscard]] double flops() const { return flops_; }

  /// Fills in the diagonal of L, in the order of elimination.
  void copy_diagonal(Scalar* diagonal);

  /// Lends a copy of the factor in host memory.
  void lend(const std::function<void(const HostFactor&)>& borrow);

  /// The host's copy of a root's update matrix.
  [[nodiscard]] UpdateMatrix update_of(Index root) const;

  /// If the GPU declines, the factor is fetched and the CPU works.
  void solve(ConstVectors b, Vectors x);
  void sweep(Direction direction, View y);

  /// The host memory of the plan and of the roots' update matrices.
  [[nodiscard]] Count bytes() const { return layout_.bytes() + layout_.roots_size * scalar_bytes; }

 private:
  struct Copy {
    PanelLayout layout;
    Buffer panels;
  };

  /// The caller holds the mutex.
  [[nodiscard]] Copy fetch();
  [[nodiscard]] HostFactor factor_in(const Copy& copy) const {
    return {&tree_, &copy.layout, copy.panels.data()};
  }

  /// Makes a solving call. Returns the factor in host memory if the CPU must do the work instead.
  template <class Call>
  std::optional<HostFactor> solve_or_fetch(const Call& call);

  const AssemblyTree& tree_;
  ResidentPlan layout_;
  Accelerator& gpu_;
  /// The threads that pass values and vectors to the GPU.
  ThreadPool pool_;
  Accelerator::Plan plan_;
  double flops_;
  Buffer root_updates_;
  /// A host copy of the latest factor, once a solve has needed one.
  std::optional<Copy> fetched_;
  /// A plan serves one thread at a time, but solves may come from several.
  std::mutex mutex_;
};

}  // namespace cholfact
