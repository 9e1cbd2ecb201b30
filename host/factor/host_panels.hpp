#pragma once

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/factor.hpp"
#include "factor/panel_layout.hpp"

namespace cholfact {

/// The panels of a tree in host memory that something else owns: the CPU's own, or a GPU's copy.
struct HostPanels {
  const AssemblyTree* tree;
  const PanelLayout* layout;
  Scalar* data;

  /// The entry at positions i >= j of a front.
  [[nodiscard]] Scalar entry(Index f, Index i, Index j) const {
    return layout->places[f].entry(data, tree->fronts[f], i, j);
  }

  /// As Factor::visit_panels.
  void visit(Workers& workers, const VisitPanel& visit) const;

  /// As TreeFactor::move_columns. Columns that come in get zeros wherever they are padded.
  void move_columns(Transit transit, Range columns, Scalar* packed) const;

  /// Of the diagonal, in the order of elimination: 1 or -1.
  void copy_signs(Scalar* signs) const;
};

}  // namespace cholfact
