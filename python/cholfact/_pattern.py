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


def _stored_triangles(form: str, starts: NDArray[Any], indices: NDArray[Any]) -> set[str]:
    """Return those of "lower" and "upper" that have entries off the diagonal."""
    lines = np.repeat(np.arange(starts.size - 1), np.diff(starts))
    rows, columns = (lines, indices) if form == "csr" else (indices, lines)
    sides = {"lower": rows > columns, "upper": rows < columns}
    return {name for name, entries in sides.items() if np.any(entries)}


class Pattern:
    """A copy of a matrix's pattern, and the triangle to read. Factors share it, unchanged."""

    def __init__(self, A: Sparse, triangle: str) -> None:
        own = compressed(A)
        self.triangle = triangle
        self.n: int = own.shape[0]
        self.form: str = own.format
        self.starts: NDArray[np.integer[Any]] = own.indptr.copy()
        self.indices: NDArray[np.integer[Any]] = own.indices[: own.nnz].copy()

    def conformed(self, A: Sparse) -> Any:
        """Return A compressed as this pattern is. It must have the same order."""
        own = compressed(A, self.form)
        if own.shape[0] != self.n:
            raise ValueError(f"A has {own.shape[0]} rows, but the analysed matrix has {self.n}")
        return own

    def can_hold(self, A: Sparse) -> bool:
        """Return whether `values_of(A)` is the matrix that an analysis of A itself would read."""
        own = self.conformed(A)
        if self._is_that_of(own):
            return True
        _, strays = self._locate(own)
        if strays.size > 0:
            return False
        # A lone triangle stands for both, but among two it would face zeros.
        is_lone = self.triangle == "auto" and len(self._triangles_of(own)) == 1
        return not is_lone or len(_stored_triangles(self.form, self.starts, self.indices)) == 1

    def values_of(self, A: Sparse) -> NDArray[np.float64]:
        """Return a value for each entry. A may lack some, since SciPy drops those that cancel."""
        own = self.conformed(A)
        values = as_real(own.data[: own.nnz], "A")
        if self._is_that_of(own):
            return np.ascontiguousarray(values)

        # The triangle that is read would get zeros, and leave the diagonal to be factored alone.
        stored = self._triangles_of(own)
        if self.triangle != "auto" and stored and self.triangle not in stored:
            raise ValueError(
                f"the {self.triangle} triangle is to be read, but the matrix stores only the other"
            )
        places, strays = self._locate(own)
        if strays.size > 0:
            line, index = divmod(int(strays[0]), self.n)
            entry = (line, index) if self.form == "csr" else (index, line)
            raise ValueError(f"A has the entry {entry}, which the analysed pattern lacks")
        spread = np.zeros(self.indices.size)
        spread[places] = values
        return spread

    def _triangles_of(self, own: Any) -> set[str]:
        return _stored_triangles(self.form, own.indptr, own.indices[: own.nnz])

    def _is_that_of(self, own: Any) -> bool:
        indices = own.indices[: own.nnz]
        return np.array_equal(own.indptr, self.starts) and np.array_equal(indices, self.indices)

    def _locate(self, own: Any) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """Return the places of a matrix's entries here, and the keys of those that have none."""
        known = self._keys(self.starts, self.indices)
        given = self._keys(own.indptr, own.indices[: own.nnz])
        places = np.searchsorted(known, given)
        return places, given[np.append(known, -1)[places] != given]

    def _keys(self, starts: NDArray[Any], indices: NDArray[Any]) -> NDArray[np.int64]:
        """Number the entries so that they increase."""
        keys = np.repeat(np.arange(self.n, dtype=np.int64) * self.n, np.diff(starts))
        keys += indices
        return keys
