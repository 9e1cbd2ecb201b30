#pragma once

#include <vector>

#include "gpu_meter.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {

/// The GPU memory that the benchmark holds for a solver that takes its data there, and the copies.
class GpuCopies {
 public:
  GpuCopies() = default;
  GpuCopies(const GpuCopies&) = delete;
  GpuCopies& operator=(const GpuCopies&) = delete;
  ~GpuCopies() {
    for (void* memory : allocations_) cudaFree(memory);
  }

  template <class Item>
  Item* allocate(std::size_t count) {
    check(cudaMalloc(&allocations_.emplace_back(), count * sizeof(Item)));
    return static_cast<Item*>(allocations_.back());
  }

  template <class Item>
  void upload(const std::vector<Item>& from, Item* to) {
    copy(from.data(), to, from.size() * sizeof(Item));
  }

  void download(const Scalar* from, std::vector<Scalar>& to) {
    copy(from, to.data(), to.size() * sizeof(Scalar));
  }

  /// Of all copies so far.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void copy(const void* from, void* to, std::size_t bytes) {
    seconds_ += cli::seconds_of([&] {
      check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
      check(cudaDeviceSynchronize());
    });
  }

  std::vector<void*> allocations_;
  double seconds_ = 0;
};

}  // namespace cholfact::bench
