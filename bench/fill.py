#!/usr/bin/env python3
"""Check the fill of the best ordering effort. On meshes it compares flops with METIS's. On files
it compares the entries of L, and on patterns the flops, with the better of AMD's and METIS's.
Nothing here depends on the machine."""

import tempfile
from pathlib import Path
from statistics import geometric_mean

from study import (
    Row,
    Study,
    analysis_of,
    output_of,
    parser_for,
    print_table,
    report_target,
    spec_or_exit,
)
from suite import PATTERNS, SUITE


def compare(build: Path, name: str, file: Path, key: str, rivals: list[str]) -> Row:
    ours = analysis_of(build, file, effort="best")
    theirs = {rival: float(analysis_of(build, file, rival)[key]) for rival in rivals}
    row = {"matrix": name, "chosen": ours["ordering"], key: float(ours[key]), **theirs}
    return row | {"ratio": ours[key] / min(theirs.values())}


def compare_generated(build: Path, matrix: str, rivals: list[str]) -> Row:
    spec = spec_or_exit(matrix, build / "bench")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "matrix.mtx"
        output_of(build / "bin" / "cholfact-gen", spec, file)
        return compare(build, matrix, file, "flops", rivals)


def check_patterns(build: Path, study: Study, matrices: list[str]) -> None:
    rivals = ["amd", "metis"]
    rows = [
        compare(build, Path(m).name, Path(m), "flops", rivals)
        if Path(m).exists()
        else compare_generated(build, m, rivals)
        for m in matrices
    ]
    print_table(rows, list(rows[0]))
    study.write("pattern-flops", rows)
    worst = max(row["ratio"] for row in rows)
    report_target("Flops over the better of AMD's and METIS's, worst pattern", worst, most=1.15)


def main() -> None:
    parser = parser_for(__doc__)
    kinds = f"a file, a generator's SPEC, or one of {', '.join(SUITE | PATTERNS)}"
    parser.add_argument("matrices", nargs="*", metavar="MATRIX", help=kinds)
    parser.add_argument("--patterns", action="store_true", help="judge these, or the pattern suite")
    arguments = parser.parse_args()
    build, study = arguments.build, Study(arguments)
    if arguments.patterns:
        check_patterns(build, study, arguments.matrices or list(PATTERNS))
        return
    matrices = arguments.matrices or list(SUITE)
    files = [Path(matrix) for matrix in matrices if Path(matrix).exists()]

    if rows := [compare_generated(build, m, ["metis"]) for m in matrices if Path(m) not in files]:
        print_table(rows, list(rows[0]))
        study.write("flops", rows)
        ratios = [row["ratio"] for row in rows]
        report_target("Flops over METIS's, geometric mean", geometric_mean(ratios), most=1)
        report_target("Flops over METIS's, worst matrix", max(ratios), most=1.1)
    if rows := [compare(build, file.name, file, "nnz_l", ["amd", "metis"]) for file in files]:
        print_table(rows, list(rows[0]))
        study.write("fill", rows)
        worst = max(row["ratio"] for row in rows)
        report_target("nnz(L) over the better of AMD's and METIS's, worst file", worst, most=1.1)


if __name__ == "__main__":
    main()
