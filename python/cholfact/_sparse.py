"""SciPy's matrices, however their owners have left them."""

import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Sparse: TypeAlias = "sparse.spmatrix[Any] | sparse.sparray[Any, Any]"
Columns: TypeAlias = "sparse.csc_matrix[np.float64] | sparse.csc_array[np.float64]"


def as_real(numbers: ArrayLike, name: str) -> NDArray[np.float64]:
    array = np.asarray(numbers)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real, but its type is {array.dtype}")
    return array.astype(np.float64, copy=False)


def _is_swapped(part: object) -> bool:
    if isinstance(part, tuple):
        return any(map(_is_swapped, part))
    return isinstance(part, np.ndarray) and not part.dtype.isnative


def _unswapped(part: Any) -> Any:
    if isinstance(part, tuple):
        return tuple(map(_unswapped, part))
    return part.astype(part.dtype.newbyteorder("="), copy=False)


def native(A: Any) -> Any:
    """Return A with this machine's order of bytes in all of its arrays."""
    swapped = {name: _unswapped(part) for name, part in vars(A).items() if _is_swapped(part)}
    if swapped:
        vars(A := copy.copy(A)).update(swapped)
    return A


def square(A: Any) -> Any:
    if not sparse.issparse(A):
        raise TypeError(f"A must be a sparse matrix or array, not {type(A).__name__}")
    own: Any = A
    if len(own.shape) != 2 or own.shape[0] != own.shape[1]:
        raise ValueError(f"A must be square, but its shape is {own.shape}")
    return native(own)


def compressed(A: Any, form: str | None = None) -> Any:
    """Return A as CSC or CSR, sorted and without duplicates. A itself is left as it is."""
    given = square(A)
    own = given.asformat(form or ("csr" if given.format == "csr" else "csc"))
    # A new object cannot have a stale `has_canonical_format`, or indices of two types.
    own = type(own)((own.data, own.indices, own.indptr), shape=own.shape)
    if not own.has_canonical_format:
        own = own.copy()
        own.sum_duplicates()
    return own


def mirrored(triangle: Any) -> Any:
    """Return both triangles in compressed columns. Unlike a sum, this keeps zeros."""
    own = triangle.tocoo()
    off = own.row != own.col
    rows, columns = np.append(own.row, own.col[off]), np.append(own.col, own.row[off])
    return type(own)((np.append(own.data, own.data[off]), (rows, columns)), own.shape).tocsc()


def columns_like(A: object) -> Any:
    """Return the CSC class for which `*` means what it does for A."""
    return sparse.csc_matrix if type(A).__name__.endswith("_matrix") else sparse.csc_array


def in_columns(
    kind: Any, n: int, values: NDArray[np.float64], rows: NDArray[Any], starts: NDArray[Any]
) -> Columns:
    # SciPy would otherwise widen the rows.
    fitted = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    result: Columns = kind((values, rows, fitted), shape=(n, starts.size - 1))
    return result


def check_rows(b: Any, n: int, name: str = "b") -> None:
    if b.ndim not in (1, 2) or b.shape[0] != n:
        raise ValueError(f"{name} must have the shape ({n},) or ({n}, k), not {tuple(b.shape)}")


def sparse_columns(b: Any, n: int) -> Any:
    """Return a dense or sparse vector or matrix as a CSC array."""
    own: Any = native(b) if sparse.issparse(b) else as_real(b, "b")
    check_rows(own, n)
    return sparse.csc_array(own.reshape((n, 1)) if own.ndim == 1 else own)


def column_arrays(columns: Any) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]:
    """Return the values, rows and offsets of a CSC array."""
    values = np.ascontiguousarray(as_real(columns.data[: columns.nnz], "b"))
    return values, columns.indices[: columns.nnz].astype(np.int32), columns.indptr.astype(np.int64)


def shaped_like(b: Any, columns: Any) -> Any:
    """Return dense or sparse columns as sparse ones of b's kind, or as a vector if that is one."""
    return sparse.coo_array(columns).reshape((-1,)) if b.ndim == 1 else columns_like(b)(columns)


def dense(b: Any) -> Any:
    """Return a sparse b as an array, and any other as it is."""
    return native(b).toarray() if sparse.issparse(b) else b
