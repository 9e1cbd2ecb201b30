#!/usr/bin/env python3
"""Time matrices whose factors decay into subnormal numbers, beside others of the same pattern."""

import itertools
import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path

from study import Row, Study, output_of, parser_for, positive, print_table, report_target

Point = tuple[int, ...]
# The entry that couples a point of a grid to the one at this offset, or None.
Stencil = Callable[[Point], float | None]


def laplacian(shift: float) -> Stencil:
    return lambda offset: {0: 2 * len(offset) + shift, 1: -1}.get(sum(map(abs, offset)))


def mass(offset: Point) -> float:
    """Of bilinear elements."""
    return math.prod(1 if step else 4 for step in offset)


def stiffness(offset: Point) -> float:
    return -1 if any(offset) else 3 ** len(offset) - 1


def write_grid(file: Path, side: int, dimensions: int, stencil: Stencil) -> None:
    numbers = {p: k for k, p in enumerate(itertools.product(range(side), repeat=dimensions), 1)}
    offsets = [o for o in itertools.product([-1, 0, 1], repeat=dimensions) if o >= (0,) * len(o)]
    entries = [
        f"{row} {column} {value}\n"
        for offset in offsets
        if (value := stencil(offset)) is not None
        for point, column in numbers.items()
        if (row := numbers.get(tuple(map(sum, zip(point, offset, strict=True)))))
    ]
    size = f"{len(numbers)} {len(numbers)} {len(entries)}\n"
    file.write_text("%%MatrixMarket matrix coordinate real symmetric\n" + size + "".join(entries))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--side", type=positive, default=36, help="of the cube")
    arguments = parser.parse_args()
    side = arguments.side
    cases = {
        "Laplacian + 1e6 I": (side, 3, laplacian(1e6), laplacian(0)),
        "plane Laplacian + 100 I": (side * side // 2, 2, laplacian(100), laplacian(0)),
        "plane mass matrix": (side * side // 2, 2, mass, stiffness),
    }
    program = arguments.build / "bin" / "cholfact-cpu"
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("decaying.mtx", "plain.mtx")]
        for name, (length, dimensions, *stencils) in cases.items():
            for file, stencil in zip(files, stencils, strict=True):
                write_grid(file, max(length, 1), dimensions, stencil)
            # The two take turns, and each keeps its best.
            reports = [output_of(program, "--json", "--repeat", "9", file) for file in files * 2]
            seconds = [json.loads(report)["seconds"] for report in reports]
            row: Row = {"matrix": name}
            for stage in "refactor", "solve":
                decaying, plain = (min(run[stage] for run in seconds[k::2]) for k in (0, 1))
                row |= {f"{stage}_ms": 1e3 * decaying, f"{stage}_ratio": decaying / plain}
            rows.append(row)
    print_table(rows, list(rows[0]))
    Study(arguments).write("subnormals", rows)
    worst = max(max(row["refactor_ratio"], row["solve_ratio"]) for row in rows)
    report_target("Time over that of the plain matrix", worst, most=1.2)


if __name__ == "__main__":
    main()
