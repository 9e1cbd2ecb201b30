#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

namespace accel {
namespace {

constexpr int block_warps = 16;
constexpr int fragments = 8;
constexpr int rounds = 4096;

__global__ void __launch_bounds__(block_warps* warp_size) bare_products() {
  Fragment sums[fragments] = {};
  const Scalar operand = 1.0 / (1 + thread());
#pragma unroll
  for (int i = 0; i < fragments; ++i) sums[i].at[0][0] = i;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < fragments; ++i) sums[i].add_product(operand, -operand, operand);
  }
  // The sums must seem to matter.
  volatile __shared__ Scalar sink[block_warps * warp_size];
#pragma unroll
  for (Fragment& sum : sums)
    sum.for_each(0, 0, [](Scalar value, int, int) { sink[thread()] = value; });
}

}  // namespace

double launch_bare_products(int multiprocessors, cudaStream_t stream) {
  bare_products<<<multiprocessors, block_warps * warp_size, 0, stream>>>();
  return 2.0 * 16 * 8 * 4 * fragments * rounds * block_warps * multiprocessors;
}

}  // namespace accel
