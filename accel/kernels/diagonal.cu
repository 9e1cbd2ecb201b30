#include <cmath>

#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

namespace accel {
namespace {

constexpr int block_size = 256;

__global__ void copy_diagonal(Front front, const int* info, DeviceTree tree) {
  const int j = static_cast<int>(blockIdx.x) * block_size + thread();
  if (j >= front.width) return;
  const bool failed = *info != 0 && j >= *info - 1;
  tree.diagonal[front.first_column + j] = failed ? NAN : tree.arena[front.at(j, j)];
}

/// The shares and the order of each sum are fixed, so the log-determinant repeats exactly.
__global__ void summarize_diagonal(DeviceTree tree, DiagonalSummary* summaries) {
  __shared__ DiagonalSummary of_warp[block_size / warp_size];
  DiagonalSummary own{0, tree.n};
  for (Offset j = blockIdx.x * block_size + thread(); j < tree.n;
       j += Offset{summary_count} * block_size) {
    const double term = log(tree.diagonal[j]);
    own.log_sum += term;
    if (!isfinite(term)) own.first_bad = min(own.first_bad, static_cast<int>(j));
  }
  own = {warp_sum(own.log_sum), __reduce_min_sync(whole_warp, own.first_bad)};
  if (lane() == 0) of_warp[warp()] = own;
  __syncthreads();
  if (thread() != 0) return;
  for (int w = 1; w < block_size / warp_size; ++w) {
    own = {own.log_sum + of_warp[w].log_sum, min(own.first_bad, of_warp[w].first_bad)};
  }
  summaries[blockIdx.x] = own;
}

}  // namespace

void launch_copy_diagonal(const Front& front, const int* info, const DeviceTree& tree,
                          cudaStream_t stream) {
  const int blocks = (front.width + block_size - 1) / block_size;
  copy_diagonal<<<blocks, block_size, 0, stream>>>(front, info, tree);
}

void launch_summarize_diagonal(const DeviceTree& tree, DiagonalSummary* summaries,
                               cudaStream_t stream) {
  summarize_diagonal<<<summary_count, block_size, 0, stream>>>(tree, summaries);
}

}  // namespace accel
