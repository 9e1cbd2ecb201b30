#!/usr/bin/env python3
"""Check that saving and loading take at most twice a plain write or read of the same bytes."""

from statistics import median

from study import Study, parser_for, positive, print_table, report_target, spec_or_exit


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("matrices", nargs="*", default=["lap2d1000", "lap3d40", "solid16"])
    parser.add_argument("--on", choices=["cpu", "gpu"], default="gpu")
    parser.add_argument("--repeat", type=positive, default=3, help="runs, for a median")
    arguments = parser.parse_args()
    study = Study(arguments)
    rows = []
    for matrix in arguments.matrices:
        given = [spec_or_exit(matrix, study.programs), arguments.on, study.out / "saved.cholfact"]
        runs = [study.run("saving", given)[0] for _ in range(arguments.repeat)]
        rows.append({"matrix": matrix} | {key: median(run[key] for run in runs) for key in runs[0]})
    print_table(rows, list(rows[0]))
    for ours, plain in ("save_ms", "write_and_sync_ms"), ("load_ms", "read_ms"):
        report_target(f"{ours} over {plain}, worst", max(r[ours] / r[plain] for r in rows), most=2)


if __name__ == "__main__":
    main()
