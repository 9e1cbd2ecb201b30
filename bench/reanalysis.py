#!/usr/bin/env python3
"""Check that after 1% of the entries have changed in one region, analysing again is at least 4
times as fast as from scratch, with at most 1.1 times the flops. It uses a GPU if there is one."""

from study import Study, parser_for, print_table, report_target, spec_or_exit
from suite import SUITE


def main() -> None:
    parser = parser_for(__doc__)
    kinds = f"a generator's SPEC, or one of {', '.join(SUITE)}"
    parser.add_argument("matrices", nargs="*", default=list(SUITE), metavar="MATRIX", help=kinds)
    arguments = parser.parse_args()
    study = Study(arguments)
    rows = [
        {"matrix": matrix} | row | {"gain": row["afresh_ms"] / row["again_ms"]}
        for matrix in arguments.matrices
        for row in study.run("reanalysis", [spec_or_exit(matrix, study.programs)])
    ]
    print_table(rows, list(rows[0]))
    study.write("reanalysis", rows)
    report_target("Least gain", min(row["gain"] for row in rows), least=4)
    report_target("Flops, at worst", max(row["flops_ratio"] for row in rows), most=1.1)


if __name__ == "__main__":
    main()
