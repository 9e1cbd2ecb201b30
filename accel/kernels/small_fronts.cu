#include "kernels/assembly.cuh"
#include "kernels/launch.cuh"
#include "kernels/shared_cholesky.cuh"
#include "kernels/stopwatch.cuh"

namespace accel {
namespace {

constexpr int most_threads = 256;

/// For a height that is a multiple of 8, this keeps fragments free of bank conflicts.
ACCEL_SHARED constexpr int stride_for(int height) {
  return height + 2;
}

template <class Real>
constexpr int shared_bytes_for(int height) {
  return stride_for(height) * height * static_cast<int>(sizeof(Real));
}

/// Adds a child's update matrix. No two threads add to one place, so a barrier between children
/// fixes the order of every sum.
template <class Real>
__device__ void extend_add(const DeviceTree& tree, const Child& child,
                           BasicSharedMatrix<Real> target) {
  // Memory latency is what limits this, so a thread starts several loads before it uses one.
  constexpr int batch = 8;
  const int* const positions = tree.parent_positions + child.rows;
  for (int i = lane(); i < child.below; i += warp_size) {
    const int row = positions[i];
    for (int first = warp(); first <= i; first += batch * warps()) {
      Real value[batch];
      int column[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int j = first + b * warps();
        value[b] = j <= i ? tree.arena_of<Real>()[child.update.column(j) + i] : 0;
        column[b] = j <= i ? positions[j] : -1;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (column[b] >= 0) target(row, column[b]) += value[b];
      }
    }
  }
}

template <class Real>
__device__ void add_crowd(const DeviceTree& tree, const Front& front, BasicSharedMatrix<Real> a) {
  const int height = front.height();
  for (int j = warp(); j < height; j += warps()) {
#pragma unroll 3
    for (int i = j + lane(); i < height; i += warp_size)
      a(i, j) += tree.arena_of<Real>()[front.at(i, j)];
  }
}

template <class Real>
__device__ void store(const DeviceTree& tree, const Front& front, BasicSharedMatrix<Real> a) {
  const int height = front.height();
  for (int j = warp(); j < height; j += warps()) {
    for (int i = j + lane(); i < height; i += warp_size)
      tree.arena_of<Real>()[front.at(i, j)] = a(i, j);
  }
  if (thread() >= front.width) return;
  Real* const column = tree.arena_of<Real>() + front.panel.column(thread());
  if (front.width % 2 != 0) column[front.width] = 0;
  if (front.below % 2 != 0) column[front.below_row + front.below] = 0;
}

/// A block assembles one front in shared memory, factors it, and writes it out.
template <class Real, bool Signed>
__global__ void __launch_bounds__(most_threads, 2)
    factor_small(const __grid_constant__ DeviceTree tree, FactorSmall step, WaveClock* clock) {
  Stopwatch stopwatch(clock, warps());
  const Front front = tree.fronts[tree.tasks[step.tasks.first + tree.block()].front];
  const BasicSharedMatrix<Real> a{shared_scalars<Real>(), stride_for(step.height)};

  const Scalar shift = *tree.shift;
  for (int i = thread(); i < a.stride * front.height(); i += threads()) a.data[i] = 0;
  __syncthreads();
  if (shift != 0) {
    if (thread() < front.width)
      a(thread(), thread()) = stored<Real>(tree, front, thread(), thread(), shift);
    __syncthreads();
  }
  add_entries(tree, front, front.first_bucket, 0, 0, a);
  __syncthreads();
  if (front.is_crowded()) {
    add_crowd(tree, front, a);
    __syncthreads();
  }
  for (int c = 0; c < front.child_count; ++c) {
    extend_add(tree, Child(tree.children[front.first_child + c]), a);
    __syncthreads();
  }
  stopwatch.lap(Work::assembly);

  eliminate_in_shared<Signed>(a, front.height(), front.width, tree.diagonal + front.first_column,
                              pivoting_from<Signed>(tree, front.first_column), [&](bool solved) {
                                stopwatch.lap(solved ? Work::potrf : Work::update);
                              });
  store(tree, front, a);
  stopwatch.lap(Work::assembly);
}

}  // namespace

cudaError_t prepare_small_fronts() {
  return grant_shared(factor_small<Scalar, false>, shared_bytes_for<Scalar>(tallest_small_front));
}

cudaError_t prepare_signed_small_fronts() {
  return grant_shared(factor_small<Scalar, true>, shared_bytes_for<Scalar>(tallest_small_front));
}

cudaError_t prepare_single_small_fronts() {
  return grant_shared(factor_small<float, false>, shared_bytes_for<float>(tallest_small_front));
}

Launch launch_of(const FactorSmall& step, const DeviceTree& tree, WaveClock* clock) {
  // The less shared memory a block takes, the more blocks share a multiprocessor's registers.
  const int block = step.height <= 32 ? 32 : step.height <= 48 ? 64 : step.height <= 64 ? 128 : 256;
  return with_form(tree, [&](auto real, auto is_signed) {
    using Real = decltype(real);
    const Grid grid{step.tasks.count, block, shared_bytes_for<Real>(step.height)};
    return Launch(factor_small<Real, is_signed()>, grid, false, tree, step, clock);
  });
}

}  // namespace accel
