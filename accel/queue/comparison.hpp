#pragma once

#include <cmath>

#include "basics.hpp"

namespace accel {

/// The arguments of accel_compare.
struct Comparison {
  [[nodiscard]] ACCEL_SHARED Scalar asymmetry(Offset k) const {
    const Scalar difference = fabs(value(0, k) - value(1, k));
    if (difference == 0) return 0;
    const Scalar relative =
        difference / sqrt(fabs(value(2, k) + shift)) / sqrt(fabs(value(3, k) + shift));
    return relative >= 0 ? relative : HUGE_VAL;
  }

  [[nodiscard]] ACCEL_SHARED Scalar value(int list, Offset k) const {
    const Offset place = places[list * count + k];
    return place < 0 ? 0 : values[place];
  }

  const Scalar* values;
  Scalar shift;
  const Offset* places;
  Offset count;
};

}  // namespace accel
