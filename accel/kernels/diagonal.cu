#include <cmath>

#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

namespace accel {
namespace {

constexpr int block_size = 256;

/// The shares and the order of each sum are fixed, so the log-determinant repeats exactly.
__global__ void summarize_diagonal(DeviceTree tree, DiagonalSummary* summaries) {
  __shared__ double warp_sums[block_size / warp_size];
  __shared__ int warp_firsts[block_size / warp_size];
  double sum = 0;
  int first_bad = tree.n;
  for (Offset j = blockIdx.x * block_size + thread(); j < tree.n;
       j += Offset{summary_count} * block_size) {
    const double term = log(tree.diagonal[j]);
    sum += term;
    if (!isfinite(term)) first_bad = min(first_bad, static_cast<int>(j));
  }
  sum = warp_sum(sum);
  first_bad = __reduce_min_sync(whole_warp, first_bad);
  if (lane() == 0) {
    warp_sums[warp()] = sum;
    warp_firsts[warp()] = first_bad;
  }
  __syncthreads();
  if (thread() != 0) return;
  for (int w = 1; w < block_size / warp_size; ++w) {
    sum += warp_sums[w];
    first_bad = min(first_bad, warp_firsts[w]);
  }
  summaries[blockIdx.x] = {sum, first_bad};
}

}  // namespace

void launch_summarize_diagonal(const DeviceTree& tree, DiagonalSummary* summaries,
                               cudaStream_t stream) {
  summarize_diagonal<<<summary_count, block_size, 0, stream>>>(tree, summaries);
}

}  // namespace accel
