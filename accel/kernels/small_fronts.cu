#include "kernels/assembly.cuh"
#include "kernels/shared_cholesky.cuh"

namespace accel {
namespace {

constexpr int most_threads = 256;

/// For a height that is a multiple of 8, this keeps fragments free of bank conflicts.
constexpr int stride_for(int height) {
  return height + 2;
}

constexpr int shared_bytes_for(int height) {
  return stride_for(height) * height * static_cast<int>(sizeof(Scalar));
}

/// A block assembles one front in shared memory, factors it, and writes it out.
__global__ void __launch_bounds__(most_threads, 2)
    factor_small(DeviceTree tree, const Task* tasks, int stride) {
  const Front front = tree.fronts[tasks[blockIdx.x].front];
  const SharedMatrix a{shared_scalars(), stride};
  const int height = front.height();

  for (int i = thread(); i < stride * height; i += threads()) a.data[i] = 0;
  __syncthreads();
  add_entries(tree, front.first_bucket, a);
  __syncthreads();
  for (int c = 0; c < front.child_count; ++c) {
    const Child child = tree.children[front.first_child + c];
    extend_add(tree, child, {0, child.below}, {0, child.below}, a, 0, 0);
    __syncthreads();
  }

  eliminate_in_shared(a, height, front.width, tree.diagonal + front.first_column);

  for (int j = warp(); j < height; j += warps()) {
    for (int i = j + lane(); i < height; i += warp_size) tree.arena[front.at(i, j)] = a(i, j);
  }
}

}  // namespace

cudaError_t prepare_small_fronts() {
  return cudaFuncSetAttribute(factor_small, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              shared_bytes_for(tallest_small_front));
}

void launch(const FactorSmall& step, const DeviceTree& tree, cudaStream_t stream) {
  // The less shared memory a block takes, the more blocks share a multiprocessor's registers.
  const int block = step.height <= 32 ? 32 : step.height <= 48 ? 64 : step.height <= 64 ? 128 : 256;
  factor_small<<<step.tasks.count, block, shared_bytes_for(step.height), stream>>>(
      tree, tree.tasks + step.tasks.first, stride_for(step.height));
}

}  // namespace accel
