#pragma once

#include <atomic>
#include <cstdint>

#include "accel/accel.h"

// An implementation of accel.h on the CPU, with memory of its own. It checks the host's side of the
// protocol on any machine, and proves nothing about the CUDA code.
namespace stand_in {

struct Controls {
  /// The visible devices are this many of the machine's, from `first_device` on.
  std::atomic<int> device_count = 1;
  std::atomic<int> first_device = 0;
  /// Which of the machine's devices the latest plan opened, and its context's memory limit.
  std::atomic<int> opened_device = -1;
  std::atomic<std::int64_t> memory_limit = 0;
  std::atomic<std::int64_t> capacity = std::int64_t{1} << 40;
  /// Counts the calls of init, plan, factor, solve, sweep and fetch.
  std::atomic<int> calls = 0;
  /// The call that finds this count does no work and returns `failure`.
  std::atomic<int> failing_call = -1;
  std::atomic<accel_status> failure = ACCEL_DECLINED;
  /// Contexts and plans that have not been given back.
  std::atomic<int> open_handles = 0;
};

ACCEL_API Controls& controls();

}  // namespace stand_in
