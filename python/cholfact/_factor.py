"""The factorization, with the names that scikit-sparse's users know."""

import operator
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from . import _core
from ._pattern import Pattern, Sparse, as_real, compressed

OrderingMethod: TypeAlias = Literal["default", "nd", "metis", "amd", "natural"] | NDArray[Any]
Triangle: TypeAlias = Literal["auto", "lower", "upper"]
Accel: TypeAlias = Literal["auto", "on", "off"]
Columns: TypeAlias = "sparse.csc_matrix[np.float64] | sparse.csc_array[np.float64]"

_Choice = TypeVar("_Choice", bound=Enum)


def _choose(choices: type[_Choice], name: str, argument: str) -> _Choice:
    names = [known for known in choices.__members__ if known != "given"]
    if name not in names:
        raise ValueError(f"{argument} must be one of {', '.join(map(repr, names))}, not {name!r}")
    return choices[name]


def _ordering(method: OrderingMethod) -> tuple[_core.Ordering, NDArray[np.int32]]:
    if isinstance(method, str):
        return _choose(_core.Ordering, method, "ordering_method"), np.empty(0, np.int32)
    rows = np.asarray(method)
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or np.any(rows != rows.astype(np.int32)):
        raise ValueError("ordering_method must be a name, or a permutation of A's row numbers")
    return _core.Ordering.given, rows.astype(np.int32)


def _columns_like(A: object) -> Any:
    """Return the CSC class for which `*` means what it does for A."""
    return sparse.csc_matrix if type(A).__name__.endswith("_matrix") else sparse.csc_array


def _dense(b: Any) -> Any:
    """Return a sparse b as dense columns, and any other as it is."""
    own: Any = b
    return _as_columns(own.toarray()) if sparse.issparse(b) else b


