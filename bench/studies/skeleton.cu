#include "skeleton.hpp"

namespace cholfact::bench {
namespace {

constexpr int block_size = 256;

__global__ void scale(double* vector, int size) {
  const auto i = static_cast<int>(blockIdx.x * block_size + threadIdx.x);
  if (i < size) vector[i] *= 0.999;
}

}  // namespace

accel::Launch skeleton_launch(double* vector, int size) {
  return {scale, {(size + block_size - 1) / block_size, block_size, 0}, false, vector, size};
}

}  // namespace cholfact::bench
