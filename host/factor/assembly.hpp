#pragma once

#include "analysis/symbolic/assembly_tree.hpp"
#include "support/values.hpp"

namespace cholfact {

/// An entry of a front of floats, to which A's are added. The product of the scales may overflow.
struct ScaledEntry {
  void operator+=(Scalar value) const { *place += static_cast<float>(value * of_row * of_column); }

  float* place;
  Scalar of_row;
  Scalar of_column;
};

/// Where the entries of A go in a front, in compressed columns that something else owns.
struct FrontEntries {
  const Count* start;
  const Index* rows;
  /// For each, its index among the values.
  const Count* sources;

  /// Those of a tree's front, whose rows are its positions.
  static FrontEntries of(const AssemblyTree& tree, Index f) {
    return {&tree.entry_start[tree.fronts[f].first_column], tree.entry_positions.data(),
            tree.entry_sources.data()};
  }

  /// Adds what column j of A + shift I has in the `wanted` rows. at(i) is the front's entry in row
  /// i of that column. `diagonal` is the row of its diagonal entry, or `none` if another rank has
  /// it.
  template <class At>
  void add_column(const Values& values, Index j, Index diagonal, Range wanted, const At& at) const {
    for (Count p = start[j]; p < start[j + 1]; ++p) {
      if (wanted.contains(rows[p])) at(rows[p]) += values.entries[sources[p]];
    }
    if (values.shift != 0 && wanted.contains(diagonal)) at(diagonal) += values.shift;
  }

  /// The diagonal entry of A + shift I in column j, which lies in the row `diagonal`.
  [[nodiscard]] Scalar diagonal_entry(const Values& values, Index j, Index diagonal) const {
    for (Count p = start[j]; p < start[j + 1]; ++p) {
      if (rows[p] == diagonal) return values.entries[sources[p]] + values.shift;
    }
    return values.shift;
  }
};

}  // namespace cholfact
