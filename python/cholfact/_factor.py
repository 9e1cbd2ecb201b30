"""The factorization, with the names that scikit-sparse's users know."""

import operator
import threading
import warnings
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from . import _core
from ._errors import NearlySingularWarning
from ._pattern import Pattern, Sparse, as_real, compressed

OrderingMethod: TypeAlias = Literal["default", "nd", "metis", "amd", "natural"] | NDArray[Any]
OrderingEffort: TypeAlias = Literal["auto", "quick", "best"]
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


def _thread_count(threads: int | None) -> int:
    """Return it as the library counts, for which 0 is the default."""
    count = 0 if threads is None else operator.index(threads)
    if not -1 <= count < 2**31:
        raise ValueError(f"threads must be positive, or None, 0 or -1 for the default, not {count}")
    return max(count, 0)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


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
    smallest_pivot_row: int | None = None
    """The row whose pivot is the smallest part of its diagonal entry; None without a factor."""
    smallest_pivot_ratio: float = 1.0
    nearly_singular: bool = False
    """Whether that ratio is under 1e-10, for which a NearlySingularWarning is given."""
    asymmetry: float = 0.0
    """Of two stored triangles: the largest |a_ij - a_ji| / sqrt(|a_ii a_jj|)."""


@dataclass(frozen=True, kw_only=True)
class Condition:
    """Estimates of |A| |A^-1| in the 1-norm: lower bounds, rarely under a third of the truth."""

    estimate: float
    scaled: float
    """That of A scaled to a unit diagonal. A solution has about 16 - log10(scaled) right digits."""


class Factor:
    """P (A + beta I) P^T = L L^T. Get one from `cholesky` or `analyze`.

    Its work releases the GIL. Threads may solve at the same time, and `refactor` waits for them.
    A copy is independent, and takes no memory of its own until either is refactored.
    """

    def __init__(
        self,
        A: Sparse,
        ordering_method: OrderingMethod,
        triangle: Triangle,
        threads: int | None,
        accel: Accel,
        ordering_effort: OrderingEffort = "auto",
    ) -> None:
        self._settings = (triangle, threads, accel)
        self._pattern = Pattern(A, triangle)
        self._columns = _columns_like(A)
        self._solver = _core.Solver(
            *_ordering(ordering_method),
            _thread_count(threads),
            _choose(_core.Accel, accel, "accel"),
            _choose(_core.OrderingEffort, ordering_effort, "ordering_effort"),
        )
        self._is_copied = False
        self._analyse(self._solver, self._pattern)

    def reanalyze(self, A: Sparse) -> None:
        """Analyse another pattern in place of this one. Call `refactor` next.

        It is quicker than `analyze` if few rows have other entries, since it keeps the separators
        that still hold. Rows may also come or go at the end. If A is refused, nothing changes.
        """
        pattern = Pattern(A, self._pattern.triangle)
        solver = self._solver.sibling() if self._is_copied else self._solver
        self._analyse(solver, pattern)
        self._solver, self._is_copied = solver, False
        self._pattern, self._columns = pattern, _columns_like(A)

    def refactor(self, A: Sparse, beta: float = 0) -> None:
        """Factor A + beta I, whose entries lie within the analysed pattern.

        If its values are refused there is no factor, but others may be tried.
        """
        self._refactor(A, beta)

    cholesky_inplace = refactor

    def cholesky(self, A: Sparse, beta: float = 0) -> "Factor":
        """Return a new factor with the same P, and leave this one as it is.

        The two share the analysis, and either may outlive the other. Only an A with entries outside
        the analysed pattern, or with one triangle where that has both, is analysed afresh.
        """
        own = self._pattern.conformed(A)
        if self._pattern.can_hold(own):
            factor = self._with(self._solver.sibling())
            factor._columns = _columns_like(A)
            factor._refactor(own, beta)
        else:
            factor = Factor(A, self.P(), *self._settings)
            factor._refactor(A, beta)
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

    def __copy__(self) -> "Factor":
        copy = self._with(self._solver)
        self._is_copied = copy._is_copied = True
        return copy

    def __deepcopy__(self, memo: object) -> "Factor":
        return self.__copy__()

    @staticmethod
    def _analyse(solver: _core.Solver, pattern: Pattern) -> None:
        form = _core.Compression[pattern.form]
        triangle = _choose(_core.Triangle, pattern.triangle, "triangle")
        solver.analyse(pattern.starts, pattern.indices, form, triangle, _is_main_thread())

    def _with(self, solver: _core.Solver) -> "Factor":
        """Return a factor like this one, around a solver that has the same analysis."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _solver=solver, _is_copied=False)
        return other

    def _refactor(self, A: Sparse, beta: float) -> None:
        """Call from a public function, whose caller the warning then names."""
        values, shift = self._pattern.values_of(A), float(beta)
        # The copies keep the solver that they share.
        is_copied = self._is_copied
        solver = self._solver.sibling() if is_copied else self._solver
        try:
            row, ratio, is_nearly_singular = solver.factorize(values, shift, _is_main_thread())
        finally:
            if is_copied:
                self._solver, self._is_copied = solver, False
        if is_nearly_singular:
            warnings.warn(
                f"the pivot of row {row} is only {ratio:.1e} of its diagonal entry, so the matrix "
                "is singular or nearly so, and solutions may mean nothing",
                NearlySingularWarning,
                stacklevel=3,
            )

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
    threads: int | None = None,
    accel: Accel = "auto",
    ordering_effort: OrderingEffort = "auto",
) -> Factor:
    """Order the pattern of A and plan its factorization. Call `refactor` on the result.

    ordering_method: a name, or the rows of A in their order of elimination.
    triangle: with "auto", A stores the lower triangle, the upper, or both, which must then agree.
        With "lower" or "upper", the other's entries are passed over.
    threads: None, 0 or -1 is CHOLFACT_NUM_THREADS, or else OMP_NUM_THREADS, or else every core.
    accel: "auto" uses a GPU where that pays, and "on" fails without one.
    ordering_effort: how long to search for a cheap factor. "best" is for many refactorizations.
    """
    return Factor(A, ordering_method, triangle, threads, accel, ordering_effort)


def cholesky(
    A: Sparse,
    beta: float = 0,
    *,
    ordering_method: OrderingMethod = "default",
    triangle: Triangle = "auto",
    threads: int | None = None,
    accel: Accel = "auto",
    ordering_effort: OrderingEffort = "auto",
) -> Factor:
    """Factor A + beta I, for a symmetric sparse A. `analyze` describes the other arguments.

    Raises NotPositiveDefiniteError, with the row at which the factorization failed. A singular A
    may pass on rounding instead, which gives a NearlySingularWarning.
    """
    A = compressed(A)  # once for both
    factor = Factor(A, ordering_method, triangle, threads, accel, ordering_effort)
    factor._refactor(A, beta)
    return factor
