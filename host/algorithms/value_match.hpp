#pragma once

#include "algorithms/accuracy.hpp"

namespace cholfact {

/// Collective. Whether a positive definite factor is that of this matrix, within rounding. It
/// judges by one solve, with the matrix scaled to a unit diagonal.
bool is_factor_of(const FactoredMatrix& matrix);

}  // namespace cholfact
