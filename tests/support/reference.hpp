#pragma once

#include <vector>

#include "factor/host_panels.hpp"

// Textbook dense algorithms, which share no code with the solver.
namespace cholfact::test {

/// A square matrix as a list of rows.
using Square = std::vector<std::vector<Scalar>>;

/// P A P^T, in full.
Square to_square(const SymmetricMatrix& a, const Permutation& permutation);

/// The pattern of the factor of P A P^T: 1 where it has an entry, and 0 elsewhere.
Square reference_pattern(SymmetricMatrix a, const Permutation& permutation);

Square reference_cholesky(const Square& a);
double reference_logdet(const SymmetricMatrix& a);

/// The panels of a factor, spread over a square matrix.
Square to_square(const HostPanels& factor);

/// The largest difference over the largest entry of `expected`. It is infinite if there is a NaN.
double relative_difference(const std::vector<Scalar>& actual, const std::vector<Scalar>& expected);
double relative_difference(const Square& actual, const Square& expected);

}  // namespace cholfact::test
