#pragma once

#include <cstring>

#include "cpu/kernels.hpp"
#include "factor/host_panels.hpp"

// Copies between an ordinary matrix and a tiled block, whose slivers the kernels read in one piece.
namespace cholfact {

/// Calls move(in_matrix, in_block, height) for the part of each column in each sliver. The matrix's
/// row 0 is the block's `first_row`.
template <class Value, class Real, class Move>
void for_each_sliver(BasicView<Value> matrix, const BasicBlock<Real>& block, Index first_row,
                     const Move& move) {
  for (Index i = 0, height = 0; i < matrix.rows; i += height) {
    height = std::min(sliver - (first_row + i) % sliver, matrix.rows - i);
    Real* place = block.at(first_row + i, 0);
    for (Index j = 0; j < matrix.columns; ++j, place += sliver) {
      // The hardware follows neither so many columns nor the leap to the next sliver.
      __builtin_prefetch(&matrix(i, j) + 2 * sliver, 0, 2);
      __builtin_prefetch(place + block.sliver_step, 0, 2);
      // A constant length takes no call.
      height == sliver ? move(&matrix(i, j), place, sliver) : move(&matrix(i, j), place, height);
    }
  }
}

template <class Real>
void copy_to_tiles(ConstViewOf<Real> from, const BasicBlock<Real>& to, Index first_row = 0) {
  for_each_sliver(from, to, first_row, [](const Real* source, Real* target, Index height) {
    std::memcpy(target, source, height * sizeof(Real));
  });
}

template <class Real>
void copy_from_tiles(const BasicBlock<Real>& from, BasicView<Real> to) {
  for_each_sliver(to, from, 0, [](Real* target, const Real* source, Index height) {
    std::memcpy(target, source, height * sizeof(Real));
  });
}

/// Copies a matrix to a block of its own in the scratch, with zeros under its last row.
template <class Real>
BasicBlock<Real> tiled_copy(ConstViewOf<Real> from, Real* scratch) {
  const BasicBlock<Real> block{
      scratch, round_up(from.rows, sliver), {0, from.columns}, sliver * from.columns};
  if (block.rows > from.rows)
    std::fill_n(block.at(block.rows - sliver, 0), block.sliver_step, Real{0});
  copy_to_tiles(from, block);
  return block;
}

/// Copies rows of a strip into the form that the kernels read.
template <class Real>
Block tile(const BasicPanel<Real>& panel, Range rows, Range columns, Scalar* storage) {
  const Block block{storage, rows.size(), {0, columns.size()}, sliver * columns.size()};
  const Index width = panel.diagonal.rows;
  std::fill_n(storage, rows.size() * columns.size(), Scalar{0});
  for (Index j = columns.begin; j < columns.end; ++j) {
    const auto copy_rows = [&](Range some, const Real* from, Index origin) {
      for (Index i = some.begin; i < some.end; ++i) {
        *block.at(i - rows.begin, j - columns.begin) = from[i - origin];
      }
    };
    copy_rows(overlap(rows, {j, width}), panel.diagonal.column(j), 0);
    copy_rows(overlap(rows, {width, width + panel.below.rows}), panel.below.column(j), width);
  }
  return block;
}

/// Those rows of any panel. Unless it is tiled, they are copied to the storage.
inline Block block_of(const PanelPlace& place, Scalar* panels, const Supernode& front, Range rows,
                      Index strip, Scalar* storage) {
  const TiledPanel tiled(panels + place.offset, front);
  return place.is_tiled() ? tiled.block(rows, strip)
                          : tile(place.in(panels, front), rows, tiled.columns(strip), storage);
}

/// The same for a single factor, whose rows are always copied, as doubles.
inline Block widened(const HostPanels& factor, Index f, Range rows, Index strip,
                     const Kernels& kernels, Scalar* storage) {
  const Supernode& front = factor.tree->fronts[f];
  const PanelPlace& place = factor.layout->places[f];
  if (!place.is_tiled())
    return tile(place.in(factor.floats(), front), rows, TiledPanel(nullptr, front).columns(strip),
                storage);
  const BasicBlock<float> l = factor.single_panel(f).block(rows, strip);
  kernels.widen(l.data, Count{l.rows} * l.columns.size(), storage);
  return {storage, l.rows, l.columns, l.sliver_step};
}

}  // namespace cholfact
