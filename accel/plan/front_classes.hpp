#pragma once

#include "plan/descriptors.hpp"

namespace accel {

/// The flops of a front, with the zeros that pad it.
inline double flops_of(const Front& front) {
  const double k = front.width;
  const double m = front.below;
  return k * (k * k / 3 + k * m + m * m);
}

/// Which kernel a front meets. The defaults were measured on an H200.
struct FrontClasses {
  int small_height = tallest_small_front;
  /// For small fronts that are taller than a tile. A wider one would hold a multiprocessor's
  /// shared memory through too many steps.
  int small_width = 32;
  /// A block that takes two tiles computes faster, but only half as many fit the device to hide
  /// each other's waiting. That pays in a wave with this many tiles, if their products are this
  /// deep on average.
  double paired_tiles = 4000;
  double paired_depth = 128;
  /// The most entries in the panel of a front that single warps solve with.
  Offset light_entries = 8192;
  /// This many children with at most so many rows below their pivots make a front crowded. So does
  /// one that is folded.
  int least_crowd = 64;
  int tallest_in_crowd = 256;
  /// A warp sums at most this many terms in a solve, and at least this many in a factorization.
  int most_row_terms = 1024;
  int least_column_terms = 128;

  /// Whether one thread block holds all of the front in shared memory. The others are tiled.
  [[nodiscard]] bool is_small(const Front& front) const {
    return front.height() <= small_height &&
           (front.height() <= tile_size || front.width <= small_width);
  }

  [[nodiscard]] bool may_join_crowd(const Front& front) const {
    return front.is_folded() || front.below <= tallest_in_crowd;
  }

  [[nodiscard]] bool is_light(const Front& front) const {
    return Offset{front.width} * front.height() <= light_entries;
  }

  [[nodiscard]] bool pairs(double tiles, double flops) const {
    return tiles >= paired_tiles && flops >= paired_depth * tiles * 2 * tile_size * tile_size;
  }
};

}  // namespace accel
