#pragma once

#include <atomic>
#include <cstdint>

#include "accel/accel.h"

namespace accel {

/// The members of accel_counters that change. Any thread may add to them.
struct Tally {
  std::atomic<std::int64_t> device_bytes = 0;
  std::atomic<std::int64_t> bytes_to_device = 0;
  std::atomic<std::int64_t> bytes_from_device = 0;
  std::atomic<std::int64_t> graph_launches = 0;
  std::atomic<double> flops = 0;
  std::atomic<std::int64_t> cache_bytes = 0;
  std::atomic<std::int64_t> cache_hits = 0;
  std::atomic<std::int64_t> cache_misses = 0;
  std::atomic<std::int64_t> evictions = 0;
  std::atomic<std::int32_t> callers = 0;
  std::atomic<double> flop_rate = 0;
  std::atomic<double> byte_rate = 0;

  void copy_to(accel_counters& counters) const {
    counters.device_bytes = device_bytes;
    counters.bytes_to_device = bytes_to_device;
    counters.bytes_from_device = bytes_from_device;
    counters.graph_launches = graph_launches;
    counters.flops = flops;
    counters.cache_bytes = cache_bytes;
    counters.cache_hits = cache_hits;
    counters.cache_misses = cache_misses;
    counters.evictions = evictions;
    counters.callers = callers;
    counters.flop_rate = flop_rate;
    counters.byte_rate = byte_rate;
  }
};

}  // namespace accel
