#!/usr/bin/env python3
"""Check that analysis takes at most 15 times as long for 10 times the rows, on grids, chains,
arrows and diagonal matrices. Each analysis has a fresh process."""

import tempfile
from pathlib import Path
from statistics import median

from study import (
    Row,
    Study,
    analysis_of,
    output_of,
    parser_for,
    positive,
    print_table,
    report_target,
)

DIMENSIONS = {"grid 2D": 2, "grid 3D": 3}
# The column of the one entry that a row has below the diagonal, if the row is not the first.
LINKS = {"chain": lambda row: row - 1, "arrow": lambda _: 1, "diagonal": None}


def write(build: Path, shape: str, n: int, file: Path) -> None:
    if dimensions := DIMENSIONS.get(shape):
        spec = f"laplace{dimensions}d:{round(n ** (1 / dimensions))}"
        output_of(build / "bin" / "cholfact-gen", spec, file)
        return
    entries = [f"{row} {row}\n" for row in range(1, n + 1)]
    if link := LINKS[shape]:
        entries += [f"{row} {link(row)}\n" for row in range(2, n + 1)]
    header = f"%%MatrixMarket matrix coordinate pattern symmetric\n{n} {n} {len(entries)}\n"
    file.write_text(header + "".join(entries))


def measure(build: Path, shape: str, n: int, repeat: int) -> tuple[int, float]:
    """Return the rows, which a grid has only roughly as asked, and the milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "matrix.mtx"
        write(build, shape, n, file)
        reports = [analysis_of(build, file) for _ in range(repeat)]
    return reports[0]["n"], 1e3 * median(report["seconds"]["analyse"] for report in reports)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=positive, default=100_000, help="of the smaller matrices")
    parser.add_argument("--repeat", type=positive, default=3, help="analyses of each matrix")
    arguments = parser.parse_args()
    rows: list[Row] = []
    for shape in [*DIMENSIONS, *LINKS]:
        (n, small), (large_n, large) = (
            measure(arguments.build, shape, times * arguments.rows, arguments.repeat)
            for times in (1, 10)
        )
        sizes = {"shape": shape, "n": n, "large_n": large_n}
        rows.append(sizes | {"ms": small, "large_ms": large, "growth": large / small})
    print_table(rows, list(rows[0]))
    Study(arguments).write("growth", rows)
    report_target("Growth, worst shape", max(row["growth"] for row in rows), most=15)


if __name__ == "__main__":
    main()
