#include "kernels/operations.hpp"
#include "kernels/primitives.cuh"

namespace accel {
namespace {

constexpr int compare_threads = 1024;

__global__ void __launch_bounds__(compare_threads)
    compare(Comparison comparison, Scalar* of_blocks) {
  __shared__ Scalar of_warps[compare_threads / warp_size];
  const auto across_warp = [](Scalar own) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      own = fmax(own, __shfl_xor_sync(whole_warp, own, distance));
    return own;
  };
  Scalar largest = 0;
  for (Offset k = Offset{blockIdx.x} * compare_threads + thread(); k < comparison.count;
       k += Offset{comparing_blocks} * compare_threads) {
    largest = fmax(largest, comparison.asymmetry(k));
  }
  largest = across_warp(largest);
  if (lane() == 0) of_warps[warp()] = largest;
  __syncthreads();
  largest = across_warp(of_warps[lane()]);
  if (thread() == 0) of_blocks[blockIdx.x] = largest;
}

}  // namespace

void launch_compare(const Comparison& comparison, Scalar* of_blocks, cudaStream_t stream) {
  compare<<<comparing_blocks, compare_threads, 0, stream>>>(comparison, of_blocks);
}

}  // namespace accel
