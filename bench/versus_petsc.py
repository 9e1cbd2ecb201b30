#!/usr/bin/env python3
"""Check that PETSc factors faster through cholfact than through its MUMPS, without a GPU."""

import json
import os
import sys
from pathlib import Path

from study import Study, output_of, parser_for, positive, print_table, report_target, spec_or_exit
from suite import mpirun

# MUMPS is given its nested dissection, and room for its estimates to be wrong.
OPTIONS = (
    "-mat_cholfact_accel off -mat_cholfact_threads 1 -mat_mumps_icntl_7 3 -mat_mumps_icntl_14 50"
)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("matrices", nargs="*", default=["solid16", "lap3d100"])
    parser.add_argument("--ranks", type=positive, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    study = Study(arguments)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    plugin = arguments.build.resolve() / "lib" / "libcholfact_petsc.so"
    for matrix in arguments.matrices:
        start: list[str | Path] = [*mpirun(arguments.ranks), study.programs / "study-petsc"]
        start.append(spec_or_exit(matrix, study.programs))
        options: list[str | Path] = ["-dll_append", plugin, "-options_left", "0", *OPTIONS.split()]
        rows = [json.loads(output_of(*start, each, *options)) for each in ("cholfact", "mumps")]
        print_table(rows, list(rows[0]))
        if not max(row["residual"] for row in rows) < 1e-10:
            sys.exit(f"A solution of {matrix} is wrong.")
        for step in "factor", "refactor":
            report_target(f"{matrix}, {step} over MUMPS", rows[1][step] / rows[0][step], least=3)


if __name__ == "__main__":
    main()
