#pragma once

#include <cmath>

#include "kernels/landings.cuh"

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

  /// A pivot's row in the caller's vectors, or -1 below the pivots.
  [[nodiscard]] __device__ int outer_row(int row) const {
    return row < front_.width ? tree_.permutation[front_.first_column + row] : -1;
  }

  __device__ void load_b(int outer_row, Row& values) const {
    load(vectors_.outer + outer_row, tree_.n, outer_row >= 0, values);
  }

  /// Adds these items of the update vectors in order, but for the negative ones.
  template <int Count>
  __device__ void add_updates(const Offset (&items)[Count], Row& sum) const {
    Row terms[Count];
    for (bool ready = false; !ready;) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        poll(vectors_.updates + items[i], tree_.row_count, items[i] >= 0, terms[i]);
      }
      ready = true;
#pragma unroll
      for (const Row& term : terms) ready &= is_set(term);
    }
#pragma unroll
    for (int i = 0; i < Count * Columns; ++i) sum[i % Columns] += terms[i / Columns][i % Columns];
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

  __device__ void store_solution(int row, int outer_row, const Row& values) const {
    publish(vectors_.x + front_.first_column + row, tree_.n, values);
    publish(vectors_.outer + outer_row, tree_.n, values);
  }

 private:
  static constexpr long long unset = -1;

  [[nodiscard]] __device__ Offset y_stride() const {
    return Offset{tree_.n} + tree_.boundary;
  }
  [[nodiscard]] __device__ int column(int c) const {
    return first_ + c * step_;
  }
  [[nodiscard]] __device__ bool has(int c) const {
    return column(c) < vectors_.columns;
  }

  __device__ void load(const Scalar* row, Offset stride, bool exists, Row& values) const {
#pragma unroll
    for (int c = 0; c < Columns; ++c) values[c] = exists && has(c) ? row[column(c) * stride] : 0;
  }

  __device__ void poll(const Scalar* row, Offset stride, bool exists, Row& values) const {
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
      values[c] = exists && has(c) ? load_relaxed(row + column(c) * stride) : 0;
    }
  }

  __device__ static bool is_set(const Row& values) {
    bool set = true;
#pragma unroll
    for (const Scalar value : values) set &= __double_as_longlong(value) != unset;
    return set;
  }

  __device__ void await(const Scalar* row, Offset stride, bool exists, Row& values) const {
    do {
      poll(row, stride, exists, values);
    } while (!is_set(values));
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

/// The children whose update vectors are waited for together, as far as the registers allow.
ACCEL_SHARED constexpr int children_at_once(int columns) {
  return columns == 1 ? 4 : 1;
}

/// Where the item of a child's update vector that lands in this row of a tile is, or -1.
__device__ inline Offset update_item(Offset childs_rows, Landing landing, int row) {
  const int source = source_of(landing, row);
  return source < 0 ? -1 : childs_rows + source;
}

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
    status =
        prepare(i < 2 ? Direction::forward : Direction::backward, i % 2 == 0 ? 1 : solve_columns);
  }
  return status;
}

}  // namespace accel
