#!/usr/bin/env python3
"""Check that mixed precision refactors and solves faster than double, and in less memory."""

import sys

from study import Study, parser_for, positive, print_table, report_target, spec_or_exit


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("matrices", nargs="*", default=["solid32", "part"])
    parser.add_argument("--on", choices=["cpu", "gpu"], default="gpu")
    parser.add_argument("--repeat", type=positive, default=3, help="runs, for a median")
    arguments = parser.parse_args()
    study = Study(arguments)
    for matrix in arguments.matrices:
        given = [spec_or_exit(matrix, study.programs), arguments.on, arguments.repeat]
        double, mixed = rows = study.run("precision", given)
        print_table(rows, list(double))
        if mixed["precision"] != "mixed" or mixed["backward_error"] > 1e-14:
            sys.exit(f"{matrix} has fallen back, or its solution is wrong.")
        slow, quick = (row["refactor_ms"] + row["solve_ms"] for row in rows)
        least = 1.6 if arguments.on == "gpu" else 1.5
        report_target(f"{matrix}, speed over double", slow / quick, least=least)
        report_target(
            f"{matrix}, memory", mixed["mebibytes"] / max(double["mebibytes"], 1), most=0.6
        )


if __name__ == "__main__":
    main()
