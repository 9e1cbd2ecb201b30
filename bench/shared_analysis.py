#!/usr/bin/env python3
"""Check the targets of an analysis that ranks share: its time beside that of threads, and the
memory of rank 0 beside that of the others. There is a rank on each core."""

import json
import os

from study import Row, Study, output_of, parser_for, positive, print_table, report_target
from suite import SUITE, mpirun

STEPS = ["input", "graph", "ordering", "counts", "supernodes", "fronts", "plan"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("matrices", nargs="*", default=["lap3d100"], help="SPECs or names to time")
    parser.add_argument("--memory", default="laplace2d:2000", help="the SPEC to weigh")
    parser.add_argument(
        "--repeat", type=positive, default=3, help="runs, of which the median counts"
    )
    arguments = parser.parse_args()
    study = Study(arguments)
    cores = max(2, len(os.sched_getaffinity(0)))

    def run(matrix: str, ranks: int, *words: str) -> Row:
        command = [*mpirun(ranks, bound=ranks > 1), str(study.programs / "study-spread")]
        row: Row = json.loads(output_of(*command, SUITE.get(matrix, matrix), *words))
        return row

    rows: list[Row] = []
    for matrix in arguments.matrices:
        for ranks, held in [(1, "whole"), (cores, "whole"), (cores, "spread")]:
            runs = [run(matrix, ranks, held, "analyse") for _ in range(arguments.repeat)]
            median = sorted(runs, key=lambda row: row["seconds"])[len(runs) // 2]
            rows.append({"matrix": matrix, "held": held} | median)
        for row in rows[-2:]:
            name = f"{matrix}, {row['held']}, ranks over threads"
            report_target(name, row["seconds"] / rows[-3]["seconds"], most=2)
    print_table(rows, ["matrix", "held", "ranks", "threads", "seconds", *STEPS])

    weighed = run(arguments.memory, cores, "spread", "solve")
    for stage, key in [("analysis", "analysis_peaks"), ("solution", "peaks")]:
        first, *others = (peak / 2**20 for peak in weighed[key])
        span = f"{min(others):.0f} to {max(others):.0f}"
        print(f"Peaks until the {stage}: {first:.0f} MiB, others {span}")
        report_target("Rank 0 over the others' mean", first * len(others) / sum(others), most=1.5)
    study.write("shared_analysis", [*rows, {"matrix": arguments.memory} | weighed])


if __name__ == "__main__":
    main()
