#!/usr/bin/env python3
"""Check that hopeless inputs are refused at once and in little memory, and that a few hundred
dense rows blow up neither the time nor the fill of an ordering."""

import os
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from study import Row, Study, analysis_of, parser_for, positive, print_table, report_target

BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"
DENSE_ROWS = 300
ORDERINGS = ["auto", "nd", "amd", "metis"]


def hopeless_files() -> dict[str, tuple[str, int]]:
    """Each one's text, as a head and the number of entries 1 1 1 that follow."""
    n = 70_000
    arrow = f"{n} {n} {n}\n" + "".join(f"{row} 1 1\n" for row in range(1, n + 1))
    return {
        "10^12 entries claimed, 3 stored": ("3 3 1000000000000\n", 3),
        "10^12 entries claimed, 10^7 stored": ("3 3 1000000000000\n", 10_000_000),
        "2 * 10^9 rows, 3 entries": ("2000000000 2000000000 3\n", 3),
        "arrow of 70000 rows under ulimit -d 4G": (arrow, 0),
    }


def refusal(build: Path, file: Path) -> Row:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))

    command = [str(build / "bin" / "cholfact-cpu"), "--ordering", "natural", str(file)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=limit)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if process.returncode not in (3, 5):
        raise SystemExit(f"{file} ended with status {process.returncode}")
    return {"status": process.returncode, "seconds": seconds, "MB": usage.ru_maxrss * 1024 / 1e6}


def refusals(build: Path, file: Path) -> list[Row]:
    rows = []
    for name, (head, entries) in hopeless_files().items():
        with file.open("w") as out:
            out.write(BANNER + head)
            out.writelines("1 1 1\n" for _ in range(entries))
        rows.append({"input": name} | refusal(build, file))
    return rows


def write_grid(file: Path, side: int, degree: int) -> None:
    """A square grid in which some rows each have `degree` more neighbours, chosen at random."""
    n = side * side
    choose = random.Random(1).sample
    entries = [f"{i} {i} 1\n" for i in range(1, n + 1)]
    entries += [f"{i + 1} {i} 1\n" for i in range(1, n + 1) if i % side]
    entries += [f"{i + side} {i} 1\n" for i in range(1, n + 1 - side)]
    for row in choose(range(1, n + 1), DENSE_ROWS):
        entries += [f"{max(row, j)} {min(row, j)} 1\n" for j in choose(range(1, n + 1), degree)]
    file.write_text(f"{BANNER}{n} {n} {len(entries)}\n" + "".join(entries))


def dense_rows(build: Path, file: Path, side: int) -> list[Row]:
    """Time is for each entry of A, and fill is over the grid's with the dense rows full. Both are
    relative to the same ordering's on the grid alone."""
    write_grid(file, side, 0)
    alone = {ordering: analysis_of(build, file, ordering) for ordering in ORDERINGS}
    rows = []
    for degree in [side // 8, side // 4, side, 9 * side, 40 * side]:
        write_grid(file, side, min(degree, side * side))
        for ordering, grid in alone.items():
            report = analysis_of(build, file, ordering)
            seconds = report["seconds"]["analyse"]
            slowdown = seconds / grid["seconds"]["analyse"] * grid["nnz_a"] / report["nnz_a"]
            fill = report["nnz_l"] / (grid["nnz_l"] + DENSE_ROWS * report["n"])
            case = {"degree": degree, "ordering": ordering}
            rows.append(case | {"seconds": seconds, "slowdown": slowdown, "fill": fill})
    return rows


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--side", type=positive, default=1000, help="of the grid; at least 18")
    arguments = parser.parse_args()
    if arguments.side < 18:
        parser.error("--side must be at least 18")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "matrix.mtx"
        # A child's peak of memory starts from this process's, so these come while that is small.
        refused = refusals(arguments.build, file)
        dense = dense_rows(arguments.build, file, arguments.side)
    for name, rows in {"refusals": refused, "dense-rows": dense}.items():
        print_table(rows, list(rows[0]))
        Study(arguments).write(name, rows)
    report_target("Seconds of a refusal", max(row["seconds"] for row in refused), most=1)
    report_target("MB of a refusal", max(row["MB"] for row in refused), most=100)
    report_target("Slowdown by dense rows", max(row["slowdown"] for row in dense), most=10)
    report_target("Fill over that of full rows", max(row["fill"] for row in dense), most=1)


if __name__ == "__main__":
    main()
