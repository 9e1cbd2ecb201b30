#pragma once

#include <vector>

#include "accel/accel.h"
#include "plan/front_classes.hpp"

namespace accel {

/// The host's tree, rearranged so that a thread block finds its own part of the assembly without a
/// search.
struct Tables {
  /// The tree must be valid.
  Tables(const accel_tree& tree, const FrontClasses& classes);

  std::vector<Front> fronts;
  std::vector<Child> children;
  /// See Front::splits.
  std::vector<int> splits;
  /// The entries of A in buckets: one for each small front, and one for each tile of other panels.
  std::vector<Offset> bucket_start;
  std::vector<Entry> entries;
  /// The length of the tree's `rows` and `parent_positions`.
  Offset row_count = 0;
};

}  // namespace accel
