#pragma once

#include "dense/block.hpp"

namespace accel {

/// One launch of the dense routines, on device memory. One kernel runs every kind, so a graph of
/// such launches serves whatever jobs its table holds.
///
/// An entry takes its terms in the order of the inner index, starting from its old value. So the
/// bits of a result do not depend on how a routine is cut into jobs, if it is cut between tiles.
struct Job {
  enum class Kind : std::uint8_t {
    /// Factors c, which is at most a tile.
    factor,
    /// c = c a^-T, where a is at most a tile.
    solve,
    /// c -= a b^T.
    product
  };

  Block a;
  Block b;
  Block c;
  Kind kind;
  Shape shape;
  bool overwrite;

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
