#!/usr/bin/env python3
"""Check that on one core, analysis and factorization of small grids and bands take at most 1.2
times as long as CHOLMOD's."""

import os

from study import Study, parser_for, positive, print_table, report_target


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("rows", nargs="*", type=positive, default=[100, 1000, 10_000, 100_000])
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.update(OMP_THREAD_LIMIT="1", OPENBLAS_NUM_THREADS="1")
    study = Study(arguments)
    rows = [
        row | {"ratio": row["cholfact_ms"] / row["cholmod_ms"]}
        for n in arguments.rows
        for row in study.run("small", [n])
    ]
    print_table(rows, list(rows[0]))
    study.write("small", rows)
    report_target("Over CHOLMOD's time, at worst", max(row["ratio"] for row in rows), most=1.2)


if __name__ == "__main__":
    main()
