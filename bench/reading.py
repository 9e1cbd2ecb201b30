#!/usr/bin/env python3
"""Time the reading of Matrix Market files against scipy.io.mmread followed by tocsc. Each read has
a fresh process and a warm page cache, and neither side's start-up counts."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from study import Row, Study, output_of, parser_for, positive, print_table, report_target
from suite import SUITE, spec_of

# Prints what time-read does. SciPy fills in the upper triangle, and generators fill the diagonal.
SCIPY_READ = """
import sys, time, warnings, scipy.io, scipy.sparse
warnings.simplefilter("ignore", DeprecationWarning)
start = time.perf_counter()
a = scipy.io.mmread(sys.argv[1]).tocsc()
print(time.perf_counter() - start, a.shape[0], (a.nnz + a.shape[0]) // 2)
"""


def scipy_version(python: str) -> str:
    """Refuse a SciPy from before its threaded parser, which would be too easy to beat."""
    command = [python, "-c", "import scipy; print(scipy.__version__)"]
    version = subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    if not version or tuple(map(int, version.split(".")[:2])) < (1, 12):
        sys.exit(
            f"This needs SciPy 1.12 or later, whose parser is threaded, but {python} has "
            f"{version or 'none'}. Name another interpreter with --python."
        )
    return version


def write_files(generator: Path, specs: list[str], folder: Path) -> list[Path]:
    """Write them side by side, since a generator runs on one thread."""
    files = [folder / f"{number}.mtx" for number in range(len(specs))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda spec, file: output_of(generator, spec, file), specs, files))
    return files


def measure(timer: Path, python: str, matrix: str, file: Path, repeat: int) -> Row:
    """The two readers take turns, so that a change in the machine's load meets both."""
    rounds = [
        (output_of(timer, file).split(), output_of(python, "-c", SCIPY_READ, file).split())
        for _ in range(repeat)
    ]
    sizes = {(int(rows), int(entries)) for both in rounds for _, rows, entries in both}
    if len(sizes) != 1:
        sys.exit(f"The readers disagree on the rows and entries of {matrix}: {sorted(sizes)}.")
    ours, theirs = (median(float(run[0]) for run in runs) for runs in zip(*rounds, strict=True))
    return {
        "matrix": matrix,
        "entries": sizes.pop()[1],
        "MiB": file.stat().st_size >> 20,
        "cholfact_seconds": ours,
        "scipy_seconds": theirs,
        "ratio": theirs / ours,
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "matrices", nargs="*", metavar="MATRIX", help=f"{', '.join(SUITE)}, or a generator's SPEC"
    )
    parser.add_argument("--repeat", type=positive, default=3, help="runs of each reader")
    parser.add_argument("--python", default=sys.executable, help="the interpreter that has SciPy")
    arguments = parser.parse_args()
    build = arguments.build.absolute()
    generator, timer = build / "bin" / "cholfact-gen", build / "bench" / "time-read"
    for program in generator, timer:
        if not program.exists():
            sys.exit(f"{program} is missing. Run scripts/build.")
    matrices = arguments.matrices or list(SUITE)
    try:
        version = scipy_version(arguments.python)
        specs = [spec_of(matrix, timer.parent) for matrix in matrices]
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))

    with tempfile.TemporaryDirectory() as folder:
        files = write_files(generator, specs, Path(folder))
        rows = [
            measure(timer, arguments.python, matrix, file, arguments.repeat)
            for matrix, file in zip(matrices, files, strict=True)
        ]
    print_table(rows, list(rows[0]))
    Study(arguments).write("reading", rows)
    worst = min(row["ratio"] for row in rows)
    report_target(f"Time of SciPy {version} over cholfact's, worst matrix", worst, least=1)


if __name__ == "__main__":
    main()
