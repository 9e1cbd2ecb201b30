#!/usr/bin/env python3
"""Check that the selected inverse takes at most 3 times a refactorization, and that 1000 unit
vectors with 1000 wanted rows take under a tenth of a dense solve."""

from statistics import geometric_mean

from study import Study, parser_for, positive, print_table, report_target, spec_or_exit
from suite import SUITE


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("matrices", nargs="*", default=list(SUITE), help="SPECs or names")
    parser.add_argument("--on", choices=["cpu", "gpu"], default="gpu")
    parser.add_argument("--repeat", type=positive, default=3, help="runs, for a median")
    parser.add_argument("--mumps", type=positive, metavar="RANKS", help="time MUMPS too")
    arguments = parser.parse_args()
    study = Study(arguments)
    specs = {matrix: spec_or_exit(matrix, study.programs) for matrix in arguments.matrices}

    rows = []
    for matrix, spec in specs.items():
        ours = "part-cholfact-vram" if arguments.on == "gpu" else "part-cholfact-cpu"
        row = study.run(ours, [spec, arguments.repeat])[0]
        row["ratio"] = row["inverse_ms"] / row["refactor_ms"]
        if arguments.mumps:
            row["mumps_ms"] = study.run("part-mumps", [spec, 0], arguments.mumps)[0]["inverse_ms"]
        rows.append({"matrix": matrix, **row})
    print_table(rows, list(rows[0]))
    study.write(f"inverse_{arguments.on}", rows)
    mean = geometric_mean(row["ratio"] for row in rows)
    report_target("Over a refactorization, geometric mean", mean, most=3)

    first = specs[arguments.matrices[0]]
    sparse = study.run("sparse-solve", [first, arguments.on, arguments.repeat])[0]
    print_table([sparse], list(sparse))
    ratio = sparse["dense_ms"] / sparse["sparse_ms"]
    report_target("A dense solve over a sparse one", ratio, least=10)


if __name__ == "__main__":
    main()
