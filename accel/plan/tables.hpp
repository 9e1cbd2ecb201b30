#pragma once

#include "caller_threads.hpp"
#include "plan/crowds.hpp"
#include "plan/front_classes.hpp"
#include "plan/matrix_rows.hpp"
#include "plan/table.hpp"

namespace accel {

Layout panel_layout(const accel_tree& tree, const accel_front& front);
Layout update_layout(const accel_tree& tree, const accel_front& front);

/// The host's tree, rearranged so that a thread block finds its own part of the assembly without a
/// search.
struct Tables {
  /// The tree must be valid.
  Tables(const accel_tree& tree, const FrontClasses& classes, const CallerThreads& threads = {});

  Table<Front> fronts;
  Table<Child> children;
  /// See Front::row_maps.
  Table<RowMap> row_maps;
  CrowdSums crowds;
  /// The entries of A in buckets: one for each small or folded front, and one for each tile of
  /// other panels.
  Table<Offset> bucket_start;
  Table<Entry> entries;
  /// For each column, where the value of its diagonal entry of A is, or -1.
  Table<Offset> diagonal_sources;
  MatrixRows matrix_rows;
  /// The length of the tree's `rows` and `parent_positions`.
  Offset row_count = 0;
  /// The rows of tiles in all fronts.
  Offset tile_count = 0;
  /// The end of what is live in the arena after a factorization.
  Offset live_end = 0;
};

}  // namespace accel
