#!/usr/bin/env python3
"""Time CUDA Graphs of S launches, and fit T_C = k_c S + b_c to building and T_E = a/S + b to
running. A workload named `update N/W/K` takes a panel of width K from a front of order N, in block
columns of width W."""

import math
from collections.abc import Sequence

from study import Row, Study, draw, parser_for, print_table, report_target

BATCHES = [0, 1, 2, 4, 8, 16, 32, 64, 125, 250, 500, 1000, 2500]
DEFAULT_BATCH = 32
SHORT_UPDATES, LONG_UPDATES = "update 512/64/64", "update 8192/512/128"


def fit_line(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float]:
    """Return the slope and the intercept with the least squares of the relative errors."""
    weights = [1 / y**2 for y in ys]

    def mean(values: Sequence[float]) -> float:
        return sum(w * value for w, value in zip(weights, values, strict=True)) / sum(weights)

    dxs = [x - mean(xs) for x in xs]
    slope = mean([dx * y for dx, y in zip(dxs, ys, strict=True)]) / mean([dx * dx for dx in dxs])
    return slope, mean(ys) - slope * mean(xs)


def summarize(rows: list[Row]) -> Row:
    """Fit one workload. A graph breaks even after the replays whose savings pay for building it."""
    by_batch = {row["batch"]: row for row in rows}
    direct = by_batch.pop(0)["run_seconds"]
    k_c, b_c = fit_line(list(by_batch), [row["build_seconds"] for row in by_batch.values()])
    a, b = fit_line([1 / s for s in by_batch], [row["run_seconds"] for row in by_batch.values()])
    best = min(by_batch.values(), key=lambda row: row["build_seconds"] + row["run_seconds"])
    default = by_batch[DEFAULT_BATCH]
    saving = (direct - default["run_seconds"]) * DEFAULT_BATCH / default["launches"]
    largest = by_batch[max(by_batch)]
    return {
        "workload": default["workload"],
        "direct_us": 1e6 * direct / default["launches"],
        "k_c_us": 1e6 * k_c,
        "b_c_us": 1e6 * b_c,
        "a_ms": 1e3 * a,
        "b_ms": 1e3 * b,
        "fitted_best": round(math.sqrt(a / k_c)) if a > 0 and k_c > 0 else None,
        "measured_best": best["batch"],
        "gain": direct / default["run_seconds"],
        "break_even": math.ceil(default["build_seconds"] / saving) if saving > 0 else None,
        "device_bytes_a_node": largest["device_bytes"] // largest["batch"],
        "host_bytes_a_node": largest["host_bytes"] // largest["batch"],
    }


def plot(study: Study, workloads: dict[str, list[Row]]) -> None:
    first = next(iter(workloads.values()))[0]
    title = f"{first['launches']} launches in CUDA Graphs: {first['device']}"
    with study.plot("graphs", title, 1, 3) as ((build, run, memory),):
        for name, (direct, *rows) in workloads.items():
            style = "o-" if name.startswith("update") else "s--"
            gains = [row | {"gain": direct["run_seconds"] / row["run_seconds"]} for row in rows]
            draw(build, rows, "batch", "build_seconds", name, style)
            draw(run, gains, "batch", "gain", name, style)
            draw(memory, rows, "batch", "device_bytes", name, style)
        build.set(yscale="log", ylabel="seconds to build")
        run.set_ylabel("speed over direct launches")
        memory.set(yscale="log", ylabel="device bytes of a graph")
        for axes in (build, run, memory):
            axes.set(xscale="log", xlabel="batch size S")
        build.legend(fontsize=7)


def main() -> None:
    study = Study(parser_for(__doc__).parse_args())
    rows = study.run("graphs", BATCHES)
    workloads: dict[str, list[Row]] = {}
    for row in rows:
        workloads.setdefault(row["workload"], []).append(row)
    fits = {name: summarize(own) for name, own in workloads.items()}
    print(f"The gain and the break-even are for S = {DEFAULT_BATCH}.")
    print_table(list(fits.values()), list(fits[SHORT_UPDATES]))
    report_target("Gain on short updates", fits[SHORT_UPDATES]["gain"], least=1.4)
    report_target("Gain on long updates", fits[LONG_UPDATES]["gain"], least=0.97)
    study.write("graphs", rows)
    study.write("graph-fits", list(fits.values()))
    plot(study, workloads)


if __name__ == "__main__":
    main()
