#!/usr/bin/env python3
"""Time a refactorization at each block size and rank count: on the CPU, offloaded to the GPU
without and with U-caching, and staying on it. All ranks run on this machine, and share its cores
and GPUs."""

import subprocess
from dataclasses import replace
from pathlib import Path

from study import Row, Setting, Study, add_matrix, draw, parser_for, positive, print_table
from suite import ROOT

VARIANTS = {
    "cpu": Setting(gpu=False),
    "offload-no-u-cache": Setting(offload=True, u_cache=False),
    "offload": Setting(offload=True),
    "gpu": Setting(),
}
MEASURES = {
    "refactor_seconds": "seconds",
    "link_bytes": "bytes over PCIe",
    "imbalance": "load imbalance",
}


def plot(study: Study, matrix: str, rows: list[Row]) -> None:
    counts = list(dict.fromkeys(row["ranks"] for row in rows))
    sizes = sorted({row["block_size"] for row in rows})
    device = max(row["device"] for row in rows)
    title = f"{matrix}: one refactorization" + (f"; the ranks share the {device}" if device else "")
    with study.plot("blocks", title, len(counts), len(MEASURES)) as grid:
        for line, ranks in zip(grid, counts, strict=True):
            for axes, (measure, label) in zip(line, MEASURES.items(), strict=True):
                for colour, variant in enumerate(VARIANTS):
                    own = [
                        row for row in rows if (row["ranks"], row["variant"]) == (ranks, variant)
                    ]
                    shown = [row for row in own if row[measure] > 0]
                    draw(axes, shown, "block_size", measure, variant, f"C{colour}o-")
                axes.set(xscale="log", xlabel="block size", ylabel=label, title=f"ranks: {ranks}")
                axes.set_xticks(sizes, sizes)
                axes.set_xticks([], minor=True)
                if measure != "imbalance":
                    axes.set_ylim(bottom=0)
        grid[0][0].legend()


def possible_variants(build: Path) -> list[str]:
    sample = ROOT / "matrices" / "samples" / "solid_2x2x2.mtx.gz"
    command = [str(build / "bin" / "cholfact"), "--accel", "on", str(sample)]
    if subprocess.run(command, capture_output=True, check=False).returncode == 0:
        return list(VARIANTS)
    print("No GPU was found, so only the CPU is timed.")
    return ["cpu"]


def main() -> None:
    parser = parser_for(__doc__)
    add_matrix(parser, "solid16")
    parser.add_argument("--ranks", type=positive, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--block-sizes", type=positive, nargs="+", default=[64, 128, 256, 512])
    parser.add_argument("--variants", choices=VARIANTS, nargs="+", help="all that can run")
    parser.add_argument("--repeat", type=positive, default=3, help="refactorizations to time")
    arguments = parser.parse_args()

    study = Study(arguments)
    variants = arguments.variants or possible_variants(arguments.build)
    rows: list[Row] = []
    for ranks in arguments.ranks:
        cases = [
            (variant, replace(VARIANTS[variant], block_size=size))
            for variant in variants
            for size in arguments.block_sizes
        ]
        settings = [setting for _, setting in cases]
        measured = study.solve(arguments.matrix, ranks, settings, arguments.repeat)
        rows += [{"variant": name} | row for (name, _), row in zip(cases, measured, strict=True)]
    print_table(rows, ["ranks", "threads", "variant", "block_size", *MEASURES])
    study.write("blocks", rows)
    plot(study, arguments.matrix, rows)


if __name__ == "__main__":
    main()
