#pragma once

#include <cmath>

#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

// What the two kernels of substitution share.
//
// The forward sweep mirrors the factorization: a front gathers its children's update vectors in a
// fixed order and leaves one of its own, so no sum needs an atomic. The backward sweep only reads
// the solution of its ancestors. A value is its own signal that it is ready, which saves the chain
// of dependent tiles a fence and a trip to memory at every link.
namespace accel {

/// One front's view of some right-hand sides. Rows are positions in the front.
template <int Columns>
class FrontVectors {
 public:
  using Row = Scalar[Columns];

  /// Takes the columns first, first + step and so on. Past the pass's last they count as zeros.
  __device__ FrontVectors(const DeviceTree& tree, const DeviceVectors& vectors, const Front& front,
                          int first, int step = 1)
      : tree_(tree), vectors_(vectors), front_(front), first_(first), step_(step) {}

  /// b at a pivot, and 0 below.
  __device__ void load_b(int row, Row& values) const {
    const bool exists = row < front_.width;
    load(vectors_.outer + (exists ? tree_.permutation[front_.first_column + row] : 0), tree_.n,
         exists, values);
  }

  /// Item i of a child's update vector, or 0 for a negative i.
  __device__ void await_update(const Child& child, int i, Row& values) const {
    await(vectors_.updates + child.rows + i, tree_.row_count, i >= 0, values);
  }

  /// y at a pivot, and 0 below.
  __device__ void await_y(int row, Row& values) const {
    await(vectors_.y + front_.first_column + row, y_stride(), row < front_.width, values);
  }

  /// The same, once the forward sweep has ended.
  __device__ void load_y(int row, Row& values) const {
    load(vectors_.y + front_.first_column + row, y_stride(), row < front_.width, values);
  }

  /// The row of L at a position, or -1 from `end` on.
  [[nodiscard]] __device__ int row_of_l(int row, int end) const {
    if (row >= end) return -1;
    return row < front_.width ? front_.first_column + row
                              : tree_.rows[front_.rows + (row - front_.width)];
  }

  /// The solution at a row of L, or 0 at -1.
  __device__ void await_x(int row_of_l, Row& values) const {
    if (row_of_l >= tree_.n) return load(vectors_.y + row_of_l, y_stride(), true, values);
    await(vectors_.x + row_of_l, tree_.n, row_of_l >= 0, values);
  }

  [[nodiscard]] __device__ Scalar reciprocal_pivot(int row) const {
    return row < front_.width ? 1 / tree_.diagonal[front_.first_column + row] : 1;
  }

  __device__ void store_forward(int row, const Row& values) const {
    if (row < front_.width) {
      publish(vectors_.y + front_.first_column + row, y_stride(), values);
    } else {
      publish(vectors_.updates + front_.rows + (row - front_.width), tree_.row_count, values);
    }
  }

  __device__ void store_solution(int row, const Row& values) const {
    publish(vectors_.x + front_.first_column + row, tree_.n, values);
    publish(vectors_.outer + tree_.permutation[front_.first_column + row], tree_.n, values);
  }

 private:
  static constexpr long long unset = -1;

  [[nodiscard]] __device__ Offset y_stride() const { return Offset{tree_.n} + tree_.boundary; }
  [[nodiscard]] __device__ int column(int c) const { return first_ + c * step_; }
  [[nodiscard]] __device__ bool has(int c) const { return column(c) < vectors_.columns; }

  __device__ void load(const Scalar* row, Offset stride, bool exists, Row& values) const {
#pragma unroll
    for (int c = 0; c < Columns; ++c) values[c] = exists && has(c) ? row[column(c) * stride] : 0;
  }

  __device__ void await(const Scalar* row, Offset stride, bool exists, Row& values) const {
    for (bool missing = true; missing;) {
#pragma unroll
      for (int c = 0; c < Columns; ++c) {
        values[c] = exists && has(c) ? load_relaxed(row + column(c) * stride) : 0;
      }
      missing = false;
#pragma unroll
      for (const Scalar value : values) missing |= __double_as_longlong(value) == unset;
    }
  }

  /// All bits set is a NaN, which an input might pass on. Another NaN takes its place.
  __device__ void publish(Scalar* row, Offset stride, const Row& values) const {
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
      const bool looks_unset = __double_as_longlong(values[c]) == unset;
      if (has(c)) store_relaxed(row + column(c) * stride, looks_unset ? NAN : values[c]);
    }
  }

  const DeviceTree& tree_;
  const DeviceVectors& vectors_;
  const Front& front_;
  int first_;
  int step_;
};

/// The number of the block's turn in its launch. The block must not have diverged.
__device__ inline int take_ticket(int* counter) {
  __shared__ int ticket;
  if (thread() == 0) ticket = atomicAdd(counter, 1) + 1;
  __syncthreads();
  return ticket;
}

/// Calls prepare(direction, columns) for each version of a kernel, until one fails.
template <class Prepare>
cudaError_t for_each_sweep(const Prepare& prepare) {
  cudaError_t status = cudaSuccess;
  for (int i = 0; i < 4 && status == cudaSuccess; ++i) {
    status = prepare(i < 2 ? Direction::forward : Direction::backward, i % 2 == 0 ? 1 : solve_columns);
  }
  return status;
}

}  // namespace accel
