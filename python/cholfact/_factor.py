"""The factorization, with the names that scikit-sparse's users know."""

import dataclasses
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from . import _core
from ._errors import InaccurateError, NearlySingularWarning
from ._pattern import Pattern, Sparse, as_real, column_arrays, compressed, mirrored
from ._results import Condition, Inertia, Statistics
from ._settings import (
    Accel,
    FilePath,
    Form,
    MatrixType,
    OrderingEffort,
    OrderingMethod,
    Precision,
    Triangle,
    as_count,
    as_path,
    as_rows,
    as_signs,
    choose,
    make_solver,
)

Columns: TypeAlias = "sparse.csc_matrix[np.float64] | sparse.csc_array[np.float64]"
Shift: TypeAlias = float | tuple[float, float]


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _as_shifts(beta: Any) -> tuple[float, float | None]:
    if np.shape(beta) == (2,):
        return float(beta[0]), float(beta[1])
    return float(beta), None


def _columns_like(A: object) -> Any:
    """Return the CSC class for which `*` means what it does for A."""
    return sparse.csc_matrix if type(A).__name__.endswith("_matrix") else sparse.csc_array


def _in_columns(
    kind: Any, n: int, values: NDArray[np.float64], rows: NDArray[Any], starts: NDArray[Any]
) -> Columns:
    # SciPy would otherwise widen the rows.
    fitted = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    result: Columns = kind((values, rows, fitted), shape=(n, starts.size - 1))
    return result


def _dense(b: Any) -> Any:
    """Return a sparse b as dense columns, and any other as it is."""
    own: Any = b
    return _as_columns(own.toarray()) if sparse.issparse(b) else b


