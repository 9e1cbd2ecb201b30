#pragma once

#include "support/arithmetic.hpp"

namespace cholfact {

/// How a factorization ended.
struct Pivots {
  /// The first column of L whose pivot is not positive and finite, or `none`.
  Index failed_column = none;
  double logdet = 0;
};

}  // namespace cholfact
