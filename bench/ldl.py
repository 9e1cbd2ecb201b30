#!/usr/bin/env python3
"""Check L D L^T's targets, from what suite.py measured without --ldl and with it."""

import argparse
from pathlib import Path
from statistics import geometric_mean

from study import Row, print_table, read_results, report_target
from suite import Results

# On the GPU, both solvers have their data in GPU memory.
PEER_OF = {"cholfact-vram": "cudss", "cholfact-cpu": "pardiso", "cholfact-mpi": "mumps"}


def rows_of(ours: str, cholesky: Results, ldl: Results) -> list[Row]:
    rows = []
    for matrix in ldl.get(ours, {}):
        runs = [cholesky.get(ours, {}), ldl[ours], ldl.get(PEER_OF[ours], {})]
        if not all(matrix in run for run in runs):
            continue
        plain, signed, peer = (run[matrix].without_copies().seconds for run in runs)
        rows.append(
            {
                "matrix": matrix,
                "refactor_ms": 1e3 * signed["refactor"],
                "over_cholesky": signed["refactor"] / plain["refactor"],
                "peer_over_ours": peer["refactor"] / signed["refactor"],
                "solve_ms": 1e3 * signed["solve"],
                "peer_solve_ms": 1e3 * peer["solve"],
                "error": ldl[ours][matrix].worst_error(),
                "peer_error": runs[2][matrix].worst_error(),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cholesky", type=Path, help="the file that suite.py --json wrote")
    parser.add_argument("ldl", type=Path, help="the same with --ldl")
    arguments = parser.parse_args()
    cholesky, ldl = read_results(arguments.cholesky, []), read_results(arguments.ldl, [])
    for ours, peer in PEER_OF.items():
        if not (rows := rows_of(ours, cholesky, ldl)):
            continue
        print(f"\n{ours} beside {peer}")
        print_table(rows, list(rows[0]))
        over = [row["over_cholesky"] for row in rows]
        report_target("Over our Cholesky, geometric mean", geometric_mean(over), most=1.15)
        report_target("Over our Cholesky, worst", max(over), most=1.15)
        gain = geometric_mean(row["peer_over_ours"] for row in rows)
        report_target(f"Speed-up over {peer}", gain, least=4 if peer == "cudss" else 1)


if __name__ == "__main__":
    main()
