#pragma once

#include "algorithms/symmetric_operator.hpp"
#include "analysis/input/own_rows.hpp"
#include "factor/factor.hpp"
#include "support/processes.hpp"

// The algorithms that judge and improve a solution. They are collective, and their results are the
// same on every process.
namespace cholfact {

/// A matrix and its factor.
struct FactoredMatrix {
  const Processes& processes;
  const OwnRows& own;
  SymmetricOperator& a;
  Factor& factor;
  bool is_signed = false;
};

/// Estimates |A| |A^-1| in the 1-norm, for A as it is and scaled to a unit diagonal, or if it is
/// signed by the roots of its rows' norms. The norm of the inverse comes from about five solves
/// each, by LAPACK's xLACN2, which runs on the leader.
///
/// N. J. Higham, "FORTRAN codes for estimating the one-norm of a real or complex matrix, with
/// applications to condition estimation", ACM TOMS 14 (1988).
Condition estimate_condition(const FactoredMatrix& matrix);

/// Iterative refinement of finite solutions x, in host memory. Each step forms r = b - A x in
/// extended precision, solves A d = r and adds d to x. A column is done when its d is within the
/// rounding of x. One whose d is over half the last is done too, and that d is dropped. Returns the
/// steps taken, each of which is one solve for the columns that are not done.
///
/// J. Demmel and others, "Error bounds from extra-precise iterative refinement", ACM TOMS 32
/// (2006).
int refine_solution(const FactoredMatrix& matrix, ConstView b, View x, int most_steps);

}  // namespace cholfact
