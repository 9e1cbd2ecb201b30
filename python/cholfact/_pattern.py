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


def column_arrays(
    b: Any, n: int
) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]:
    """Return the values, rows and offsets of a dense or sparse vector or matrix."""
    own: Any = b if sparse.issparse(b) else as_real(b, "b")
    if own.ndim not in (1, 2) or own.shape[0] != n:
        raise ValueError(f"b must have the shape ({n},) or ({n}, k), not {own.shape}")
    columns = sparse.csc_array(own.reshape((n, 1)) if own.ndim == 1 else own)
    values = np.ascontiguousarray(as_real(columns.data[: columns.nnz], "b"))
    return values, columns.indices[: columns.nnz].astype(np.int32), columns.indptr.astype(np.int64)


def mirrored(triangle: Any) -> Any:
    """Return both triangles in compressed columns. Unlike a sum, this keeps zeros."""
    own = triangle.tocoo()
    off = own.row != own.col
    rows, columns = np.append(own.row, own.col[off]), np.append(own.col, own.row[off])
    return type(own)((np.append(own.data, own.data[off]), (rows, columns)), own.shape).tocsc()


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

    @classmethod
    def of_lower_columns(cls, starts: NDArray[np.int64], rows: NDArray[np.int32]) -> "Pattern":
        """Take over these arrays, which are sorted."""
        own = object.__new__(cls)
        own.triangle, own.n, own.form = "auto", starts.size - 1, "csc"
        own.starts, own.indices = starts, rows
        return own

    def as_matrix(self, columns: Any = sparse.csc_array) -> Any:
        """Return it with ones. `columns` is the class to use, or whose transpose to use."""
        ones = np.ones(self.indices.size, np.int8)
        lines = columns((ones, self.indices, self.starts), shape=(self.n, self.n))
        return lines if self.form == "csc" else lines.T

    def _triangles_read_in(self, A: Sparse, triangle: str) -> set[str]:
        return self._triangles_of(self.conformed(A)) if triangle == "auto" else {triangle}

    def lower_triangle_of(self, A: Sparse, triangle: str) -> Any:
        """Return what is read of A, as a lower triangle."""
        own = self.conformed(A)
        return sparse.tril(own.T if self._triangles_read_in(A, triangle) == {"upper"} else own)

    def with_triangles_of(self, A: Sparse, triangle: str) -> Any:
        """Return this lower triangle as a matrix that stores the same triangles as A."""
        stored, lower = self._triangles_of(self.conformed(A)), self.as_matrix()
        whole = mirrored(lower) if len(stored) == 2 else lower
        is_upper = self._triangles_read_in(A, triangle) == {"upper"}
        return (whole.T if is_upper else whole).asformat(compressed(A).format)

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

    def with_images(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return these, where each in a triangle that is passed over is its image's, or else 0."""
        if self.triangle == "auto":
            return values
        keys = self._keys(self.starts, self.indices)
        lines, indices = np.divmod(keys, max(self.n, 1))
        reads_after = (self.triangle == "lower") == (self.form == "csc")
        unread = np.flatnonzero(indices < lines if reads_after else indices > lines)
        wanted = indices[unread] * self.n + lines[unread]
        images = np.searchsorted(keys, wanted)
        found = np.append(keys, -1)[images] == wanted
        values[unread[found]] = values[images[found]]
        return values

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
