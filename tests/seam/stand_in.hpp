#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "accel/accel.h"

// An implementation of accel.h on the CPU, with memory of its own. It checks the host's side of the
// protocol on any machine, and proves nothing about the CUDA code.
namespace stand_in {

struct Controls {
  std::atomic<bool> has_device = true;
  std::atomic<std::int64_t> capacity = std::numeric_limits<std::int64_t>::max();
  /// Counts the calls of init, plan, factor, solve and fetch.
  std::atomic<int> calls = 0;
  /// The call that finds this count does no work and returns `failure`.
  std::atomic<int> failing_call = -1;
  std::atomic<accel_status> failure = ACCEL_DECLINED;
  /// Contexts and plans that have not been given back.
  std::atomic<int> open_handles = 0;
};

ACCEL_API Controls& controls();

}  // namespace stand_in
