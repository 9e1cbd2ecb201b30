"""Sparse Cholesky and L D L^T factors of SciPy's matrices and arrays, on threads or on a GPU.

factor = cholfact.cholesky(A)
x = factor.solve(b)
"""

from ._batch import Batch, Outcome
from ._core import version as _version
from ._errors import InaccurateError, NearlySingularWarning, NotPositiveDefiniteError, ResourceError
from ._factor import Factor, analyze, cholesky, ldl, load
from ._results import Condition, Inertia, Statistics
from ._schur import Schur, schur_complement

__version__ = _version
__all__ = [
    "Batch",
    "Condition",
    "Factor",
    "InaccurateError",
    "Inertia",
    "NearlySingularWarning",
    "NotPositiveDefiniteError",
    "Outcome",
    "ResourceError",
    "Schur",
    "Statistics",
    "analyze",
    "cholesky",
    "ldl",
    "load",
    "schur_complement",
]
