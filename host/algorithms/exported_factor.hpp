#pragma once

#include <span>

#include "cholfact/matrix.hpp"
#include "factor/host_panels.hpp"

// L in compressed columns, without the zeros that pad supernodes.
namespace cholfact {

struct RowAndColumn {
  Index row;
  Index column;
};

/// Calls visit(row, column) for each entry of A, as the tree numbers them.
template <class Visit>
void for_each_entry_of_a(const AssemblyTree& tree, const Visit& visit) {
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Supernode& front = tree.fronts[f];
    for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
      for (Count p = tree.entry_start[j]; p < tree.entry_start[j + 1]; ++p) {
        visit(tree.row_at(f, tree.entry_positions[p]), j);
      }
    }
  }
}

/// Calls visit(row, column, value) for what is not zero in a front's panel, down each column.
template <class Visit>
void for_each_value_of_l(const HostFactor& factor, Index f, const Visit& visit) {
  const Supernode& front = factor.tree->fronts[f];
  const PanelPlace place = factor.layout->places[f];
  for (Index j = 0; j < front.width; ++j) {
    for (Index i = j; i < front.height(); ++i) {
      const Scalar value = place.entry(factor.panels, front, i, j);
      if (value != 0) visit(factor.tree->row_at(f, i), front.first_column + j, value);
    }
  }
}

/// The factor of a lower triangle with these entries, in any order, but with zeros as its values.
TriangularMatrix blank_factor(Index n, std::vector<RowAndColumn> entries, Count nnz_l);

/// Sets the values of a blank factor. It is quick while they go down a column. Threads may each
/// have one, for different columns.
class FactorFiller {
 public:
  explicit FactorFiller(TriangularMatrix& l) : l_(l) {}

  /// The factor must have that entry.
  void set(Index row, Index column, Scalar value) {
    if (column != column_ || l_.rows[entry_] > row) entry_ = l_.column_start[column];
    column_ = column;
    while (l_.rows[entry_] < row) ++entry_;
    l_.values[entry_] = value;
  }

 private:
  TriangularMatrix& l_;
  Index column_ = none;
  Count entry_ = 0;
};

/// For a tree without a boundary. `places` has the number in the result of each of its columns.
TriangularMatrix export_factor(const HostFactor& factor, const Permutation& places, Count nnz_l,
                               int threads);

}  // namespace cholfact
