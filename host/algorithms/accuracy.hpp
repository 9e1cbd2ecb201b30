#pragma once

#include <functional>
#include <span>

#include "cholfact/solver.hpp"

// What Solver::condition and Solver::refine compute, for a factor that may lie anywhere.
namespace cholfact {

/// Replaces columns of n values with their solutions.
using SolveInPlace = std::function<void(std::span<Scalar>)>;

/// Checks that `a` has this order, and only finite values.
void check_factored_matrix(const SymmetricMatrix& a, Index n);

Condition estimate_condition(const SymmetricMatrix& a, const SolveInPlace& solve);

int refine_solution(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x, int most_steps,
                    const SolveInPlace& solve);

}  // namespace cholfact
