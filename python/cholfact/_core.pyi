from enum import Enum
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

version: str

class ErrorKind(Enum):
    bad_input = 0
    not_positive_definite = 1
    resource = 2
    other = 3
    inaccurate = 5

class MatrixType(Enum):
    spd = 0
    indefinite = 1
    semidefinite = 2

class Precision(Enum):
    double = 0
    mixed = 1
    single = 2

class Ordering(Enum):
    default = 0
    metis = 1
    amd = 2
    natural = 3
    given = 4
    nd = 5

class OrderingEffort(Enum):
    auto = 0
    quick = 1
    best = 2

class Accel(Enum):
    auto = 0
    on = 1
    off = 2

class Compression(Enum):
    csc = 0
    csr = 1

class Triangle(Enum):
    auto = 0
    lower = 1
    upper = 2

class System(Enum):
    A = 0
    L = 1
    Lt = 2
    P = 3
    Pt = 4
    D = 5
    condense = 6
    expand = 7

# NumPy's array of float64, or the DLPack capsule of one on the GPU.
Doubles: TypeAlias = Any

Loaded: TypeAlias = tuple[
    NDArray[np.int64],
    NDArray[np.int32],
    NDArray[np.int32],
    Literal["spd", "indefinite", "semidefinite"],
]

class Solver:
    def __init__(
        self,
        ordering: Ordering,
        permutation: NDArray[np.int32],
        threads: int,
        accel: Accel,
        effort: OrderingEffort,
        matrix_type: MatrixType,
        most_refinements: int,
        accuracy: float,
        null_tolerance: float,
        schur_rows: NDArray[np.int32],
        precision: Precision,
        /,
    ) -> None: ...
    def analyse(
        self,
        starts: NDArray[np.integer[Any]],
        indices: NDArray[np.integer[Any]],
        compression: Compression,
        triangle: Triangle,
        are_floats: bool,
        is_main_thread: bool,
        /,
    ) -> None: ...
    def save(self, path: bytes, /) -> None: ...
    def load(self, path: bytes, is_main_thread: bool, /) -> Loaded: ...
    def load_for(
        self,
        path: bytes,
        starts: NDArray[np.integer[Any]],
        indices: NDArray[np.integer[Any]],
        compression: Compression,
        triangle: Triangle,
        values: NDArray[np.float64],
        is_main_thread: bool,
        /,
    ) -> Loaded: ...
    def schur_complement(self, s: NDArray[np.float64], /) -> None: ...
    def sibling(self) -> Solver: ...
    def set_signs(self, signs: NDArray[np.int64], /) -> None: ...
    def factorize(
        self,
        values: Doubles,
        are_floats: bool,
        shift: float,
        is_main_thread: bool,
        second: float | None = None,
        /,
    ) -> tuple[int, float, bool]: ...
    def solve(self, system: System, b: Doubles, x: Doubles, /) -> None: ...
    def refine(
        self,
        values: NDArray[np.float64],
        b: NDArray[np.float64],
        x: NDArray[np.float64],
        most_steps: int,
        /,
    ) -> None: ...
    def condition(self, values: NDArray[np.float64], /) -> dict[str, float]: ...
    def pivots(self) -> NDArray[np.float64]: ...
    def export_l(self) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...
    def inverse_on_l(self) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...
    def inverse_diagonal(self, result: Doubles, /) -> None: ...
    def selected_inverse(self, result: Doubles, /) -> None: ...
    def solve_sparse(
        self,
        n: int,
        values: NDArray[np.float64],
        rows: NDArray[np.int32],
        starts: NDArray[np.int64],
        /,
    ) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...
    def solve_at(
        self,
        n: int,
        values: NDArray[np.float64],
        rows: NDArray[np.int32],
        starts: NDArray[np.int64],
        wanted: NDArray[np.int64],
        /,
    ) -> NDArray[np.float64]: ...
    def permutation(self) -> NDArray[np.int32]: ...
    def logdet(self) -> float: ...
    def inertia(self) -> tuple[int, int, int]: ...
    def null_space(self) -> tuple[NDArray[np.float64], int]: ...
    def statistics(self) -> dict[str, Any]: ...

class Batch:
    def __init__(self, model: Solver, size: int, /) -> None: ...
    def factorize(self, values: Doubles, shifts: Doubles, /) -> None: ...
    def solve(self, rows: int, columns: int, b: Doubles, x: Doubles, /) -> None: ...
    def set_stream(self, stream: int, /) -> None: ...
    def outcomes(
        self,
    ) -> list[tuple[tuple[ErrorKind, str, int] | None, float, tuple[int, int, int], int]]: ...
    def gpu_used(self) -> bool: ...
