#!/usr/bin/env python3
"""Check that a Schur complement onto one face is at least 3 times as fast as cuDSS's."""

import math
import sys

from study import Study, parser_for, positive, print_table, report_target, spec_or_exit


def rows_of_face(spec: str) -> int:
    """The generators number the top face last."""
    kind, _, sizes = spec.partition(":")
    if kind not in ("laplace3d", "solid"):
        sys.exit(f"{spec} is no box.")
    x, *others = map(int, sizes.split(","))
    return x * x if kind == "laplace3d" else 3 * 2 * x * (2 * others[0] + 1)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("matrices", nargs="*", default=["lap3d40", "solid16"], help="boxes")
    parser.add_argument("--on", choices=["cpu", "gpu"], default="gpu", help="cpu has no peer")
    parser.add_argument("--repeat", type=positive, default=9, help="runs, for a median")
    arguments = parser.parse_args()
    study = Study(arguments)
    for matrix in arguments.matrices:
        spec = spec_or_exit(matrix, study.programs)
        given = [spec, arguments.repeat, rows_of_face(spec)]
        names = ["cholfact-vram", "cudss"] if arguments.on == "gpu" else ["cholfact-cpu"]
        rows = [study.run(f"part-{name}", given)[0] for name in names]
        print_table(rows, list(rows[0]))
        if not math.isclose(rows[0]["trace"], rows[-1]["trace"], rel_tol=1e-10):
            sys.exit("The complements differ.")
        if arguments.on == "gpu":
            report_target(
                f"{matrix}, over cuDSS", rows[1]["schur_ms"] / rows[0]["schur_ms"], least=3
            )


if __name__ == "__main__":
    main()
