#include "context.hpp"

#include <cstdio>
#include <cstring>

namespace accel {
namespace {

constexpr int default_graph_batch = 32;

std::string mebibytes(std::int64_t bytes) {
  return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB";
}

/// Returns the number of visible devices.
int require_device(int device) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && device < count) return count;
  cudaGetLastError();
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const std::string cause = driver == 0 ? "there is no NVIDIA driver"
                            : status != cudaSuccess
                                ? cudaGetErrorString(status)
                                : "there is no device " + std::to_string(device);
  throw Failure(ACCEL_DECLINED, "no GPU was found: " + cause);
}

}  // namespace

Context::Context(const accel_options& options) : options_(options) {
  require(options.device >= 0 && options.memory_limit >= 0 && options.graph_batch >= -1,
          "an option is out of range");
  counters_.device_count = require_device(options.device);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, options.device), "describe itself");
  if (properties.major < 8) {
    throw Failure(ACCEL_DECLINED, std::string("the ") + properties.name +
                                      " is too old: compute capability 8.0 is needed");
  }
  counters_.size = sizeof counters_;
  std::snprintf(counters_.device_name, sizeof counters_.device_name, "%s", properties.name);
  std::memcpy(counters_.device_id, properties.uuid.bytes, sizeof counters_.device_id);
  counters_.device_memory = static_cast<std::int64_t>(properties.totalGlobalMem);
}

int Context::graph_batch() const {
  return options_.graph_batch < 0 ? default_graph_batch : options_.graph_batch;
}

DeviceMemory Context::allocate(std::int64_t bytes) const {
  const auto does_not_fit = [&](const std::string& room) {
    return Failure(ACCEL_DECLINED, "the problem does not fit the GPU: it needs " +
                                       mebibytes(bytes) + ", and " + room);
  };
  const std::int64_t allowed = options_.memory_limit - counters_.device_bytes;
  if (options_.memory_limit > 0 && bytes > allowed) {
    throw does_not_fit("the limit leaves " + mebibytes(allowed));
  }
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "report its memory");
    throw does_not_fit(mebibytes(static_cast<std::int64_t>(available)) + " are free");
  }
  check(status, "allocate memory");
  return DeviceMemory(memory);
}

void Context::upload(void* to, const void* from, std::int64_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream), "receive data");
  counters_.bytes_to_device += bytes;
}

void Context::download(void* to, const void* from, std::int64_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream), "return data");
  counters_.bytes_from_device += bytes;
}

}  // namespace accel
