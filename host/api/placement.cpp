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

std::string Placement::precision_note() const {
  if (storage() == Storage::floats || !why_not_single.empty()) return why_not_single;
  const char* const against =
      options.matrix_type != MatrixType::spd ? "L D L^T is only offered in double precision"
      : further.has_schur_rows ? "Schur complements are only offered in double precision"
                               : nullptr;
  if (options.precision != Precision::double_only) return against != nullptr ? against : "";
  // Cards for graphics have under 2 Tflop/s in double precision, and the others over 10.
  constexpr double slow_rate = 4e12;
  const double rate = (gpu ? gpu->connection.counters() : last_counters).nominal_flop_rate;
  const bool would_gain = against == nullptr && rate > 0 && rate < slow_rate;
  return would_gain ? "this GPU is slow in double precision, so try the precision 'mixed'" : "";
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
