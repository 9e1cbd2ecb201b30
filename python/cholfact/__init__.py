"""Sparse Cholesky and L D L^T factors, on threads or on a GPU.

>>> import numpy as np
>>> from scipy import sparse
>>> import cholfact
>>> factor = cholfact.cholesky(sparse.csc_array([[4.0, 2.0], [2.0, 2.0]]))
>>> factor.solve(np.array([6.0, 4.0]))
array([1., 1.])

`cho_factor` and its kin follow scikit-sparse, and `cholfact.torch` is for PyTorch's autograd.
"""

import importlib
from types import ModuleType

from ._batch import Batch, Outcome
from ._core import version as _version
from ._errors import InaccurateError, NearlySingularWarning, NotPositiveDefiniteError, ResourceError
from ._factor import Factor
from ._functions import analyze, cholesky, ldl, load
from ._results import Condition, Inertia, Statistics
from ._schur import Schur, schur_complement
from ._sksparse import CholeskyFactor, cho_factor, cho_solve, ldl_factor

CholmodNotPositiveDefiniteError = NotPositiveDefiniteError

__version__ = _version
__all__ = [
    "Batch",
    "CholeskyFactor",
    "CholmodNotPositiveDefiniteError",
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
    "cho_factor",
    "cho_solve",
    "cholesky",
    "ldl",
    "ldl_factor",
    "load",
    "schur_complement",
]


def __getattr__(name: str) -> ModuleType:
    """PyTorch is imported only for those who ask."""
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
