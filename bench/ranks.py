#!/usr/bin/env python3
"""Check the targets of MPI ranks against one process on the same machine: four ranks that share
its GPU, and a rank for each core without it."""

import os

from study import Row, Setting, Study, parser_for, positive, print_table, report_target

# For each matrix, the most time over that of one process.
ON_GPU = {"lap3d100": 2.5, "solid32": 1.5}
ON_CPU = {"solid16": 1.3, "plate150": 1.3, "lap3d100": 1.3}
COLUMNS = ["refactor_seconds", "solve_seconds", "total_link_bytes", "imbalance", "backward_error"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=["gpu", "cpu"])
    parser.add_argument("--repeat", type=positive, default=2, help="refactorizations to time")
    arguments = parser.parse_args()
    study = Study(arguments)
    rows: list[Row] = []

    def compare(matrix: str, most: float, ranks: int, settings: list[Setting]) -> None:
        (alone,) = study.solve(matrix, 1, settings[:1], arguments.repeat)
        spread = study.solve(matrix, ranks, settings, arguments.repeat)
        rows.extend({"matrix": matrix} | row for row in [alone, *spread])
        name = f"{matrix} on {ranks} ranks over one process"
        report_target(f"{name}, time", spread[0][COLUMNS[0]] / alone[COLUMNS[0]], most=most)
        if settings[0].gpu:
            report_target(f"{name}, PCIe bytes", spread[0][COLUMNS[2]] / alone[COLUMNS[2]], most=2)

    for matrix, most in ON_GPU.items() if arguments.only != "cpu" else []:
        compare(matrix, most, 4, [Setting(), Setting(transport="pinned")])
    for matrix, most in ON_CPU.items() if arguments.only != "gpu" else []:
        compare(matrix, most, len(os.sched_getaffinity(0)), [Setting(gpu=False)])
    print_table(rows, ["matrix", "ranks", "gpu", "transport", *COLUMNS])
    study.write("ranks", rows)


if __name__ == "__main__":
    main()
