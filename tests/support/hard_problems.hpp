#pragma once

#include "support/problems.hpp"

// Matrices on which other solvers have been reported to fail.
namespace cholfact::test {

/// The stiffness of a chain of n masses, with springs of these strengths in turn. Only a spring of
/// strength `ground` at its first mass keeps it from being singular.
SymmetricMatrix spring_chain(Index n, Scalar ground, const std::vector<Scalar>& springs = {1});

/// D A D, where D has powers of two from 2^-range to 2^range. No value is rounded.
SymmetricMatrix badly_scaled(SymmetricMatrix a, int range);

/// The same without this row's diagonal entry.
SymmetricMatrix without_diagonal(SymmetricMatrix a, Index row);

/// The same with the last entry of a column one row further down.
SymmetricMatrix with_entry_moved(SymmetricMatrix a, Index column);

/// A grid of side x side points, in which `count` rows each have `degree` more neighbours.
SymmetricMatrix grid_with_dense_rows(Index side, Index count, Index degree);

}  // namespace cholfact::test
