"""Differentiable solves and log-determinants of PyTorch's sparse symmetric matrices.

A is a sparse tensor in COO, CSR or CSC, on the CPU or the GPU, with one triangle or both. It may be
a batch of matrices with one pattern. The analyses of the latest eight patterns are kept.

>>> values = torch.tensor([4.0, 2.0, 2.0], dtype=torch.float64, requires_grad=True)
>>> A = torch.sparse_coo_tensor([[0, 1, 1], [0, 0, 1]], values, check_invariants=True)
>>> cholfact.torch.logdet(A).backward()
>>> values.grad
tensor([ 0.5000, -1.0000,  1.0000], dtype=torch.float64)
"""

import math
from typing import Any

import torch

from ._torch_pattern import Analysis, Factors, analysis_of, clear_cache, take_apart

__all__ = ["clear_cache", "logdet", "solve"]

# The most products of vectors' entries that a gradient forms at once.
_MOST_PRODUCTS = 1 << 25


def _keep(ctx: Any, factors: Factors, *tensors: Any) -> None:
    ctx.factors = factors
    ctx.save_for_backward(*tensors)
    # A missing gradient stays missing, since gradcheck cannot compare a sparse one with zero.
    ctx.set_materialize_grads(False)


class _Solve(torch.autograd.Function):
    """x = A^-1 b. With y = A^-1 g, the gradients are y for b, and -y x^T for A."""

    @staticmethod
    def forward(ctx: Any, lower: Any, b: Any, factors: Factors) -> Any:
        x = factors.solve(b)
        _keep(ctx, factors, lower, x)
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, Any, None]:
        if gradient is None:
            return None, None, None
        (lower, x), own = ctx.saved_tensors, ctx.factors.analysis
        y = _Solve.apply(lower, gradient, ctx.factors)
        if not ctx.needs_input_grad[0]:
            return None, y, None
        sums, step = torch.zeros_like(lower), max(_MOST_PRODUCTS // max(lower.numel(), 1), 1)
        for u, v in zip(x.split(step, dim=1), y.split(step, dim=1), strict=True):
            products = (
                u[..., own.rows] * v[..., own.columns] + u[..., own.columns] * v[..., own.rows]
            )
            sums = sums + products.sum(dim=1)
        return -sums * own.counts / 2, y, None


class _Logdet(torch.autograd.Function):
    """Its gradient is A^-1, of which only the entries in A's pattern are found."""

    @staticmethod
    def forward(ctx: Any, lower: Any, factors: Factors) -> Any:
        _keep(ctx, factors, lower)
        return lower.new_tensor(factors.logdets())

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, None]:
        if gradient is None:
            return None, None
        inverses = _Inverses.apply(*ctx.saved_tensors, ctx.factors)
        return inverses * (gradient[:, None] * ctx.factors.analysis.counts), None


class _Inverses(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, lower: Any, factors: Factors) -> Any:
        return factors.inverses()

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        raise NotImplementedError("logdet has no second derivatives in A")


def _prepare(A: Any, values: Any, options: dict[str, Any]) -> tuple[Analysis, Any]:
    stored = take_apart(A, wants_values=values is None)
    own = stored.values if values is None else values
    if not isinstance(own, torch.Tensor) or not own.is_floating_point() or own.device != A.device:
        raise TypeError("the values must be a tensor of real floats, on the device of A")
    if own.shape[-1:] != stored.indices[1].shape:
        raise ValueError(
            f"values must end in A's {len(stored.indices[1])} entries, not {own.shape}"
        )
    return analysis_of(stored, options), own


def _flattened(tensor: Any, last: int) -> Any:
    """Return doubles, with one dimension before the last few."""
    return tensor.double().reshape(math.prod(tensor.shape[:-last]), *tensor.shape[-last:])


def solve(A: Any, b: Any, *, values: Any = None, **options: Any) -> Any:
    """Return A^-1 b, which is differentiable in A's values and in b, to any order.

    b: as for `torch.linalg.solve`: (n,), (n, k), or either after dimensions of a batch.
    values: a dense tensor of the shape (..., nnz), to use in place of those of A.
    options: any of `cholfact.analyze`, such as `matrix_type="indefinite"`.

    >>> A = torch.tensor([[4.0, 2.0], [2.0, 2.0]]).to_sparse()
    >>> cholfact.torch.solve(A, torch.tensor([6.0, 4.0]))
    tensor([1., 1.])
    """
    analysis, own = _prepare(A, values, options)
    n, batch = A.shape[-1], own.shape[:-1]
    if not isinstance(b, torch.Tensor) or b.is_complex() or b.device != A.device:
        raise TypeError("b must be a tensor of real numbers, on the device of A")
    is_vector = b.ndim == 1 or b.shape == (*batch, n)
    vectors = b.to_dense().unsqueeze(-2) if is_vector or b.ndim == 0 else b.to_dense().mT
    if vectors.shape[-1] != n:
        raise ValueError(f"b must have {n} rows, but its shape is {tuple(b.shape)}")
    shape = (*torch.broadcast_shapes(batch, vectors.shape[:-2]), *vectors.shape[-2:])
    vectors = vectors.expand(shape)
    if math.prod(batch) == 1:
        vectors = _flattened(vectors, 1)[None]
    else:
        own, vectors = own.expand(*shape[:-2], -1), _flattened(vectors, 2)
    lower = analysis.lower_of(_flattened(own, 1))
    x = _Solve.apply(lower, vectors, Factors(analysis, lower.detach(), will_invert=False))
    x = x.reshape(shape).to(torch.promote_types(own.dtype, b.dtype))
    return x.squeeze(-2) if is_vector else x.mT


def logdet(A: Any, *, values: Any = None, **options: Any) -> Any:
    """Return log |det A|, which is differentiable once in A's values. `solve` has the keywords.

    >>> cholfact.torch.logdet(torch.tensor([[4.0, 2.0], [2.0, 2.0]]).to_sparse()).exp()
    tensor(4.)
    """
    analysis, own = _prepare(A, values, options)
    lower = analysis.lower_of(_flattened(own, 1))
    factors = Factors(analysis, lower.detach(), will_invert=lower.requires_grad)
    return _Logdet.apply(lower, factors).reshape(own.shape[:-1]).to(own.dtype)
