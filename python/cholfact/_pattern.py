"""SciPy's matrices, as the compressed arrays that the solver takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Sparse: TypeAlias = "sparse.spmatrix[Any] | sparse.sparray[Any, Any]"


def as_real(numbers: ArrayLike, name: str) -> NDArray[np.float64]:
    array = np.asarray(numbers)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real, but its type is {array.dtype}")
    return array.astype(np.float64, copy=False)


def compressed(A: Any, form: str | None = None) -> Any:
    """Return A as CSC or CSR, sorted and without duplicates. A itself is left as it is."""
    if not sparse.issparse(A):
        raise TypeError(f"A must be a SciPy sparse matrix or array, not {type(A).__name__}")
    own: Any = A
    if len(own.shape) != 2 or own.shape[0] != own.shape[1]:
        raise ValueError(f"A must be square, but its shape is {own.shape}")
    own = own.asformat(form or ("csr" if own.format == "csr" else "csc"))
    if not own.has_canonical_format:
        own = own.copy()
        own.sum_duplicates()
    return own


class Pattern:
    """A copy of the pattern of a matrix."""

    def __init__(self, A: Sparse) -> None:
        own = compressed(A)
        self.n: int = own.shape[0]
        self.form: str = own.format
        self.starts: NDArray[np.integer[Any]] = own.indptr.copy()
        self.indices: NDArray[np.integer[Any]] = own.indices[: own.nnz].copy()

    def values_of(self, A: Sparse) -> NDArray[np.float64]:
        """Return a value for each entry. A may lack some, since SciPy drops those that cancel."""
        own = compressed(A, self.form)
        if own.shape[0] != self.n:
            raise ValueError(f"A has {own.shape[0]} rows, but the analysed matrix has {self.n}")
        indices, values = own.indices[: own.nnz], as_real(own.data[: own.nnz], "A")
        if np.array_equal(own.indptr, self.starts) and np.array_equal(indices, self.indices):
            return np.ascontiguousarray(values)

        known, given = self._keys(self.starts, self.indices), self._keys(own.indptr, indices)
        places = np.searchsorted(known, given)
        strays = given[np.append(known, -1)[places] != given]
        if strays.size > 0:
            line, index = divmod(int(strays[0]), self.n)
            entry = (line, index) if self.form == "csr" else (index, line)
            raise ValueError(f"A has the entry {entry}, which the analysed pattern lacks")
        spread = np.zeros(known.size)
        spread[places] = values
        return spread

    def _keys(self, starts: NDArray[Any], indices: NDArray[Any]) -> NDArray[np.int64]:
        """Number the entries so that they increase."""
        keys = np.repeat(np.arange(self.n, dtype=np.int64) * self.n, np.diff(starts))
        keys += indices
        return keys
