#pragma once

#include "analysis/symbolic/supernodes.hpp"
#include "support/view.hpp"

// How the CPU stores a front. Rows and columns are positions in the front, which is padded with
// rows of zeros to whole slivers. Real is Scalar, or float for a factor in single precision.
namespace cholfact {

/// A sliver is this many rows, whose doubles in one column fill a cache line.
constexpr Index sliver = 8;

/// The side of a block, which is one task's share of a front. A column of blocks is a strip. Sums
/// are taken a strip at a time, so this decides the bits of the result and the threads do not.
constexpr Index block_side = 192;

/// A matrix of whole slivers in memory that something else owns.
template <class Real>
struct BasicBlock {
  Real* data = nullptr;
  Index rows = 0;
  /// Those that are stored. They start within the first sliver.
  Range columns;
  Index sliver_step = sliver;
  Index column_step = sliver;
  /// Unless this is null, the kernels that say so read column j times signs[j].
  const Real* signs = nullptr;

  [[nodiscard]] Count row_offset(Index i) const {
    const auto row = static_cast<unsigned>(i);
    return Count{row / sliver} * sliver_step + row % sliver;
  }
  [[nodiscard]] Real* at(Index i, Index j) const {
    return data + row_offset(i) + Count{j - columns.begin} * column_step;
  }
  [[nodiscard]] BasicBlock row_block(Range i) const {
    return {data + row_offset(i.begin), i.size(), columns, sliver_step, column_step, signs};
  }
};

using Block = BasicBlock<Scalar>;

/// Where column j starts in a matrix whose strips leave out the rows above their diagonal blocks.
inline Count packed_column_offset(Index stride, Index j, Index strip_width = block_side) {
  const Count top = j / strip_width * strip_width;
  return Count{j} * stride - top * (top - strip_width) / 2 - top * (j - top);
}

/// A supernode's columns of L. A strip lies sliver after sliver, and a sliver column after column.
/// That is the order in which products and solves read it, so nothing is ever packed for them.
template <class Real>
class BasicTiledPanel {
 public:
  BasicTiledPanel(Real* data, const Supernode& front)
      : data_(data), width_(front.width), height_(round_up(front.height(), sliver)) {}

  [[nodiscard]] static Count size(const Supernode& front) {
    return packed_column_offset(round_up(front.height(), sliver), front.width);
  }

  [[nodiscard]] Index height() const { return height_; }
  [[nodiscard]] Index strip_count() const { return divide_up(width_, block_side); }
  [[nodiscard]] Index block_count() const { return divide_up(height_, block_side); }
  [[nodiscard]] Range columns(Index strip) const {
    return Range{0, width_}.piece(strip, block_side);
  }
  [[nodiscard]] Range rows(Index block) const { return Range{0, height_}.piece(block, block_side); }

  /// The rows are whole slivers, and none is above the strip's diagonal block.
  [[nodiscard]] BasicBlock<Real> block(Range rows, Index strip) const {
    const auto [top, end] = columns(strip);
    const Index width = end - top;
    return {data_ + packed_column_offset(height_, top) + Count{rows.begin - top} * width,
            rows.size(),
            {0, width},
            sliver * width};
  }

  /// At positions i >= j.
  [[nodiscard]] Real& entry(Index i, Index j) const {
    const Index top = j / block_side * block_side;
    return *block({top, height_}, j / block_side).at(i - top, j - top);
  }

 private:
  Real* data_;
  Index width_;
  Index height_;
};

using TiledPanel = BasicTiledPanel<Scalar>;

/// The lower triangle of an update matrix, by columns.
template <class Real>
class BasicUpdateMatrix {
 public:
  /// An ordinary square, as a GPU makes it.
  BasicUpdateMatrix(Real* data, Index stride) : data_(data), stride_(stride) {}

  /// Packed in strips. Its slivers line up with the panel's, so the first may start among the
  /// pivots. Rows and columns of its blocks count from there.
  BasicUpdateMatrix(Real* data, const Supernode& front)
      : data_(data),
        stride_(round_up(front.width % sliver + front.below, sliver)),
        skew_(front.width % sliver),
        packed_(true) {
    // With an odd number of cache lines in a column, those of a block spread over the cache's sets.
    if (stride_ > block_side) stride_ |= sliver;
  }

  [[nodiscard]] static Count size(const Supernode& front) {
    const BasicUpdateMatrix shape(nullptr, front);
    return shape.start_of(shape.skew_ + front.below);
  }

  /// The blocks along each side of a packed matrix.
  [[nodiscard]] static Index block_count(const Supernode& front) {
    return front.below == 0 ? 0 : divide_up(front.width % sliver + front.below, block_side);
  }

  /// Item i of the result is the entry (i, j), for i >= j. Both count the rows below the pivots.
  [[nodiscard]] Real* column(Index j) const {
    if (!packed_) return data_ + Count{j} * stride_;
    const Index top = (skew_ + j) / block_side * block_side;
    return data_ + (start_of(skew_ + j) + skew_ - top);
  }

  /// Of a packed matrix. The columns start a strip, and stay within it.
  [[nodiscard]] BasicBlock<Real> block(Range rows, Range columns) const {
    const Index first = std::max(columns.begin, skew_);
    return {data_ + start_of(first) + (rows.begin - columns.begin),
            rows.size(),
            {first - columns.begin, columns.size()},
            sliver,
            stride_ - columns.begin};
  }

 private:
  [[nodiscard]] Count start_of(Index column) const {
    return packed_column_offset(stride_, column) - Count{skew_} * stride_;
  }

  Real* data_;
  Index stride_;
  Index skew_ = 0;
  bool packed_ = false;
};

using UpdateMatrix = BasicUpdateMatrix<Scalar>;

}  // namespace cholfact
