"""Many sets of values for one analysis."""

import math
import operator
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from . import _core
from ._errors import error_for
from ._factor import Factor
from ._pattern import as_real
from ._results import Inertia

# CUDA's handle for the default stream, which CuPy and PyTorch call 0.
_LEGACY_STREAM = 1


@dataclass(frozen=True)
class Outcome:
    """How a member has fared in the latest `refactor`, and in any solve after that.

    `error` is what a Factor would have raised. Without a factor, `logdet` is NaN.
    """

    error: Exception | None
    logdet: float
    inertia: Inertia
    regularized_pivots: int


class _Array:
    """Doubles without gaps, on the host or the GPU. Only an input on the host is ever converted."""

    def __init__(self, given: Any, name: str, is_output: bool = False) -> None:
        on_gpu = hasattr(given, "__cuda_array_interface__")
        if is_output and not (on_gpu or isinstance(given, np.ndarray)):
            raise TypeError(f"{name} must be an array, not {type(given).__name__}")
        self.owner = given if on_gpu or is_output else np.asarray(as_real(given, name), order="C")
        described = given.__cuda_array_interface__ if on_gpu else self.owner.__array_interface__
        self.memory = _core.Memory.gpu if on_gpu else _core.Memory.host
        self.shape: tuple[int, ...] = tuple(described["shape"])
        self.size = math.prod(self.shape)
        self.address, is_read_only = described["data"]
        if np.dtype(described["typestr"]) != np.float64 or described.get("strides") is not None:
            raise ValueError(f"{name} must be a C-contiguous array of float64")
        if is_output and is_read_only:
            raise ValueError(f"{name} is read-only")


class Batch:
    """`size` factors with the analysis, the options and the signs of one. It may outlive that.

    Its members share the launches of a GPU, or else are shared out among the threads. One that
    fails spoils no other, and raises nothing: see `outcomes`. An array is NumPy's, or lies on the
    GPU and has `__cuda_array_interface__`, as those of CuPy and PyTorch do.

        batch = cholfact.Batch(cholfact.analyze(matrices[0]), len(matrices))
        batch.refactor(matrices)
        x = batch.solve(b)
    """

    def __init__(self, factor: Factor, size: int) -> None:
        if not isinstance(factor, Factor):
            raise TypeError(f"factor must come from `analyze`, and is a {type(factor).__name__}")
        self._size = operator.index(size)
        if not 0 < self._size < 2**31:
            raise ValueError(f"size must be from 1 to 2^31 - 1, not {size}")
        self._model = factor._with(factor._solver)
        self._core = _core.Batch(factor._solver, self._size)
        # Only its pattern is needed, and the solver may hold a large factor.
        del self._model._solver
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._size

    def refactor(self, values: Any, beta: Any = None) -> None:
        """Factor each member's A + beta I.

        values: sparse matrices within the analysed pattern, or an array with a row for each member.
            A row is in the order of the analysed matrix's `data`, as CSR if it was that and else as
            CSC, with sorted indices.
        beta: one for each member, in the same memory. On the host, one number may serve all.
        """
        if isinstance(values, list | tuple) and any(map(sparse.issparse, values)):
            values = [self._model._values_of(A) for A in values]
        own = _Array(values, "values")
        if own.shape != (shape := (self._size, self._model._pattern.indices.size)):
            raise ValueError(f"values must have the shape {shape}, not {own.shape}")
        shifts = _Array([] if beta is None else beta, "beta")
        if shifts.shape == () and shifts.memory is _core.Memory.host:
            shifts = _Array(np.full(self._size, shifts.owner), "beta")
        if beta is not None and (shifts.shape, shifts.memory) != ((self._size,), own.memory):
            raise ValueError(f"beta must have the shape ({self._size},), and lie where values do")
        with self._lock:
            self._core.factorize(own.address, own.size, shifts.address, shifts.size, own.memory)

    def solve(self, b: Any, out: Any = None) -> Any:
        """Return each member's solutions, for b of the shape (size, n) or (size, k, n).

        They go to `out`, which may be b. Without it they go to a new NumPy array, in which a
        member that has no factor has NaN.
        """
        given, n = _Array(b, "b"), self._model._pattern.n
        if len(given.shape) not in (2, 3) or (given.shape[0], given.shape[-1]) != (self._size, n):
            raise ValueError(
                f"b must have the shape ({self._size}, {n}) or ({self._size}, k, {n}), "
                f"not {given.shape}"
            )
        x = _Array(np.full(given.shape, np.nan) if out is None else out, "out", is_output=True)
        if x.shape != given.shape:
            raise ValueError(f"out must have the shape {given.shape}, not {x.shape}")
        with self._lock:
            columns = math.prod(given.shape[:-1])
            self._core.solve(n, columns, given.address, given.memory, x.address, x.memory)
        return x.owner

    def set_stream(self, stream: int | None) -> None:
        """Make `refactor` and `solve` return at once, and work in this CUDA stream's order.

        It is CuPy's `stream.ptr` or PyTorch's `stream.cuda_stream`, and None ends that. All arrays
        must then lie on the GPU, and last until the work is done.
        """
        with self._lock:
            self._core.set_stream(0 if stream is None else stream or _LEGACY_STREAM)

    def outcomes(self) -> list[Outcome]:
        """Wait for any stream, and return an outcome for each member."""
        with self._lock:
            found = self._core.outcomes()
        return [
            Outcome(error_for(*error) if error else None, logdet, Inertia(*inertia), regularized)
            for error, logdet, inertia, regularized in found
        ]

    def gpu_used(self) -> bool:
        """Return whether the members share a GPU's launches."""
        with self._lock:
            return self._core.gpu_used()