def _as_columns(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return vectors if vectors.ndim == 2 else vectors[:, np.newaxis]


def _refuse_ldlt(use_LDLt_decomposition: bool) -> None:
    if use_LDLt_decomposition:
        raise ValueError("there is no LDL^T form: L is the one of P A P^T = L L^T")


@dataclass(frozen=True, kw_only=True)
class Statistics:
    nnz_l: int
    flops: int
    """The sum of the squared column counts of L."""
    ordering: str
    threads: int
    predicted_bytes: int
    """The solver's peak of host memory."""
    gpu_used: bool
    gpu_name: str
    gpu_reason: str
    """Why the GPU is not used; empty if it is."""


@dataclass(frozen=True, kw_only=True)
class Condition:
    """Estimates of |A| |A^-1| in the 1-norm: lower bounds, rarely under a third of the truth."""

    estimate: float
    scaled: float
    """That of A scaled to a unit diagonal. A solution has about 16 - log10(scaled) right digits."""


class Factor:
    """P (A + beta I) P^T = L L^T. Get one from `cholesky` or `analyze`.

    Its work releases the GIL. Threads may solve at the same time, and `refactor` waits for them.
    """

    def __init__(
        self,
        A: Sparse,
        ordering_method: OrderingMethod,
        triangle: Triangle,
        threads: int,
        accel: Accel,
    ) -> None:
        self._settings = (triangle, threads, accel)
        self._pattern = Pattern(A)
        self._columns = _columns_like(A)
        self._solver = _core.Solver(
            *_ordering(ordering_method), threads, _choose(_core.Accel, accel, "accel")
        )
        self._solver.analyse(
            self._pattern.starts,
            self._pattern.indices,
            _core.Compression[self._pattern.form],
            _choose(_core.Triangle, triangle, "triangle"),
        )

    def refactor(self, A: Sparse, beta: float = 0) -> None:
        """Factor A + beta I, whose entries lie within the analysed pattern.

        If its values are refused there is no factor, but others may be tried.
        """
        self._solver.factorize(self._pattern.values_of(A), float(beta))

    cholesky_inplace = refactor

    def cholesky(self, A: Sparse, beta: float = 0) -> "Factor":
        """Return a new factor with the same P, and leave this one as it is.

        The two share the analysis, and either may outlive the other. Only an A with entries outside
        the analysed pattern, or with one triangle where that has both, is analysed afresh.
        """
        own, (triangle, _, _) = self._pattern.conformed(A), self._settings
        if self._pattern.can_hold(own, triangle):
            factor = self._sibling()
            factor._columns = _columns_like(A)
            factor.refactor(own, beta)
        else:
            factor = Factor(A, self.P(), *self._settings)
            factor.refactor(A, beta)
        return factor

    @overload
    def solve(self, b: Sparse) -> Columns: ...
    @overload
    def solve(self, b: ArrayLike) -> NDArray[np.float64]: ...
    def solve(self, b: Any) -> Any:
        """Return (A + beta I)^-1 b, for a vector, or for a dense or sparse matrix of columns."""
        if sparse.issparse(b):
            return _columns_like(b)(self.solve(_dense(b)))
        return self._apply(_core.System.A, b)

    __call__ = solve_A = solve

    def solve_L(
        self, b: ArrayLike, use_LDLt_decomposition: Literal[False] = False
    ) -> NDArray[np.float64]:
        """Return L^-1 b."""
        _refuse_ldlt(use_LDLt_decomposition)
        return self._apply(_core.System.L, b)

    def solve_Lt(
        self, b: ArrayLike, use_LDLt_decomposition: Literal[False] = False
    ) -> NDArray[np.float64]:
        """Return L^-T b."""
        _refuse_ldlt(use_LDLt_decomposition)
        return self._apply(_core.System.Lt, b)

    def apply_P(self, b: ArrayLike) -> NDArray[np.float64]:
        """Return P b, which is `b[self.P()]`."""
        return self._apply(_core.System.P, b)

    def apply_Pt(self, b: ArrayLike) -> NDArray[np.float64]:
        """Return P^T b."""
        return self._apply(_core.System.Pt, b)

    @overload
    def refine(
        self, A: Sparse, b: "Sparse | ArrayLike", x: Sparse, *, most_steps: int = 5
    ) -> Columns: ...
    @overload
    def refine(
        self, A: Sparse, b: "Sparse | ArrayLike", x: ArrayLike, *, most_steps: int = 5
    ) -> NDArray[np.float64]: ...
    def refine(self, A: Sparse, b: Any, x: Any, *, most_steps: int = 5) -> Any:
        """Return a copy of the solution x of (A + beta I) x = b, improved by iterative refinement.

        A is the matrix that was factored, without beta. The residuals are in extended precision.
        Each step is a solve, and a column is done when its correction is within rounding or stops
        shrinking.
        """
        steps = operator.index(most_steps)
        if steps < 0:
            raise ValueError(f"most_steps must be at least 0, not {steps}")
        given = np.asfortranarray(_as_columns(self._vectors(_dense(b), "b")))
        improved = np.array(self._vectors(_dense(x), "x"), order="F")
        columns = _as_columns(improved)
        if columns.shape != given.shape:
            raise ValueError(f"x has {columns.shape[1]} columns, but b has {given.shape[1]}")
        self._solver.refine(self._pattern.values_of(A), given, columns, min(steps, 2**31 - 1))
        return _columns_like(x)(improved) if sparse.issparse(x) else improved

    def condition(self, A: Sparse) -> Condition:
        """Estimate the condition number of A + beta I, at the cost of about ten solves.

        A is the matrix that was factored, without beta.
        """
        return Condition(**self._solver.condition(self._pattern.values_of(A)))

    def pivots(self) -> NDArray[np.float64]:
        """Return the pivot of each row of A: the square of its diagonal entry of L.

        One that is a tiny part of the row's diagonal entry shows that A is nearly singular.
        """
        return self._solver.pivots()

    def logdet(self) -> float:
        """Return the natural logarithm of det(A + beta I)."""
        return self._solver.logdet()

    def L(self) -> Columns:
        """Return a copy of L: a sparse matrix if A was one, and otherwise a sparse array."""
        values, rows, starts = self._solver.export_l()
        # SciPy would otherwise widen the rows.
        fitted = starts.astype(np.int32) if starts[-1] < 2**31 else starts
        factor: Columns = self._columns((values, rows, fitted), shape=(self._pattern.n,) * 2)
        return factor

    def P(self) -> NDArray[np.int32]:
        """Return the rows of A in their order of elimination: `A[p][:, p]` is L L^T."""
        return self._solver.permutation()

    def statistics(self) -> Statistics:
        return Statistics(**self._solver.statistics())

    def _sibling(self) -> "Factor":
        """Return a factor that shares this one's analysis, and awaits `refactor`."""
        sibling = Factor.__new__(Factor)
        sibling._settings = self._settings
        sibling._pattern = self._pattern
        sibling._columns = self._columns
        sibling._solver = self._solver.sibling()
        return sibling

    def _vectors(self, vectors: ArrayLike, name: str) -> NDArray[np.float64]:
        given, n = as_real(vectors, name), self._pattern.n
        if given.ndim not in (1, 2) or given.shape[0] != n:
            raise ValueError(f"{name} must have the shape ({n},) or ({n}, k), not {given.shape}")
        return given

    def _apply(self, system: _core.System, b: ArrayLike) -> NDArray[np.float64]:
        given = self._vectors(b, "b")
        columns = np.asfortranarray(_as_columns(given))
        x = np.empty(columns.shape, order="F")
        self._solver.solve(system, columns, x)
        return x if given.ndim == 2 else x[:, 0]


def analyze(
    A: Sparse,
    *,
    ordering_method: OrderingMethod = "default",
    triangle: Triangle = "auto",
    threads: int = 0,
    accel: Accel = "auto",
) -> Factor:
    """Order the pattern of A and plan its factorization. Call `refactor` on the result.

    ordering_method: a name, or the rows of A in their order of elimination.
    triangle: with "auto", A stores the lower triangle, the upper, or both, which must then agree.
        With "lower" or "upper", the other's entries are passed over.
    threads: 0 is every core that the process may use.
    accel: "auto" uses a GPU where that pays, and "on" fails without one.
    """
    return Factor(A, ordering_method, triangle, threads, accel)


def cholesky(
    A: Sparse,
    beta: float = 0,
    *,
    ordering_method: OrderingMethod = "default",
    triangle: Triangle = "auto",
    threads: int = 0,
    accel: Accel = "auto",
) -> Factor:
    """Factor A + beta I, for a symmetric sparse A. `analyze` describes the other arguments.

    Raises NotPositiveDefiniteError, with the row at which the factorization failed.
    """
    A = compressed(A)  # once for both
    factor = Factor(A, ordering_method, triangle, threads, accel)
    factor.refactor(A, beta)
    return factor
