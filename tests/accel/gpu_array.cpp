#include "solver/gpu_array.hpp"

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

namespace cholfact::test {

/// The values arrive by work on the default stream that may still run when this returns.
GpuArray::GpuArray(const std::vector<Scalar>& values) : size_(values.size()) {
  const std::size_t bytes = size_ * sizeof(Scalar);
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, 2 * bytes), cudaSuccess);
  data_ = {static_cast<Scalar*>(memory), cudaFree};
  EXPECT_EQ(cudaMemcpy(data_.get() + size_, values.data(), bytes, cudaMemcpyDefault), cudaSuccess);
  for (int delay = 0; delay < 50; ++delay)
    EXPECT_EQ(cudaMemsetAsync(memory, 0xff, bytes), cudaSuccess);
  EXPECT_EQ(cudaMemcpyAsync(memory, data_.get() + size_, bytes, cudaMemcpyDefault), cudaSuccess);
}

std::vector<Scalar> GpuArray::fetch() const {
  std::vector<Scalar> values(size_);
  EXPECT_EQ(cudaMemcpy(values.data(), data_.get(), size_ * sizeof(Scalar), cudaMemcpyDefault),
            cudaSuccess);
  return values;
}

}  // namespace cholfact::test
