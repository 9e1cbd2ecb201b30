#!/usr/bin/env python3
"""Check the pattern suite's targets for host memory and for growth, with the command line on the
CPU: the prediction of the peak, the peak on 1 and on 16 threads, and time and memory from a tenth
of each generated matrix to the whole. What a run on a trivial matrix takes is not counted."""

import json
from pathlib import Path

from study import Row, Study, output_of, parser_for, positive, print_table, report_target
from suite import PATTERNS, mpirun

THREADS = 16
VECTORS = 32
PREDICTIONS = ["one_thread", "threads", "vectors", "ranks"]


class Runs:
    def __init__(self, build: Path, folder: Path, ranks: int) -> None:
        self.programs, self.folder, self.ranks = build / "bin", folder, ranks
        trivial = self.generate("laplace2d:4")
        self.idle = {on: self.report(trivial, on)["memory"]["peak_bytes"] for on in (False, True)}

    def generate(self, spec: str) -> Path:
        output_of(self.programs / "cholfact-gen", spec, self.folder / "matrix.mtx")
        return self.folder / "matrix.mtx"

    def report(self, file: Path, on_ranks: bool, *options: str | Path) -> Row:
        launcher = mpirun(self.ranks) if on_ranks else []
        program = self.programs / "cholfact-cpu"
        report: Row = json.loads(output_of(*launcher, program, "--json", *options, file.absolute()))
        return report

    def solve(self, file: Path, threads: int, *options: str | Path, on_ranks: bool = False) -> Row:
        report = self.report(file, on_ranks, "--threads", str(threads), *options)
        peak = max(report["memory"]["peak_bytes"] - self.idle[on_ranks], 1)
        return report | {"peak": peak, "predicted": report["memory"]["predicted_bytes"] / peak}

    def memory(self, file: Path) -> Row:
        """Return the peaks, and each prediction over its peak."""
        alone, shared = self.solve(file, 1), self.solve(file, THREADS)
        vectors = self.folder / "b.txt"
        vectors.write_text(("1 " * VECTORS + "\n") * alone["n"])
        runs = [alone, shared, self.solve(file, THREADS, "--rhs", vectors)]
        runs.append(self.solve(file, 1, on_ranks=True))
        row = {name: run["predicted"] for name, run in zip(PREDICTIONS, runs, strict=True)}
        sizes = {"mib": alone["peak"] >> 20, "rise": shared["peak"] / alone["peak"]}
        return sizes | row | {"error": max(run["backward_error"] for run in runs)}

    def quickest(self, file: Path, repeat: int) -> Row:
        return min((self.solve(file, 1) for _ in range(repeat)), key=seconds_of)


def seconds_of(run: Row) -> float:
    return float(sum(run["seconds"][stage] for stage in ("analyse", "factor", "solve")))


def growth(small: Row, large: Row) -> Row:
    """Time is set beside the faster growing of flops and entries, and memory beside entries."""
    flops, entries, peak = (large[key] / max(small[key], 1) for key in ("flops", "nnz_l", "peak"))
    seconds = seconds_of(large) / seconds_of(small)
    return {"time_growth": seconds / max(flops, entries), "memory_growth": peak / entries}


def main() -> None:
    parser = parser_for(__doc__)
    kinds = f"a file, a network's SPEC, or one of {', '.join(PATTERNS)}"
    parser.add_argument("matrices", nargs="*", default=list(PATTERNS), metavar="MATRIX", help=kinds)
    parser.add_argument("--ranks", type=positive, default=4)
    parser.add_argument(
        "--repeat", type=positive, default=3, help="runs, of which the quickest counts"
    )
    arguments = parser.parse_args()
    study = Study(arguments)
    runs = Runs(arguments.build, Path(study.scratch.name), arguments.ranks)
    rows: list[Row] = []
    for matrix in arguments.matrices:
        if Path(matrix).exists():
            rows.append({"matrix": Path(matrix).name} | runs.memory(Path(matrix)))
            continue
        kind, _, size = PATTERNS.get(matrix, matrix).partition(":")
        small = runs.quickest(runs.generate(f"{kind}:{max(int(size) // 10, 1)}"), arguments.repeat)
        file = runs.generate(f"{kind}:{size}")
        large = runs.quickest(file, arguments.repeat)
        rows.append({"matrix": matrix} | runs.memory(file) | growth(small, large))
    growths = ["time_growth", "memory_growth"]
    print_table(rows, ["matrix", "mib", "rise", *PREDICTIONS, "error", *growths])
    study.write("pattern-memory", rows)
    for key in PREDICTIONS:
        worst = max(abs(row[key] - 1) for row in rows)
        report_target(f"Worst error of a prediction, {key}", worst, most=0.15)
    report_target(f"Peak on {THREADS} threads over one", max(row["rise"] for row in rows), most=2)
    for key in growths:
        if values := [row[key] for row in rows if key in row]:
            report_target(f"Worst {key}", max(values), most=1.5)


if __name__ == "__main__":
    main()
