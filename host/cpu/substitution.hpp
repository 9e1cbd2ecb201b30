#pragma once

#include <mutex>

#include "cpu/front_sweep.hpp"
#include "support/buffer.hpp"
#include "support/thread_pool.hpp"

namespace cholfact {

/// Forward and backward substitution, whose bits do not depend on the threads. Several callers may
/// solve at once: one gets the pool and the memory of earlier solves, and the others work alone.
class Substitution {
 public:
  /// The factor and the pool, which may be null, must outlive this object.
  explicit Substitution(const HostFactor& factor, ThreadPool* pool = nullptr,
                        const Kernels& kernels = best_kernels());

  /// Solves A x = b, and throws if b or x is not finite. x may be b.
  void solve(ConstView b, View x);

  /// One half of a solve, in place. The forward sweep takes the caller's order of rows and leaves
  /// the tree's, and the backward sweep does the reverse. The rows of the tree's boundary come
  /// last: the forward sweep updates those, and the backward sweep reads them.
  void sweep(Direction direction, View y);

 private:
  class Call;

  HostFactor factor_;
  ThreadPool* pool_;
  const Kernels& kernels_;
  SolvePlan plan_;
  /// Whether a GPU made some of the panels.
  bool needs_tiling_;
  /// Guards the pool and the workspace.
  std::mutex mutex_;
  Buffer workspace_;
  Count workspace_size_ = 0;
};

// The same, once and on the calling thread.
inline void substitute(const HostFactor& factor, ConstView b, View x) {
  Substitution(factor).solve(b, x);
}
inline void sweep(const HostFactor& factor, Direction direction, View y) {
  Substitution(factor).sweep(direction, y);
}

}  // namespace cholfact
