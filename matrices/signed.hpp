#pragma once

#include <vector>

#include "cholfact/matrix.hpp"

namespace cholfact::matrices {

/// About a third are -1, and the others 1.
std::vector<int> random_signs(Index n, unsigned seed = 1);

/// Negates the block of the rows with a sign of -1. That makes a positive definite matrix
/// quasi-definite, with these signs in D under any ordering.
SymmetricMatrix with_signs(SymmetricMatrix a, const std::vector<int>& signs);

}  // namespace cholfact::matrices
