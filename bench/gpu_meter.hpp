#pragma once

#include <cuda_runtime_api.h>

#include "cholfact/error.hpp"

namespace cholfact::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(ErrorKind::resource, cudaGetErrorString(status));
}

/// Starts CUDA, and tells by how much the GPU's free memory has shrunk since. It counts whatever
/// the driver takes for code and graphs too, and needs the GPU to itself.
class GpuMeter {
 public:
  [[nodiscard]] Count used_bytes() const { return free_at_start_ - free_bytes(); }

 private:
  static Count free_bytes() {
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total));
    return static_cast<Count>(available);
  }

  Count free_at_start_ = free_bytes();
};

}  // namespace cholfact::bench
