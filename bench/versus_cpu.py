#!/usr/bin/env python3
"""Check the speed and memory targets against PARDISO and CHOLMOD, from what suite.py measured."""

import argparse
from pathlib import Path

from study import Row, print_table, read_results, report_speed, report_target, speed_rows
from suite import LARGE, SUITE, Result

OURS = "cholfact-cpu"
PEERS = ["pardiso", "cholmod"]
# For each stage: its name, the peers of which the faster counts, and the least speed-up in the
# geometric mean and on any matrix.
TARGETS = {
    "first": ("Analyse + factor + solve", PEERS, 2.0, 2.0),
    "refactor": ("Refactorization", PEERS, 1.2, 1.0),
    "solve": ("Solve, 1 right-hand side", ["pardiso"], 1.0, 1.0),
}


def memory_row(matrix: str, ours: Result) -> Row:
    """The peak includes the caller's matrix and vectors, and the prediction does not."""
    return {
        "matrix": matrix,
        "peak_mib": ours.peak_bytes >> 20,
        "predicted_mib": ours.predicted_bytes >> 20,
        "over_factor": ours.peak_bytes / (8 * ours.nnz_l),
        "prediction_error": abs(ours.predicted_bytes / ours.peak_bytes - 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that suite.py --json wrote")
    measured = read_results(parser.parse_args().results, [OURS])
    results = {solver: measured.get(solver, {}) for solver in [OURS, *PEERS]}

    for solver, by_matrix in results.items():
        if missing := [matrix for matrix in SUITE if matrix not in by_matrix]:
            print(f"The targets are for the whole suite. {solver} lacks: {', '.join(missing)}")
    for stage, (name, peers, mean, worst) in TARGETS.items():
        if rows := speed_rows(results, OURS, peers, stage):
            print(f"\n{name}")
            print_table(rows, ["matrix", *(f"{s}_ms" for s in ["cholfact", *peers]), "ratio"])
            report_speed(name, [row["ratio"] for row in rows], mean, worst)

    memory = [memory_row(matrix, ours) for matrix, ours in results[OURS].items()]
    print("\nHost memory")
    print_table(memory, list(memory[0]))
    for row in memory:
        if row["matrix"] in LARGE:
            label = f"Peak of {row['matrix']}"
            report_target(f"{label} over its factor", row["over_factor"], most=1.5)
            report_target(f"{label}, prediction's error", row["prediction_error"], most=0.15)


if __name__ == "__main__":
    main()
