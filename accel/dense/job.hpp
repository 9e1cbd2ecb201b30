#pragma once

#include "dense/block.hpp"

namespace accel {

/// The smallest factorization at which cuSOLVER is quicker than jobs: see bench/dense.py.
constexpr int least_library_order = 2048;

/// One launch of the dense routines, on device memory. One kernel runs every kind, so a graph of
/// such launches serves whatever jobs its table holds.
///
/// An entry's terms are summed a tile of the inner index at a time, and each sum is then taken from
/// it. So the bits of a result do not depend on how a routine is cut into jobs, if it is cut
/// between tiles. Taken one by one, thousands of small terms would each be rounded to the entry's
/// size.
struct Job {
  enum class Kind : std::uint8_t {
    /// Factors c, which is at most a tile.
    factor,
    /// c = c a^-T, where a is at most a tile.
    solve,
    /// c -= a b^T.
    product
  };

  Block a{};
  Block b{};
  Block c{};
  Kind kind = Kind::product;
  Shape shape = Shape::full;
  bool overwrite = false;
  /// Whether it may run beside the jobs before it, back to the latest without this mark.
  bool independent = false;

  /// The tiles of c that it writes.
  [[nodiscard]] ACCEL_SHARED int tile_count() const {
    const int across = tiles_in(c.columns);
    return across * tiles_in(c.rows) - (shape == Shape::lower ? across * (across - 1) / 2 : 0);
  }

  struct Tile {
    Span rows;
    Span columns;
  };

  /// A lower shape pairs its first column of tiles with its last, and so on, as the pairs are
  /// equally tall.
  [[nodiscard]] ACCEL_SHARED Tile tile(int number) const {
    const int down = tiles_in(c.rows);
    const int last = tiles_in(c.columns) - 1;
    const int height = shape == Shape::lower ? 2 * down - last : down;
    int column = number / height;
    int row = number % height + (shape == Shape::lower ? column : 0);
    if (row >= down) {
      column = last - column;
      row += column - down;
    }
    return {head({row * tile_size, c.rows}, tile_size),
            head({column * tile_size, c.columns}, tile_size)};
  }
};

}  // namespace accel
