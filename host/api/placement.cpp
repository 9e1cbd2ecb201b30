#include "api/placement.hpp"

#include <algorithm>

#include "gpu/library.hpp"

namespace cholfact {

void Placement::leave_gpu(std::string why) {
  reason = std::move(why);
  if (gpu) last_counters = gpu->connection.counters();
  last_counters.device_bytes = 0;
  gpu.reset();
}

AccelStatistics Placement::statistics(double flops_on_gpu) const {
  AccelStatistics result =
      statistics_of(gpu ? gpu->connection.counters() : last_counters, gpu != nullptr, reason);
  result.flop_share = gpu && flops > 0 ? std::clamp(flops_on_gpu / flops, 0.0, 1.0) : 0.0;
  result.setup_seconds = setup_seconds;
  return result;
}

AccelStatistics statistics_of(const accel_counters& counters, bool used,
                              const std::string& reason) {
  return {.linked = is_accel_linked(),
          .used = used,
          .device = counters.device_name,
          .reason = reason,
          .flop_share = used ? 1.0 : 0.0,
          .device_bytes = counters.device_bytes,
          .bytes_to_device = counters.bytes_to_device,
          .bytes_from_device = counters.bytes_from_device,
          .graph_launches = counters.graph_launches,
          .cache_hits = counters.cache_hits,
          .cache_misses = counters.cache_misses};
}

}  // namespace cholfact
