#pragma once

#include "plan/descriptors.hpp"

namespace accel {

enum class FrontClass {
  /// One thread block holds all of it in shared memory.
  small,
  /// Our tile kernels work on it, together with the others of its wave.
  tiled,
  /// It is worth calls of cuSOLVER and cuBLAS of its own.
  large,
};

/// The flops of a front, with the zeros that pad it.
inline double flops_of(const Front& front) {
  const double k = front.width;
  const double m = front.below;
  return k * (k * k / 3 + k * m + m * m);
}

/// Where one class of front ends and the next begins. The defaults were measured on an H200.
struct FrontClasses {
  int small_height = tallest_small_front;
  /// For small fronts that are taller than a tile. A wider one would hold a multiprocessor's
  /// shared memory through too many steps.
  int small_width = 32;
  /// Narrower fronts are quicker in our kernels, which assemble as they update.
  int large_width = 2000;
  /// The libraries are slow to load, which a cheaper front would not win back.
  double large_flops = 4e9;

  [[nodiscard]] FrontClass of(const Front& front) const {
    if (front.height() <= small_height &&
        (front.height() <= tile_size || front.width <= small_width)) {
      return FrontClass::small;
    }
    return front.width >= large_width && flops_of(front) >= large_flops ? FrontClass::large
                                                                        : FrontClass::tiled;
  }
};

}  // namespace accel
