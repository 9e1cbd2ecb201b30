#!/usr/bin/env python3
"""Check that `--accel auto` costs little on these files: time whole runs of the command line with
it and with `--accel off`."""

import json
import sys
import time
from pathlib import Path
from statistics import median

from study import Row, Study, output_of, parser_for, positive, print_table, report_target

# What starting a process may vary by.
ALLOWANCE_SECONDS = 0.02


def run(program: Path, file: Path, accel: str) -> Row:
    """Return the report, with the seconds of the whole process."""
    command = [str(program), "--json", "--accel", accel, str(file.absolute())]
    start = time.perf_counter()
    output = output_of(*command)
    seconds = time.perf_counter() - start
    return {"process": seconds, **json.loads(output)}


def measure(program: Path, file: Path, repeat: int) -> Row:
    """The two settings take turns, so that a change in the machine's load meets both."""
    rounds = [[run(program, file, accel) for accel in ("off", "auto")] for _ in range(repeat)]
    off, auto = (median(report["process"] for report in each) for each in zip(*rounds, strict=True))
    report = rounds[0][1]
    return {
        "file": file.name,
        "flops": float(report["flops"]),
        "gpu_used": report["accel"]["used"],
        "off_seconds": off,
        "auto_seconds": auto,
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="matrices")
    parser.add_argument("--repeat", type=positive, default=5, help="runs with each setting")
    arguments = parser.parse_args()
    program = arguments.build.absolute() / "bin" / "cholfact"
    if not program.exists():
        sys.exit(f"{program} is missing. Run scripts/build.")
    rows = [measure(program, file, arguments.repeat) for file in arguments.files]
    print_table(rows, list(rows[0]))
    Study(arguments).write("auto", rows)
    worst = max((row["auto_seconds"] - ALLOWANCE_SECONDS) / row["off_seconds"] for row in rows)
    report_target("Time with auto, less 20 ms, over that with off, worst file", worst, most=1.1)


if __name__ == "__main__":
    main()
