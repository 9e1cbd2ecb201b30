#pragma once

#include <span>

#include "accel/accel.h"
#include "cholfact/arrays.hpp"

namespace cholfact {

/// The vectors of iterative refinement, on the processor that forms its residuals.
class Residuals {
 public:
  /// The most columns that are refined together.
  static constexpr Index most_columns = 16;

  Residuals() = default;
  Residuals(const Residuals&) = delete;
  Residuals& operator=(const Residuals&) = delete;
  virtual ~Residuals() = default;

  /// Collective. As accel_correct, for a column of each for each misfit.
  virtual void correct(bool is_first, std::span<accel_misfit> misfits) = 0;

  Vectors b;
  Vectors x;
  Vectors r;

 protected:
  /// The storage has room for the three.
  void lay_out(Scalar* storage, Index rows, Index columns, Memory memory) {
    const auto nth = [&](Count n) {
      return Vectors{storage + n * rows * columns, rows, columns, rows, memory};
    };
    b = nth(0);
    x = nth(1);
    r = nth(2);
  }
};

}  // namespace cholfact
