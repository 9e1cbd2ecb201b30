"""What a factor tells of itself."""

from dataclasses import dataclass
from typing import NamedTuple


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
    regularized_pivots: int = 0
    """How many pivots of an indefinite matrix were replaced."""
    inertia_may_differ: bool = False
    """Whether that may have changed the inertia and the determinant."""
    precision: str = "double"
    """The one in use, after any fall back."""
    precision_note: str = ""
    """Why that is not the one that was asked for, or which other would suit the GPU."""
    has_factor: bool = False


@dataclass(frozen=True, kw_only=True)
class Condition:
    """Estimates of |A| |A^-1| in the 1-norm: lower bounds, rarely under a third of the truth."""

    estimate: float
    scaled: float
    """That of A scaled to a unit diagonal. A solution has about 16 - log10(scaled) right digits."""


class Inertia(NamedTuple):
    """How many eigenvalues are positive, negative and zero. Only "semidefinite" finds the last."""

    positive: int
    negative: int
    zero: int