def _as_columns(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return vectors if vectors.ndim == 2 else vectors[:, np.newaxis]


class Factor:
    """P (A + beta I) P^T = L L^T or L D L^T. Get one from `cholesky`, `ldl` or `analyze`.

    Its work releases the GIL. Threads may solve at the same time, and `refactor` waits for them.
    A copy is independent, and takes no memory of its own until either is refactored. A deep copy
    and a pickle pass through a temporary file.
    """

    def __init__(
        self,
        A: Sparse,
        ordering_method: OrderingMethod,
        triangle: Triangle,
        threads: int | None,
        accel: Accel,
        ordering_effort: OrderingEffort = "auto",
        form: Form | None = None,
    ) -> None:
        self._form = form or Form()
        self._signs: NDArray[np.int64] | None = None
        self._settings = (triangle, threads, accel)
        self._pattern = Pattern(A, triangle)
        self._columns = _columns_like(A)
        self._solver = make_solver(ordering_method, threads, accel, ordering_effort, self._form)
        self._is_copied = False
        # Whether the pattern is a file's, which does not say how the user stores A.
        self._is_bare = False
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
        self._pattern, self._columns, self._signs = pattern, _columns_like(A), None
        self._is_bare = False

    def set_signs(self, signs: ArrayLike | None) -> None:
        """Say whether each row's pivot should be positive (1) or negative (-1), and end any factor.

        A pivot with the other sign is regularized. They hold until `reanalyze`. None expects none.
        """
        own = as_signs([] if signs is None else signs)
        solver = self._solver.sibling() if self._is_copied else self._solver
        solver.set_signs(own)
        self._solver, self._is_copied, self._signs = solver, False, own

    def refactor(self, A: Sparse, beta: Shift = 0) -> None:
        """Factor A + beta I, whose entries lie within the analysed pattern.

        With signs, beta may be a pair: what to add in the positive rows, and in the negative.
        If its values are refused there is no factor, but others may be tried.
        """
        self._refactor(A, beta)

    cholesky_inplace = refactor

    def cholesky(self, A: Sparse, beta: Shift = 0) -> "Factor":
        """Return a new factor with the same P, and leave this one as it is.

        The two share the analysis, and either may outlive the other. Only an A with entries outside
        the analysed pattern, or with one triangle where that has both, is analysed afresh.
        """
        if self._is_bare:
            return self._storing_like(A).cholesky(A, beta)
        own = self._pattern.conformed(A)
        if self._pattern.can_hold(own):
            factor = self._with(self._sibling())
            factor._columns = _columns_like(A)
            factor._refactor(own, beta)
        else:
            factor = Factor(A, self.P(), *self._settings, form=self._form)
            if self._signs is not None:
                factor.set_signs(self._signs)
            factor._refactor(A, beta)
        return factor

    @overload
    def solve(self, b: Sparse) -> Columns: ...
    @overload
    def solve(self, b: ArrayLike) -> NDArray[np.float64]: ...
    def solve(self, b: Any) -> Any:
        """Return (A + beta I)^-1 b, for a vector, or for a dense or sparse matrix of columns.

        With L D L^T it refines the solution, and raises InaccurateError if that is not enough.
        """
        n = self._pattern.n
        x: Any = (
            _in_columns(_columns_like(b), n, *self._solver.solve_sparse(n, *column_arrays(b, n)))
            if sparse.issparse(b)
            else self._apply(_core.System.A, b)
        )
        return x.astype(np.float32) if self._form.precision == "single" else x

    __call__ = solve_A = solve

    def solve_at(self, b: "Sparse | ArrayLike", rows: ArrayLike) -> NDArray[np.float64]:
        """Return `solve(b)[rows]`, dense. That is far quicker for a sparse b and few rows."""
        n = self._pattern.n
        wanted = as_rows(rows, n)
        values, indices, starts = column_arrays(b, n)
        x = self._solver.solve_at(n, values, indices, starts, wanted)
        given: Any = b
        return x if np.ndim(given) == 1 else x.reshape((wanted.size, starts.size - 1), order="F")

    def inverse_diagonal(self) -> NDArray[np.float64]:
        """Return the diagonal of (A + beta I)^-1, in two or three times the time of `refactor`."""
        diagonal = np.empty(self._pattern.n)
        self._solver.inverse_diagonal(diagonal)
        return diagonal

    def selected_inverse(self, pattern: Literal["A", "L"] = "A") -> Columns:
        """Return (A + beta I)^-1 in the analysed pattern, or P times that times P^T in L's."""
        own = self._pattern
        if pattern == "L":
            return _in_columns(self._columns, own.n, *self._solver.inverse_on_l())
        if pattern != "A":
            raise ValueError(f"pattern must be 'A' or 'L', not {pattern!r}")
        values = np.empty(own.indices.size)
        self._solver.selected_inverse(values)
        lines: Any = _in_columns(
            self._columns, own.n, own.with_images(values), own.indices.copy(), own.starts.copy()
        )
        if self._is_bare:
            lines = mirrored(lines)
        result: Columns = lines if own.form == "csc" else lines.T.tocsc()
        return result

    def solve_L(
        self, b: ArrayLike, use_LDLt_decomposition: bool | None = None
    ) -> NDArray[np.float64]:
        """Return L^-1 b."""
        self._require_form(use_LDLt_decomposition)
        return self._apply(_core.System.L, b)

    def solve_Lt(
        self, b: ArrayLike, use_LDLt_decomposition: bool | None = None
    ) -> NDArray[np.float64]:
        """Return L^-T b."""
        self._require_form(use_LDLt_decomposition)
        return self._apply(_core.System.Lt, b)

    def solve_D(self, b: ArrayLike) -> NDArray[np.float64]:
        """Return D^-1 b, with 0 at a null pivot."""
        self._require_form(is_ldl=True)
        return self._apply(_core.System.D, b)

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
        steps = as_count(most_steps, "most_steps")
        given = np.asfortranarray(_as_columns(self._vectors(_dense(b), "b")))
        improved = np.array(self._vectors(_dense(x), "x"), order="F")
        columns = _as_columns(improved)
        if columns.shape != given.shape:
            raise ValueError(f"x has {columns.shape[1]} columns, but b has {given.shape[1]}")
        self._solver.refine(self._values_of(A), given, columns, steps)
        return _columns_like(x)(improved) if sparse.issparse(x) else improved

    def condition(self, A: Sparse) -> Condition:
        """Estimate the condition number of A + beta I, at the cost of about ten solves.

        A is the matrix that was factored, without beta.
        """
        return Condition(**self._solver.condition(self._values_of(A)))

    def pivots(self) -> NDArray[np.float64]:
        """Return the pivot of each row of A: its entry of D, or else the square of that of L.

        One that is a tiny part of the row's diagonal entry shows that A is nearly singular.
        """
        return self._solver.pivots()

    def logdet(self) -> float:
        """Return the natural logarithm of |det(A + beta I)|."""
        return self._solver.logdet()

    def slogdet(self) -> tuple[float, float]:
        """Return the determinant's sign and `logdet`, as `numpy.linalg.slogdet` does."""
        _, negative, zero = self.inertia()
        return 0.0 if zero > 0 else (-1.0) ** negative, self.logdet()

    def inertia(self) -> Inertia:
        """Return that of A + beta I. `statistics` says whether regularizing may have changed it."""
        return Inertia(*self._solver.inertia())

    def null_space(self) -> NDArray[np.float64]:
        """Return a basis, as columns of length 1. Up to 64 are orthogonal."""
        values, columns = self._solver.null_space()
        return values.reshape((self._pattern.n, columns), order="F")

    def D(self) -> NDArray[np.float64]:
        """Return the diagonal of D, in the order of elimination."""
        self._require_form(is_ldl=True)
        return self.pivots()[self.P()]

    def L(self) -> Columns:
        """Return a copy of L: a sparse matrix if A was one, and otherwise a sparse array."""
        return _in_columns(self._columns, self._pattern.n, *self._solver.export_l())

    def P(self) -> NDArray[np.int32]:
        """Return the rows of A in their order of elimination: `A[p][:, p]` is P A P^T."""
        return self._solver.permutation()

    def statistics(self) -> Statistics:
        return Statistics(**self._solver.statistics())

    def __copy__(self) -> "Factor":
        copy = self._with(self._solver)
        self._is_copied = copy._is_copied = True
        return copy

    def save(self, path: FilePath) -> None:
        """Write the analysis and any factor to a file, whole or not at all. `load` reads it."""
        self._solver.save(as_path(path))

    def __getstate__(self) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "factor"))
            return {
                "file": path.read_bytes(),
                "pattern": None if self._is_bare else self._pattern.as_matrix(self._columns),
                "settings": self._settings,
                "form": dataclasses.asdict(self._form),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "factor")).write_bytes(state["file"])
            self._load(path, state["pattern"], False, state["settings"], Form(**state["form"]))

    def _load(
        self,
        path: FilePath,
        A: "Sparse | None",
        checks_values: bool,
        settings: tuple[Triangle, int | None, Accel],
        form: Form,
    ) -> None:
        """Take the place of __init__."""
        triangle, threads, accel = self._settings = settings
        self._solver = make_solver("default", threads, accel, "auto", form)
        self._is_copied, self._is_bare, self._columns = False, A is None, _columns_like(A)
        if A is None:
            starts, rows, signs, matrix_type = self._solver.load(as_path(path), _is_main_thread())
            self._pattern = Pattern.of_lower_columns(starts, rows)
        else:
            own = self._pattern = Pattern(A, triangle)
            _, _, signs, matrix_type = self._solver.load_for(
                as_path(path),
                own.starts,
                own.indices,
                _core.Compression[own.form],
                choose(_core.Triangle, triangle, "triangle"),
                own.values_of(A) if checks_values else np.empty(0),
                _is_main_thread(),
            )
        self._form = dataclasses.replace(form, matrix_type=matrix_type)
        self._signs = signs.astype(np.int64) if signs.size > 0 else None

    def _storing_like(self, A: Sparse) -> "Factor":
        """Return an analysis with this order, of the file's pattern with the triangles of A."""
        stored = self._pattern.with_triangles_of(A, self._settings[0])
        factor = Factor(stored, self.P(), *self._settings, form=self._form)
        if self._signs is not None:
            factor.set_signs(self._signs)
        factor._columns = _columns_like(A)
        return factor

    def _values_of(self, A: Sparse) -> NDArray[np.float64]:
        own = self._pattern
        return own.values_of(own.lower_triangle_of(A, self._settings[0]) if self._is_bare else A)

    @staticmethod
    def _analyse(solver: _core.Solver, pattern: Pattern) -> None:
        form = _core.Compression[pattern.form]
        triangle = choose(_core.Triangle, pattern.triangle, "triangle")
        solver.analyse(pattern.starts, pattern.indices, form, triangle, _is_main_thread())

    def _require_form(self, is_ldl: bool | None) -> None:
        if is_ldl and self._form.matrix_type == "spd":
            raise ValueError("there is no LDL^T form: L is the one of P A P^T = L L^T; use `ldl`")
        if is_ldl is not None and not is_ldl and self._form.matrix_type != "spd":
            raise ValueError("there is no LL^T form: L is the one of P A P^T = L D L^T")

    def _sibling(self) -> _core.Solver:
        solver = self._solver.sibling()
        if self._signs is not None:
            solver.set_signs(self._signs)
        return solver

    def _with(self, solver: _core.Solver) -> "Factor":
        """Return a factor like this one, around a solver that has the same analysis."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _solver=solver, _is_copied=False)
        return other

    def _refactor(self, A: Sparse, beta: Shift) -> None:
        """Call from a public function, whose caller the warning then names."""
        if self._is_bare:
            self._values_of(A)  # A matrix that is refused leaves the factor as it is.
            vars(self).update(vars(self._storing_like(A)))
        values, (shift, second) = self._pattern.values_of(A), _as_shifts(beta)
        # The copies keep the solver that they share.
        is_copied = self._is_copied
        solver = self._sibling() if is_copied else self._solver
        try:
            row, ratio, is_nearly_singular = solver.factorize(
                values, shift, _is_main_thread(), second
            )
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
        result = x if given.ndim == 2 else x[:, 0]
        try:
            self._solver.solve(system, columns, x)
        except InaccurateError as error:
            error.x = result
            raise
        return result


def analyze(
    A: Sparse,
    *,
    ordering_method: OrderingMethod = "default",
    triangle: Triangle = "auto",
    threads: int | None = None,
    accel: Accel = "auto",
    ordering_effort: OrderingEffort = "auto",
    matrix_type: MatrixType = "spd",
    most_refinements: int = Form.most_refinements,
    accuracy: float | None = None,
    null_tolerance: float = Form.null_tolerance,
    precision: Precision = "double",
) -> Factor:
    """Order the pattern of A and plan its factorization. Call `refactor` on the result.

    ordering_method: a name, or the rows of A in their order of elimination.
    triangle: with "auto", A stores the lower triangle, the upper, or both, which must then agree.
        With "lower" or "upper", the other's entries are passed over.
    threads: None, 0 or -1 is CHOLFACT_NUM_THREADS, or else OMP_NUM_THREADS, or else every core.
    accel: "auto" uses a GPU where that pays, and "on" fails without one.
    ordering_effort: how long to search for a cheap factor. "best" is for many refactorizations.
    matrix_type: "spd" gives L L^T. `ldl` describes the others, and the next three arguments.
    precision: "mixed" stores L in floats, and refines solutions to the accuracy of doubles. With
        "single", `solve` does not refine, and returns float32. `statistics` shows any fall back.
    """
    form = Form(matrix_type, most_refinements, accuracy, null_tolerance, precision=precision)
    return Factor(A, ordering_method, triangle, threads, accel, ordering_effort, form)


def cholesky(
    A: Sparse,
    beta: float = 0,
    *,
    ordering_method: OrderingMethod = "default",
    triangle: Triangle = "auto",
    threads: int | None = None,
    accel: Accel = "auto",
    ordering_effort: OrderingEffort = "auto",
    precision: Precision = "double",
) -> Factor:
    """Factor A + beta I, for a symmetric sparse A. `analyze` describes the other arguments.

    Raises NotPositiveDefiniteError, with the row at which the factorization failed. A singular A
    may pass on rounding instead, which gives a NearlySingularWarning.
    """
    A = compressed(A)  # once for both
    factor = Factor(
        A, ordering_method, triangle, threads, accel, ordering_effort, Form(precision=precision)
    )
    factor._refactor(A, beta)
    return factor


def ldl(
    A: Sparse,
    beta: Shift = 0,
    *,
    matrix_type: Literal["indefinite", "semidefinite"] = "indefinite",
    signs: ArrayLike | None = None,
    most_refinements: int = Form.most_refinements,
    accuracy: float | None = None,
    null_tolerance: float = Form.null_tolerance,
    ordering_method: OrderingMethod = "default",
    triangle: Triangle = "auto",
    threads: int | None = None,
    accel: Accel = "auto",
    ordering_effort: OrderingEffort = "auto",
) -> Factor:
    """Factor A + beta I as L D L^T, without pivoting. `analyze` describes the last five arguments.

    matrix_type: "indefinite" regularizes tiny pivots, and "semidefinite" sets null ones aside.
    signs: as for `Factor.set_signs`. With them, beta may be a pair, as for `Factor.refactor`.
    most_refinements: the steps of a solve before it turns to GMRES. 0 neither refines nor checks.
    accuracy: the backward error that a solve must reach. None is 1e-14, or 1e-10 with a null space.
    null_tolerance: z is null if z^T A z is at most this part of z^T diag(A) z.
    """
    if matrix_type not in ("indefinite", "semidefinite"):
        raise ValueError(f"matrix_type must be 'indefinite' or 'semidefinite', not {matrix_type!r}")
    A = compressed(A)
    form = Form(matrix_type, most_refinements, accuracy, null_tolerance)
    factor = Factor(A, ordering_method, triangle, threads, accel, ordering_effort, form)
    if signs is not None:
        factor.set_signs(signs)
    factor._refactor(A, beta)
    return factor


def load(
    path: FilePath,
    A: "Sparse | None" = None,
    *,
    triangle: Triangle = "auto",
    threads: int | None = None,
    accel: Accel = "auto",
    most_refinements: int = Form.most_refinements,
    accuracy: float | None = None,
) -> Factor:
    """Read a file of `Factor.save`, or of any other interface or processor.

    If A is given, a file with another pattern, or with the factor of other values, is refused.
    `analyze` and `ldl` describe the other arguments.
    """
    factor = object.__new__(Factor)
    form = Form(most_refinements=most_refinements, accuracy=accuracy)
    factor._load(path, None if A is None else compressed(A), True, (triangle, threads, accel), form)
    return factor
