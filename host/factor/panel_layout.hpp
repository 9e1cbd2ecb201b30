#pragma once

#include <vector>

#include "factor/front_layout.hpp"

namespace cholfact {

/// A supernode's columns of L, as a GPU makes them. The upper triangle of `diagonal` holds nothing.
template <class Real>
struct BasicPanel {
  BasicView<Real> diagonal;
  BasicView<Real> below;
};
using Panel = BasicPanel<Scalar>;

/// The panel of a folded front, in either form.
template <class Real>
struct BasicLeaf {
  [[nodiscard]] Index width() const { return panel.columns.end; }
  [[nodiscard]] Real diagonal(Index i, Index j) const { return *panel.at(i, j); }
  [[nodiscard]] const Real& below(Index i, Index j) const { return *panel.at(below_row + i, j); }

  BasicBlock<Real> panel;
  Index below_row = 0;
  Index below_count = 0;
};
using Leaf = BasicLeaf<Scalar>;
static_assert(widest_folded <= sliver);

/// Where a panel lies in an array: as a TiledPanel, or with a stride as a Panel. Padding rows may
/// part the latter's diagonal block from the rows below.
struct PanelPlace {
  Count offset = 0;
  Index stride = 0;
  Index below_row = 0;

  [[nodiscard]] bool is_tiled() const { return stride == 0; }

  template <class Real>
  [[nodiscard]] BasicPanel<Real> in(Real* storage, const Supernode& front) const {
    return {{storage + offset, front.width, front.width, stride},
            {storage + offset + below_row, front.below, front.width, stride}};
  }

  template <class Real>
  [[nodiscard]] BasicLeaf<Real> leaf_in(Real* storage, const Supernode& front) const {
    const Range columns{0, front.width};
    if (!is_tiled())
      return {{storage + offset, 0, columns, sliver, stride}, below_row, front.below};
    return {{storage + offset, 0, columns, sliver * front.width}, front.width, front.below};
  }

  /// The entry at positions i >= j of the front, in either form.
  template <class Real>
  [[nodiscard]] Real& entry(Real* storage, const Supernode& front, Index i, Index j) const {
    if (is_tiled()) return BasicTiledPanel<Real>(storage + offset, front).entry(i, j);
    const BasicPanel<Real> panel = in(storage, front);
    return i < front.width ? panel.diagonal(i, j) : panel.below(i - front.width, j);
  }
};

struct PanelLayout {
  explicit PanelLayout(Index front_count = 0) : places(front_count) {}

  std::vector<PanelPlace> places;
  Count size = 0;
};

}  // namespace cholfact
