#pragma once

#include <atomic>
#include <cstdint>

#include "accel/accel.h"

// An implementation of accel.h on the CPU, with memory of its own. It checks the host's side of the
// protocol on any machine, and libaccel's tiling and caching, and proves nothing about CUDA code.
namespace stand_in {

struct Controls {
  /// The visible devices are this many of the machine's, from `first_device` on.
  std::atomic<int> device_count = 1;
  std::atomic<int> first_device = 0;
  /// Which of the machine's devices was opened last, and its context's memory limit.
  std::atomic<int> opened_device = -1;
  std::atomic<std::int64_t> memory_limit = 0;
  std::atomic<std::int64_t> capacity = std::int64_t{1} << 40;
  std::atomic<double> nominal_flop_rate = 3e13;
  std::atomic<bool> has_watchdog = false;
  /// Counts the calls of the routines that return a status, except statistics and copy. Those of
  /// buffers and queues that never decline count only while `failure` is ACCEL_FAILED.
  std::atomic<int> calls = 0;
  /// The call that finds this count does no work and returns `failure`, if it may. So do all later
  /// ones if the failure lasts, as a lack of memory would.
  std::atomic<int> failing_call = -1;
  std::atomic<accel_status> failure = ACCEL_DECLINED;
  std::atomic<accel_cause> failure_cause = ACCEL_CAUSE_OTHER;
  std::atomic<bool> failure_lasts = false;
  /// Contexts, plans, flags, buffers, batches and queues that have not been given back.
  std::atomic<int> open_handles = 0;
  std::atomic<int> transient_plans = 0;
  /// The host would hide these by starting again on the CPU.
  std::atomic<int> invalid_calls = 0;
};

ACCEL_API Controls& controls();

/// An address with this bit set is in "device memory": only the stand-in can follow it, and the
/// host crashes if it tries.
constexpr std::uintptr_t device_bit = std::uintptr_t{1} << 55;

template <class Value>
Value* flip_memory(Value* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<Value*>(reinterpret_cast<std::uintptr_t>(address) ^ device_bit);
}

}  // namespace stand_in
