"""Sparse Cholesky factorization of SciPy's matrices and arrays, on threads or on a GPU.

factor = cholfact.cholesky(A)
x = factor.solve(b)
"""

from ._core import version as _version
from ._errors import NearlySingularWarning, NotPositiveDefiniteError, ResourceError
from ._factor import Condition, Factor, Statistics, analyze, cholesky

__version__ = _version
__all__ = [
    "Condition",
    "Factor",
    "NearlySingularWarning",
    "NotPositiveDefiniteError",
    "ResourceError",
    "Statistics",
    "analyze",
    "cholesky",
]
