#pragma once

#include <atomic>

#include "factor/profile.hpp"
#include "support/stopwatch.hpp"

// The CPU's side of a profile.
namespace cholfact {

/// The time that the threads spend on each front. A clock for each level would have them contend.
class FrontClocks {
 public:
  explicit FrontClocks(Index fronts) : seconds_(fronts) {}

  /// Does the work, and times it unless the clocks are null.
  template <class Work>
  static void time(FrontClocks* clocks, Index front, accel_work kind, const Work& work) {
    if (clocks == nullptr) return work();
    clocks->seconds_[front][kind - ACCEL_ASSEMBLY] += seconds_of(work);
  }

  /// Divides the time of a factorization as that of its threads was, and clears the clocks.
  void report(Profile& profile, double seconds, int threads);

 private:
  std::vector<std::array<std::atomic<double>, ACCEL_WAITING - ACCEL_ASSEMBLY>> seconds_;
};

}  // namespace cholfact
