#!/usr/bin/env python3
"""Time fused against separate TRSM and SYRK against the CPU, for a panel of 3k x k."""

from study import Row, Study, draw, parser_for, positive, print_table, report_target

WIDTHS = [32, 48, 64, 96, 128, 192, 256, 384, 512, 1024, 2048, 4096]
TIMES = {
    "fused": "fused",
    "separate": "separate",
    "fused_u_cached": "fused, U cached",
    "separate_u_cached": "separate, U cached",
    "fused_one_core": "fused, one core copies",
    "cpu": "CPU, all cores",
    "cpu_one_core": "CPU, one core",
}
GAINS = {"gain": "U crosses the link", "gain_u_cached": "U cached"}


def cutoff(rows: list[Row], gpu: str, cpu: str) -> int | None:
    """Return the least k from which the GPU is always the quicker."""
    least = None
    for row in sorted(rows, key=lambda row: -row["k"]):
        if row[cpu] is None:
            continue
        if row[gpu] >= row[cpu]:
            break
        least = row["k"]
    return least


def plot(study: Study, rows: list[Row]) -> None:
    title = f"TRSM + SYRK from ordinary host memory: {rows[0]['device']}, {rows[0]['cores']} cores"
    with study.plot("fusion", title, 1, 2) as ((rates, gains),):
        speeds = [
            {"k": row["k"]} | {key: 12e-9 * row["k"] ** 3 / row[key] for key in TIMES if row[key]}
            for row in rows
        ]
        for key, label in TIMES.items():
            draw(rates, speeds, "k", key, label, "s--" if key.startswith("cpu") else "o-")
        rates.set(yscale="log", ylabel="GF/s")
        for key, label in GAINS.items():
            draw(gains, rows, "k", key, label)
        gains.set_ylabel("time of separate over fused")
        for axes in (rates, gains):
            axes.set(xscale="log", xlabel="k")
            axes.legend(fontsize=7)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("widths", type=positive, nargs="*", default=WIDTHS, metavar="K")
    arguments = parser.parse_args()

    study = Study(arguments)
    rows = study.run("fusion", arguments.widths)
    for row in rows:
        row["gain"] = row["separate"] / row["fused"]
        row["gain_u_cached"] = row["separate_u_cached"] / row["fused_u_cached"]
    print_table(rows, ["k", *TIMES, *GAINS])
    print("Cutoff against one core:", cutoff(rows, "fused_one_core", "cpu_one_core"))
    print("Cutoff against all cores:", cutoff(rows, "fused", "cpu"))
    report_target("Best gain of fusing", max(row[key] for row in rows for key in GAINS), least=1.3)
    study.write("fusion", rows)
    plot(study, rows)


if __name__ == "__main__":
    main()
