#!/usr/bin/env python3
"""Check the speed and memory targets of the dense routines on two large matrices, each against the
CPU on the same ranks and cores."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from study import Row, Setting, Study, parser_for, positive, print_table, report_target

CPU = Setting(gpu=False)
OFFLOAD = Setting(offload=True)
NO_U_CACHE = Setting(offload=True, u_cache=False)
STREAMED = Setting(memory=4 << 30)
BLOCKS = {size: Setting(offload=True, block_size=size) for size in (64, 128, 512)}


@contextmanager
def watch_device_memory() -> Iterator[list[int]]:
    """Yield a list that afterwards has the driver's figures for the first GPU, in MiB."""
    query = ["--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--loop-ms=200"]
    samples: list[int] = []
    with subprocess.Popen(["nvidia-smi", *query], stdout=subprocess.PIPE, text=True) as watcher:
        try:
            yield samples
        finally:
            watcher.terminate()
            samples += map(int, watcher.communicate()[0].split())


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--repeat", type=positive, default=3, help="refactorizations to time")
    arguments = parser.parse_args()
    study = Study(arguments)
    rows: list[Row] = []

    def solve(matrix: str, ranks: int, *settings: Setting) -> dict[Setting, Row]:
        measured = study.solve(matrix, ranks, settings, arguments.repeat)
        rows.extend({"matrix": matrix} | row for row in measured)
        return dict(zip(settings, measured, strict=True))

    shared = solve("lap3d100", 4, Setting(), *BLOCKS.values(), NO_U_CACHE, CPU)
    alone = solve("lap3d100", 1, OFFLOAD, CPU)
    with watch_device_memory() as used:
        large = solve("solid32", 1, STREAMED)
    large |= solve("solid32", 1, CPU)

    columns = ["matrix", "ranks", "gpu", "offload", "u_cache", "memory", "block_size"]
    print_table(
        rows, [*columns, "factor_seconds", "refactor_seconds", "link_bytes", "solve_seconds"]
    )
    study.write("offload", rows)

    def ratio(
        of: dict[Setting, Row], a: Setting, b: Setting, key: str = "refactor_seconds"
    ) -> float:
        return float(of[a][key] / of[b][key])

    narrow_bytes = ratio(shared, BLOCKS[64], BLOCKS[512], "link_bytes")
    report_target("PCIe bytes, block size 64 over 512", narrow_bytes, most=1.2)
    report_target(
        "Time, block size 128 over 512", ratio(shared, BLOCKS[128], BLOCKS[512]), most=1.25
    )
    report_target("Speed of 4 ranks with the GPU", ratio(shared, CPU, Setting()), least=10)
    report_target("Speed of offload mode", ratio(alone, CPU, OFFLOAD), least=3.5)
    report_target("Speed of solid32 within 4 GiB", ratio(large, CPU, STREAMED), least=5)
    report_target("GiB that libaccel held", large[STREAMED]["device_bytes"] / 2**30, most=4)
    report_target("GiB that the driver saw in use", max(used) / 2**10, most=4)


if __name__ == "__main__":
    main()
