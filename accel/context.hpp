#pragma once

#include <cstdint>

#include "runtime/cuda.hpp"

namespace accel {

/// A device, the caller's settings for it, and the counters of what was done there.
class Context {
 public:
  /// Declines if the device is missing or too old. It does not open the device.
  explicit Context(const accel_options& options);

  [[nodiscard]] int device() const { return options_.device; }
  [[nodiscard]] int graph_batch() const;

  /// Declines, with the size in its message, if the limit or the device leaves too little.
  [[nodiscard]] DeviceMemory allocate(std::int64_t bytes) const;

  /// Queues a copy and counts its bytes.
  void upload(void* to, const void* from, std::int64_t bytes, cudaStream_t stream);
  void download(void* to, const void* from, std::int64_t bytes, cudaStream_t stream);

  [[nodiscard]] accel_counters& counters() { return counters_; }
  [[nodiscard]] const accel_counters& counters() const { return counters_; }

 private:
  accel_options options_;
  accel_counters counters_{};
};

}  // namespace accel
