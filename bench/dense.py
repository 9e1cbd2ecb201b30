#!/usr/bin/env python3
"""Time libaccel's dense routines beside cuBLAS and cuSOLVER, with all operands on the GPU."""

from study import Study, parser_for, positive, print_table, report_target

TIMES = ["own_kernels", "libaccel", "library"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=positive, default=4096, help="under the diagonal block")
    parser.add_argument("--block-sizes", type=positive, nargs="+", default=[64, 128, 256, 512])
    parser.add_argument(
        "--orders", type=positive, nargs="*", default=[2048, 8192], help="of further factorizations"
    )
    arguments = parser.parse_args()

    study = Study(arguments)
    rows = study.run("dense", [arguments.rows, *arguments.block_sizes])
    if arguments.orders:
        rows += study.run("dense", [0, *arguments.orders])
    for row in rows:
        row["ratio"] = row["libaccel"] / row["library"]
    print("Microseconds for one call")
    shown = [row | {time: round(1e6 * row[time], 1) for time in TIMES} for row in rows]
    print_table(sorted(shown, key=lambda row: row["routine"]), ["routine", "k", *TIMES, "ratio"])
    study.write("dense", rows)
    report_target("Time over the library's, at worst", max(row["ratio"] for row in rows), most=1.1)


if __name__ == "__main__":
    main()
