#!/usr/bin/env python3
"""Sample a Gaussian Markov random field, and find its range again by maximum likelihood."""

import sys

import cholfact
import numpy as np
from scipy import sparse

SIDE, SAMPLES, TRUE_KAPPA = 100, 20, 0.3


def precision(kappa: float) -> "sparse.csc_array[np.float64]":
    """Return Q = (kappa^2 I - Laplacian)^2, which makes a Matern field on a square grid."""
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(SIDE, SIDE))
    root = sparse.kronsum(line, line) + kappa**2 * sparse.identity(SIDE * SIDE)
    return sparse.csc_array(root @ root)


def main() -> int:
    # With P Q P^T = L L^T, the vector P^T L^-T z has the covariance Q^-1.
    factor = cholfact.cholesky(precision(TRUE_KAPPA))
    z = np.random.default_rng(1).standard_normal((SIDE * SIDE, SAMPLES))
    fields = factor.apply_Pt(factor.solve_Lt(z))

    def log_likelihood(kappa: float) -> float:
        q = precision(kappa)
        factor.refactor(q)  # The pattern is the same, so its analysis is kept.
        return (SAMPLES * factor.logdet() - float((fields * np.asarray(q @ fields)).sum())) / 2

    likeliest = max((0.05 * step for step in range(2, 12)), key=log_likelihood)
    print(f"kappa is {TRUE_KAPPA}, and the likeliest is {likeliest:.2f}")
    return 0 if abs(likeliest - TRUE_KAPPA) < 0.01 else 1


if __name__ == "__main__":
    sys.exit(main())
