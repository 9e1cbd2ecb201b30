#pragma once

#include <span>
#include <vector>

#include "analysis/symbolic/forest.hpp"
#include "analysis/symbolic/supernodes.hpp"

namespace cholfact {

/// The symbolic factor: a front for each supernode, and the maps that assemble it. A front's
/// positions count its pivot rows from 0 and then the rows below them.
struct AssemblyTree {
  [[nodiscard]] Index n() const { return static_cast<Index>(permutation.size()); }
  [[nodiscard]] Index front_count() const { return static_cast<Index>(fronts.size()); }

  [[nodiscard]] std::span<const Index> rows_of(Index front) const {
    return std::span(rows).subspan(row_start[front], fronts[front].below);
  }
  [[nodiscard]] std::span<const Index> parent_positions_of(Index front) const {
    return std::span(parent_positions).subspan(row_start[front], fronts[front].below);
  }

  /// The entries of A in a front.
  [[nodiscard]] Count first_entry(Index front) const {
    return entry_start[fronts[front].first_column];
  }
  [[nodiscard]] Count entry_count(Index front) const {
    return entry_start[fronts[front].first_column + fronts[front].width] - first_entry(front);
  }

  /// The row of L at a position of the front.
  [[nodiscard]] Index row_at(Index front, Index position) const {
    const Supernode& shape = fronts[front];
    return position < shape.width ? shape.first_column + position
                                  : rows_of(front)[position - shape.width];
  }

  /// The length of the caller's array of values.
  [[nodiscard]] Count value_count() const { return std::ssize(entry_sources) + unread_values; }

  /// Makes the entries take their values from an array of this length. `sources` has an index in it
  /// for each of the values so far, or is empty if they stay where they are.
  void read_values_from(std::span<const Count> sources, Count length);

  /// The row and column in A of the value with this index. It searches, so it suits only errors.
  [[nodiscard]] std::pair<Index, Index> locate_value(Count source) const;

  [[nodiscard]] Count bytes() const;

  Permutation permutation;
  std::vector<Supernode> fronts;
  Forest forest;
  /// If this is the lower part of a larger tree: the rows, numbered from n, that are pivots of
  /// fronts elsewhere. They are the rows below the roots.
  Index boundary = 0;

  /// For each front, its rows below the pivots in increasing order, and the extend-add map: the
  /// position of each of those rows in the parent.
  Array<Count> row_start;
  Array<Index> rows;
  Array<Index> parent_positions;

  /// For each column of L, the entries of A that fall in it: the position of the row in the
  /// column's front, and the index of the value in the caller's array.
  Array<Count> entry_start;
  Array<Index> entry_positions;
  Array<Count> entry_sources;
  /// The caller's values that are no entry's source, as those of a second triangle.
  Count unread_values = 0;
};

AssemblyTree build_assembly_tree(Pattern a, SupernodePartition partition, Workers& workers);

}  // namespace cholfact
