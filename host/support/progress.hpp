#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "cholfact/types.hpp"

namespace cholfact {

/// Counters by which the tasks of one loop wait for each other. A team starts its tasks in order,
/// so one that waits only for earlier tasks waits for threads that are at work.
class Progress {
 public:
  explicit Progress(Index counters) : counters_(counters) {}

  void reset() {
    for (auto& counter : counters_) counter.store(0, std::memory_order_relaxed);
  }

  void announce(Index counter, Index value) {
    counters_[counter].store(value, std::memory_order_release);
  }

  [[nodiscard]] bool has_reached(Index counter, Index value) const {
    return counters_[counter].load(std::memory_order_acquire) >= value;
  }

  /// Most waits are shorter than a system call. A longer one may mean that the thread which it is
  /// for has no core.
  void await(Index counter, Index value) const {
    constexpr Count spins_per_yield = 256;
    for (Count spins = 1; !has_reached(counter, value); ++spins) {
      if (spins % spins_per_yield == 0) std::this_thread::yield();
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }

 private:
  std::vector<std::atomic<Index>> counters_;
};

}  // namespace cholfact
