#pragma once

#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

// What the two kernels of substitution share.
//
// The forward sweep mirrors the factorization: a front gathers its children's update vectors in a
// fixed order and leaves one of its own, so no sum needs an atomic. The backward sweep only reads
// the solution of its ancestors.
namespace accel {

/// One front's view of one right-hand side. Rows are positions in the front.
class FrontVector {
 public:
  __device__ FrontVector(const DeviceTree& tree, const DeviceVectors& vectors, const Front& front,
                         int column)
      : tree_(tree),
        front_(front),
        outer_(vectors.outer + Offset{column} * tree.n),
        inner_(vectors.inner + Offset{column} * (tree.n + tree.boundary)),
        updates_(vectors.updates + column * tree.row_count) {}

  /// b at a pivot, and 0 below.
  [[nodiscard]] __device__ Scalar right_hand_side(int row) const {
    return row < front_.width ? outer_[tree_.permutation[front_.first_column + row]] : 0;
  }

  /// Adds item i of a child's update vector to a target that starts at `first_row`.
  __device__ void add_from(const Child& child, int i, Scalar* target, int first_row) const {
    target[tree_.parent_positions[child.rows + i] - first_row] += updates_[child.rows + i];
  }

  /// The latest value of a row, or 0 past the front's end. It skips the multiprocessor's own cache,
  /// since another block of the same launch may have written it.
  [[nodiscard]] __device__ Scalar load(int row) const {
    if (row >= front_.height()) return 0;
    const int width = front_.width;
    return __ldcg(inner_ + (row < width ? front_.first_column + row
                                        : tree_.rows[front_.rows + (row - width)]));
  }

  [[nodiscard]] __device__ Scalar reciprocal_pivot(int row) const {
    return row < front_.width ? 1 / tree_.diagonal[front_.first_column + row] : 1;
  }

  __device__ void store_forward(int row, Scalar value) const {
    if (row < front_.width) {
      inner_[front_.first_column + row] = value;
    } else {
      updates_[front_.rows + (row - front_.width)] = value;
    }
  }

  __device__ void store_solution(int row, Scalar value) const {
    inner_[front_.first_column + row] = value;
    outer_[tree_.permutation[front_.first_column + row]] = value;
  }

 private:
  const DeviceTree& tree_;
  const Front& front_;
  Scalar* outer_;
  Scalar* inner_;
  Scalar* updates_;
};

}  // namespace accel
