#include "cpu/front_clocks.hpp"

#include <algorithm>

namespace cholfact {

void FrontClocks::report(Profile& profile, double seconds, int threads) {
  for (Index f = 0; f < std::ssize(seconds_); ++f) {
    for (int kind = ACCEL_ASSEMBLY; kind < ACCEL_WAITING; ++kind) {
      const double share = seconds_[f][kind - ACCEL_ASSEMBLY].exchange(0) / threads;
      profile.charge(static_cast<accel_work>(kind), f, share);
      seconds -= share;
    }
  }
  profile.charge(ACCEL_WAITING, none, std::max(seconds, 0.0));
}

}  // namespace cholfact
