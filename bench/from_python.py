#!/usr/bin/env python3
"""Check what Python adds to a call on the GPU, and what the gradient of logdet costs.

It needs cholfact and PyTorch to be importable, and measures CuPy too if that is.
"""

import importlib
import importlib.util
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cholfact.torch
import torch
from scipy import io, sparse
from study import Row, output_of, parser_for, print_table, report_target
from suite import SUITE

STEPS = ["refactor_ms", "solve_ms"]


def median_seconds(work: Callable[[], object], repeat: int) -> float:
    times = []
    for _ in range(repeat + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def generated(build: Path, spec: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        output_of(build / "bin" / "cholfact-gen", spec, path := Path(folder, "a.mtx"))
        return sparse.csc_array(sparse.tril(io.mmread(path)))


def as_tensor(A: Any, device: str) -> Any:
    return torch.sparse_csc_tensor(A.indptr, A.indices, A.data, A.shape, device=device)


def time_calls(name: str, A: Any, values: Any, b: Any) -> Row:
    factor = cholfact.cholesky(A)
    return {
        "from": name,
        "refactor_ms": 1e3 * median_seconds(lambda: factor.refactor(values), 500),
        "matrix_ms": 1e3 * median_seconds(lambda: factor.refactor(A), 500),
        "solve_ms": 1e3 * median_seconds(lambda: factor.solve(b), 500),
    }


def time_in_cpp(build: Path, spec: str) -> Row:
    lines = output_of(build / "bench" / "study-precision", spec, "gpu", "500").splitlines()
    own = json.loads(lines[0])
    return {"from": "C++", "matrix_ms": own["refactor_ms"]} | {key: own[key] for key in STEPS}


def check_overheads(build: Path, spec: str) -> None:
    """A matrix costs more than bare values, which C++ takes, since its indices are compared."""
    A = generated(build, spec)
    tensor = as_tensor(A, "cuda")
    b = torch.ones(A.shape[0], dtype=torch.float64, device="cuda")
    ways: list[Callable[[], Row]] = [
        lambda: time_in_cpp(build, spec),
        lambda: time_calls("PyTorch", tensor, tensor.values(), b),
    ]
    if importlib.util.find_spec("cupy") is not None:
        matrix = importlib.import_module("cupyx.scipy.sparse").csc_matrix(A)
        ways.append(lambda: time_calls("CuPy", matrix, matrix.data, matrix.diagonal()))
    rounds = [[way() for way in ways] for _ in range(3)]
    own, *rows = (
        {key: statistics.median_low(row[key] for row in each) for key in each[0]}
        for each in zip(*rounds, strict=True)
    )
    print_table([own, *rows], list(rows[0]))
    for row, step in itertools.product(rows, STEPS):
        extra = 1e3 * (row[step] - own[step])
        report_target(f"{row['from']}, {step[:-3]}, microseconds over C++", extra, most=50)


def check_gradient(A: Any, device: str) -> None:
    tensor = as_tensor(A, device)
    values = tensor.values().clone().requires_grad_()
    accel = "on" if device == "cuda" else "off"

    def value() -> Any:
        return cholfact.torch.logdet(tensor, values=values, accel=accel)

    alone = median_seconds(lambda: value().item(), 5)
    both = median_seconds(lambda: torch.autograd.grad(value(), values)[0][0].item(), 5)
    print(f"logdet on {device}: {1e3 * alone:.2f} ms, and {1e3 * both:.2f} with its gradient")
    report_target(f"On {device}, value and gradient over the value", both / alone, most=4)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--small", default="laplace2d:200", help="the SPEC for the calls")
    parser.add_argument("--large", default=SUITE["lap2d1000"], help="and that for the gradient")
    arguments = parser.parse_args()
    large = generated(arguments.build, arguments.large)
    check_gradient(large, "cpu")
    if torch.cuda.is_available():
        check_gradient(large, "cuda")
        check_overheads(arguments.build, arguments.small)


if __name__ == "__main__":
    main()
