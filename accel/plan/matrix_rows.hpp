#pragma once

#include <vector>

#include "caller_threads.hpp"
#include "plan/descriptors.hpp"
#include "plan/table.hpp"

namespace accel {

/// Both triangles of A by rows, in the caller's numbering, so that a product needs no atomics.
struct MatrixRows {
  /// The tree must be valid. They are empty unless its form has rows.
  MatrixRows(const accel_tree& tree, const CallerThreads& threads);

  Table<Offset> start;
  /// Each row's are in the order of the tree's entries.
  Table<RowEntry> entries;
  std::vector<int> long_rows;
};

}  // namespace accel
