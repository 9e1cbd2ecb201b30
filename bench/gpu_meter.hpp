#pragma once

#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "cholfact/error.hpp"

namespace cholfact::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(ErrorKind::resource, cudaGetErrorString(status));
}

/// Tells by how much the GPU's free memory has shrunk since CUDA started. It counts whatever the
/// driver takes for code and graphs too, and needs the GPU to itself. Make it before CUDA starts.
class GpuMeter {
 public:
  [[nodiscard]] Count used_bytes() const {
    std::size_t available = 0;
    check(find_free(available));
    if (free_at_start_ == 0) throw Error(ErrorKind::other, "cannot measure the GPU's memory");
    return static_cast<Count>(free_at_start_) - static_cast<Count>(available);
  }

 private:
  static cudaError_t find_free(std::size_t& available) {
    std::size_t total = 0;
    return cudaMemGetInfo(&available, &total);
  }

  /// Asks in another process, so that starting CUDA in this one is left to the solver. 0 if it
  /// fails.
  static std::size_t free_in_a_new_process() {
    std::size_t available = 0;
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) return 0;
    const pid_t child = fork();
    if (child == 0) {
      _exit(find_free(available) == cudaSuccess && write(ends[1], &available, sizeof available) > 0
                ? 0
                : 1);
    }
    close(ends[1]);
    const bool told = read(ends[0], &available, sizeof available) == sizeof available;
    close(ends[0]);
    if (child > 0) waitpid(child, nullptr, 0);
    return told ? available : 0;
  }

  std::size_t free_at_start_ = free_in_a_new_process();
};

}  // namespace cholfact::bench
