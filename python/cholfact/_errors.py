"""The exceptions that stand for the library's errors, and its warning."""

from numpy.linalg import LinAlgError

from ._core import ErrorKind


class NotPositiveDefiniteError(LinAlgError):
    """A pivot was not positive. `row` is its row of A, counted from 0."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row

    def __str__(self) -> str:
        return f"the matrix is not positive definite: the pivot of row {self.row} is not positive"


class NearlySingularWarning(RuntimeWarning):
    """A pivot is under 1e-10 of its diagonal entry, so solutions may be huge and mean nothing."""


class ResourceError(RuntimeError):
    """Memory or a required GPU is missing, or a limit is passed."""


def error_for(kind: ErrorKind, message: str, row: int) -> Exception:
    if kind is ErrorKind.not_positive_definite:
        return NotPositiveDefiniteError(row)
    if kind is ErrorKind.resource:
        return ResourceError(message)
    return ValueError(message) if kind is ErrorKind.bad_input else RuntimeError(message)
