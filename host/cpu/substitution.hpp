#pragma once

#include <mutex>

#include "cpu/front_sweep.hpp"
#include "support/buffer.hpp"
#include "support/mutex.hpp"
#include "support/thread_team.hpp"

namespace cholfact {

/// Forward and backward substitution with panels in host memory. The bits do not depend on the
/// threads. Several callers may solve at once: one gets the team and the memory of earlier solves,
/// and the others work alone.
class Substitution {
 public:
  /// The panels, the plan and the crowds must outlive this object.
  Substitution(const HostPanels& factor, const SolvePlan& plan, const Crowds& crowds,
               ThreadTeam team = {}, const Kernels& kernels = best_kernels());

  /// Those of a signed factor's columns, which must last while it solves.
  void take_signs(std::span<const Scalar> signs) { signs_ = signs; }

  /// Solves A x = b, and throws if b or x is not finite. x may be b.
  void solve(ConstView b, View x);

  /// As TreeFactor::sweep.
  void sweep(Direction direction, View y);

 private:
  class Call;

  HostPanels factor_;
  const SolvePlan& plan_;
  const Crowds& crowds_;
  ThreadTeam team_;
  const Kernels& kernels_;
  std::span<const Scalar> signs_;
  /// As in Pass. It is 0 unless the panels are single, or a GPU made some.
  Count tiling_room_;
  /// Guards the workspace.
  Mutex mutex_;
  Buffer workspace_;
  Count workspace_size_ = 0;
};

}  // namespace cholfact
