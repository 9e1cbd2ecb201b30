#include "kernels/sweep.cuh"

// Substitution through small fronts: a warp for each front and right-hand side.
namespace accel {
namespace {

constexpr int block_warps = 4;

/// A lane holds rows lane, lane + 32 and so on.
constexpr int rows_per_lane = tallest_small_front / warp_size;

/// Columns that are loaded together, ahead of the chain of dependent steps.
constexpr int batch = 4;

__device__ int row_of(int slot) {
  return slot * warp_size + lane();
}

/// Loads this lane's part of L under the diagonal, in `batch` columns from `first`.
__device__ void load_columns(const DeviceTree& tree, const Front& front, int first,
                             Scalar (&l)[batch][rows_per_lane]) {
#pragma unroll
  for (int b = 0; b < batch; ++b) {
#pragma unroll
    for (int slot = 0; slot < rows_per_lane; ++slot) {
      const int i = row_of(slot);
      const int j = first + b;
      l[b][slot] = j < front.width && j < i && i < front.height() ? tree.arena[front.at(i, j)] : 0;
    }
  }
}

__device__ void forward(const DeviceTree& tree, const Front& front, const FrontVector& vector) {
  __shared__ Scalar assembled[block_warps][tallest_small_front];
  Scalar* const sum = assembled[warp()];
#pragma unroll
  for (int slot = 0; slot < rows_per_lane; ++slot) {
    sum[row_of(slot)] = vector.right_hand_side(row_of(slot));
  }
  __syncwarp();
  for (int c = 0; c < front.child_count; ++c) {
    const Child child = tree.children[front.first_child + c];
    for (int i = lane(); i < child.below; i += warp_size) vector.add_from(child, i, sum, 0);
    __syncwarp();
  }

  Scalar x[rows_per_lane];
#pragma unroll
  for (int slot = 0; slot < rows_per_lane; ++slot) x[slot] = sum[row_of(slot)];
#pragma unroll
  for (int pivots = 0; pivots < rows_per_lane; ++pivots) {
    const Scalar scale = vector.reciprocal_pivot(row_of(pivots));
    const int end = min(front.width, (pivots + 1) * warp_size);
    for (int first = pivots * warp_size; first < end; first += batch) {
      Scalar l[batch][rows_per_lane];
      load_columns(tree, front, first, l);
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const Scalar solved = from_lane(x[pivots] * scale, (first + b) % warp_size);
#pragma unroll
        for (int slot = pivots; slot < rows_per_lane; ++slot) x[slot] -= l[b][slot] * solved;
      }
    }
    if (row_of(pivots) < front.height()) vector.store_forward(row_of(pivots), x[pivots] * scale);
  }
}

__device__ void backward(const DeviceTree& tree, const Front& front, const FrontVector& vector) {
  Scalar x[rows_per_lane];
#pragma unroll
  for (int slot = 0; slot < rows_per_lane; ++slot) x[slot] = vector.load(row_of(slot));
#pragma unroll
  for (int pivots = rows_per_lane - 1; pivots >= 0; --pivots) {
    const Scalar scale = vector.reciprocal_pivot(row_of(pivots));
    const int last = min(front.width, (pivots + 1) * warp_size) - 1;
    for (int first = last / batch * batch; first >= pivots * warp_size; first -= batch) {
      Scalar l[batch][rows_per_lane];
      load_columns(tree, front, first, l);
#pragma unroll
      for (int b = batch - 1; b >= 0; --b) {
        Scalar known = 0;
#pragma unroll
        for (int slot = pivots; slot < rows_per_lane; ++slot) known += l[b][slot] * x[slot];
        known = warp_sum(known);
        if (row_of(pivots) == first + b) x[pivots] = (x[pivots] - known) * scale;
      }
    }
    if (row_of(pivots) < front.width) vector.store_solution(row_of(pivots), x[pivots]);
  }
}

template <Direction direction>
__global__ void sweep_small(DeviceTree tree, DeviceVectors vectors, Tasks tasks) {
  const Offset item = Offset{blockIdx.x} * block_warps + warp();
  if (item / vectors.columns >= tasks.count) return;
  const Front front = tree.fronts[tree.tasks[tasks.first + item / vectors.columns].front];
  const FrontVector vector(tree, vectors, front, static_cast<int>(item % vectors.columns));
  (direction == Direction::forward ? forward : backward)(tree, front, vector);
}

}  // namespace

void launch(const SweepSmall& step, const DeviceTree& tree, const DeviceVectors& vectors,
            cudaStream_t stream) {
  const auto kernel = step.direction == Direction::forward ? sweep_small<Direction::forward>
                                                           : sweep_small<Direction::backward>;
  const Offset items = Offset{step.tasks.count} * vectors.columns;
  const auto blocks = static_cast<unsigned>((items + block_warps - 1) / block_warps);
  kernel<<<blocks, block_warps * warp_size, 0, stream>>>(tree, vectors, step.tasks);
}

}  // namespace accel
