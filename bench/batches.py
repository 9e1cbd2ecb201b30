#!/usr/bin/env python3
"""Check that batches refactor 10 times and solve 4 times as fast as cuDSS's uniform batch."""

import sys

from study import Study, parser_for, positive, print_table, report_target, spec_or_exit


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("matrices", nargs="*", default=["laplace2d:70", "laplace2d:200"])
    parser.add_argument("--members", type=positive, default=256)
    parser.add_argument("--repeat", type=positive, default=9, help="runs, for a median")
    arguments = parser.parse_args()
    study = Study(arguments)
    for matrix in arguments.matrices:
        given = [spec_or_exit(matrix, study.programs), arguments.members, arguments.repeat]
        ours, peer = (study.run(f"batch-{name}", given)[0] for name in ("cholfact", "cudss"))
        print_table([ours, peer], list(ours))
        if any(
            row["backward_error"] is None or row["backward_error"] > 1e-14 for row in (ours, peer)
        ):
            sys.exit("A solution is wrong.")
        for phase, least in ("refactor", 10), ("solve", 4):
            ratio = peer[f"{phase}_ms"] / ours[f"{phase}_ms"]
            report_target(f"{matrix}, {phase}, over cuDSS", ratio, least=least)


if __name__ == "__main__":
    main()
