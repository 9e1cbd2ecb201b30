#pragma once

#include "accel/pivots.h"
#include "support/view.hpp"
#include "support/workers.hpp"

// Dense operations on ordinary matrices: the fronts that a GPU is offered. Large
// operands go to BLAS and LAPACK. Small ones run in loops of our own, because OpenBLAS takes a
// global lock in most calls.
namespace cholfact::dense {

/// Whether a product is added to its output, or replaces whatever that held, NaN included.
enum class Output { keep, overwrite };

/// Replaces the lower triangle of `a` with its Cholesky factor. A bad pivot is left as the first
/// entry on the diagonal that is not positive and finite.
void cholesky(View a);

/// The same with the M of accel/pivots.h, for a small block. There is a guide for each row.
void factor_signed(View a, const accel_pivot_rule& rule, const Scalar* guides);

/// b = b L^-T, for the lower triangle L of `l`.
void solve_right(ConstView l, View b);

/// c -= a b^T.
void subtract_outer(ConstView a, ConstView b, View c, Output output);

/// c -= a a^T, in the lower triangle only.
void subtract_outer_lower(ConstView a, View c, Output output);

/// Copies the lower triangle of a square to the upper.
void mirror(View a, Workers& workers);

}  // namespace cholfact::dense
