#pragma once

#include <span>

#include "cholfact/matrix.hpp"

// Checks of what callers hand in. Each throws a bad-input error that names the first fault.
namespace cholfact {

void check_pattern(const SymmetricMatrix& a);

/// Checks the pattern, and that every entry has a value.
void check_matrix(const SymmetricMatrix& a);

/// Checks that `x` has n rows and as many values as its shape says.
void check_vectors(const DenseMatrix& x, Index n);

/// Checks that each of the numbers `base` to `base + n - 1` comes once.
void check_permutation(std::span<const Index> permutation, Index n, Index base = 0);

/// The index of the first value that is NaN or infinite, or -1.
Count find_non_finite(std::span<const Scalar> values);

}  // namespace cholfact
