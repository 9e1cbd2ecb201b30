#pragma once

#include <vector>

#include "plan/descriptors.hpp"

namespace accel {

/// What a plan keeps of a front, in case it is inverted.
struct FrontOutline {
  int width;
  int below;
  int parent;
  int wave;
  bool has_one_bucket;
};

/// Where a front lies in the workspace of an inversion. Both matrices count its rows by `index`.
struct InverseFront {
  /// The pivots are padded to an even number, and so are the rows below.
  [[nodiscard]] ACCEL_SHARED int index(int position) const {
    return position < width ? position : position + width % 2;
  }
  [[nodiscard]] ACCEL_SHARED int strips_stride() const { return width + width % 2; }

  /// The inverse in the front's rows and columns, with both triangles.
  Offset square;
  /// For each strip of M, with the diagonal tile D: the transpose of the strip times D^-1.
  Offset strips;
  int side;
  int width;
  int parent;
  int has_one_bucket;
};

/// The work of a selected inversion, from the last wave to the first. A wave's fronts are needed
/// only by the next, so the waves take turns with the two ends of the workspace.
struct InversePlan {
  struct Wave {
    /// These copy from the parent's square, `tiles` columns from `column_tile` on.
    Run gathers;
    /// These fill in the strips, for `tiles` tiles from `row_tile` on.
    Run strips;
    /// These compute one tile of the square or two. Each needs only earlier ones.
    Run products;
    bool is_paired;
  };

  /// Declines unless each front's parent is in the next wave.
  explicit InversePlan(const std::vector<FrontOutline>& outlines);

  std::vector<InverseFront> fronts;
  std::vector<Task> tasks;
  std::vector<Wave> waves;
  Offset workspace_size = 0;
};

}  // namespace accel
