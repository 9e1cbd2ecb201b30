#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ACCEL_SHARED __host__ __device__
#else
#define ACCEL_SHARED
#endif

// The flat records that the host builds once and the kernels read.
namespace accel {

using Scalar = double;
using Offset = std::int64_t;

template <class Item>
constexpr Offset bytes_of(Offset count) {
  return count * Offset{sizeof(Item)};
}

/// The side of the square tiles into which a front is cut.
constexpr int tile_size = 64;

/// The tallest front that a kernel can hold whole.
constexpr int tallest_small_front = 96;

/// The most right-hand sides in one pass over the factor.
constexpr int solve_columns = 8;

ACCEL_SHARED constexpr int tiles_in(int rows) {
  return (rows + tile_size - 1) / tile_size;
}

/// The indices from `begin` up to, but without, `end`.
struct Span {
  int begin;
  int end;

  [[nodiscard]] ACCEL_SHARED int size() const { return end - begin; }
};

/// An accel_front, with its links into the tables. Its tiles cover the pivots and then start afresh
/// below them, so that no tile lies partly in the panel and partly in the update matrix.
struct Front {
  Offset panel;
  Offset update;
  Offset rows;
  Offset first_split;
  Offset first_bucket;
  int first_column;
  int width;
  int below;
  int panel_stride;
  int below_row;
  int update_stride;
  int first_child;
  int child_count;

  [[nodiscard]] ACCEL_SHARED int height() const { return width + below; }
  [[nodiscard]] ACCEL_SHARED int pivot_tiles() const { return tiles_in(width); }
  [[nodiscard]] ACCEL_SHARED int tiles() const { return pivot_tiles() + tiles_in(below); }

  /// The positions that a row or a column of tiles covers.
  [[nodiscard]] ACCEL_SHARED Span span(int tile) const {
    const bool pivots = tile < pivot_tiles();
    const int begin = pivots ? tile * tile_size : width + (tile - pivot_tiles()) * tile_size;
    const int limit = pivots ? width : height();
    return {begin, limit - begin < tile_size ? limit : begin + tile_size};
  }

  [[nodiscard]] ACCEL_SHARED int tile_of(int position) const {
    return position < width ? position / tile_size : pivot_tiles() + (position - width) / tile_size;
  }

  /// Where the front's entry at these positions lies in the arena.
  [[nodiscard]] ACCEL_SHARED Offset at(int row, int column) const {
    if (column >= width) return update + Offset{column - width} * update_stride + (row - width);
    return panel + Offset{column} * panel_stride + (row < width ? row : row - width + below_row);
  }

  /// Where a child's splits start: for each tile, the first row of the child that falls in it.
  [[nodiscard]] ACCEL_SHARED Offset splits(int child) const {
    return first_split + Offset{child} * (tiles() + 1);
  }

  /// The bucket that holds the entries of A in a tile of the panel.
  [[nodiscard]] ACCEL_SHARED Offset bucket(int row_tile, int column_tile) const {
    return first_bucket + Offset{column_tile} * tiles() + row_tile;
  }
};

/// What a parent needs to know of a child. Siblings are consecutive.
struct Child {
  Offset update;
  Offset rows;
  int update_stride;
  int below;
};

/// An entry of A: where its value is, and its place in its tile or its small front.
class Entry {
 public:
  Entry() = default;
  Entry(Offset source, int row, int column) : bits_(source << 16 | row << 8 | column) {}

  [[nodiscard]] ACCEL_SHARED Offset source() const { return bits_ >> 16; }
  [[nodiscard]] ACCEL_SHARED int row() const { return static_cast<int>(bits_ >> 8 & 0xff); }
  [[nodiscard]] ACCEL_SHARED int column() const { return static_cast<int>(bits_ & 0xff); }

 private:
  Offset bits_ = 0;
};

/// The work of one thread block: a tile of a front, or all of a small one.
struct Task {
  int front;
  int row_tile;
  int column_tile;
};

}  // namespace accel
