#!/usr/bin/env python3
"""Simulate a refactorization on many GPUs. This is a simulation: it replays each rank's real
schedule with kernel times from this machine's GPU, on a stated network. With --check, it shows its
error on ranks that share this machine's GPU instead."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from study import (
    Row,
    Setting,
    Study,
    add_matrix,
    draw,
    parser_for,
    positive,
    print_table,
    report_target,
)

# Copies within one GPU, by CUDA IPC.
SHARED_GPU_RATE = 1.9e12


@dataclass(frozen=True)
class Cluster:
    """As in studies/cluster.hpp."""

    ranks: int
    block_size: int
    gpus_per_node: int
    node_rate: float
    network_rate: float
    latency: float
    ranks_per_gpu: int = 1
    turn_seconds: float = 0


def simulate(study: Study, matrix: str, times: Path, clusters: list[Cluster]) -> list[Row]:
    settings = [json.dumps(asdict(cluster)) for cluster in clusters]
    rows = study.run("simulation", [*study.problem(matrix), times, *settings])
    return [{"ranks": cluster.ranks} | row for cluster, row in zip(clusters, rows, strict=True)]


def check(study: Study, matrix: str, times: Path, clusters: list[Cluster]) -> None:
    rows = simulate(study, matrix, times, clusters)
    for cluster, row in zip(clusters, rows, strict=True):
        setting = Setting(block_size=cluster.block_size, values_on_gpu=True)
        (run,) = study.solve(matrix, cluster.ranks, [setting], 3)
        row["measured_seconds"] = run["refactor_seconds"]
        row["error"] = row["seconds"] / run["refactor_seconds"] - 1
    print_table(rows, ["ranks", "seconds", "measured_seconds", "error"])
    study.write("simulation-errors", rows)


def project(study: Study, matrix: str, times: Path, clusters: list[Cluster]) -> None:
    rows = simulate(study, matrix, times, clusters)
    for row in rows:
        row["gain"] = rows[0]["seconds"] / row["seconds"]
    columns = ["seconds", "gain", "busy_seconds", "subtree_seconds", "most_bytes_sent"]
    print_table(rows, ["ranks", *columns, "guessed_shapes"])
    study.write("simulation", rows)
    with study.plot("simulation", f"A simulation: {matrix}", 1, 1) as ((axes,),):
        draw(axes, rows, "ranks", "seconds", "refactorization", "o--")
        draw(axes, rows, "ranks", "busy_seconds", "a GPU's work", "s--")
        axes.set(xlabel="GPUs", ylabel="simulated seconds", yscale="log")
        axes.set_xscale("log", base=2)
        axes.legend()
    gains = {row["ranks"]: row["gain"] for row in rows}
    for ranks, least in (8, 5), (64, 16):
        if ranks in gains:
            report_target(f"Gain on {ranks} GPUs", gains[ranks], least=least)
    if {256, 512} <= gains.keys():
        report_target("Gain from 256 to 512 GPUs", gains[512] / gains[256], least=1)


def main() -> None:
    parser = parser_for(__doc__)
    add_matrix(parser, "laplace3d:200")
    parser.add_argument("--ranks", type=positive, nargs="+", help="beside one process")
    parser.add_argument("--block-size", type=positive, default=-1)
    parser.add_argument("--gpus-per-node", type=positive, default=8)
    parser.add_argument("--node-gigabytes", type=positive, default=360, help="a second, each way")
    parser.add_argument("--network-gigabits", type=positive, default=400, help="for each GPU")
    parser.add_argument("--microseconds", type=float, default=15, help="a message's latency")
    parser.add_argument("--check", action="store_true", help="compare with real runs on one GPU")
    parser.add_argument(
        "--turn-microseconds", type=float, default=0, help="for a shared GPU to change processes"
    )
    parser.add_argument(
        "--times", type=Path, help="the kernel times of an earlier run; with them, no GPU is needed"
    )
    arguments = parser.parse_args()

    study = Study(arguments)
    times = arguments.times or study.out / "kernel-times.json"
    if not arguments.times:
        times.unlink(missing_ok=True)
    one = Cluster(
        ranks=1,
        block_size=arguments.block_size,
        gpus_per_node=arguments.gpus_per_node,
        node_rate=arguments.node_gigabytes * 1e9,
        network_rate=arguments.network_gigabits * 1e9 / 8,
        latency=arguments.microseconds * 1e-6,
    )
    if arguments.check:
        one = replace(
            one, node_rate=SHARED_GPU_RATE, turn_seconds=arguments.turn_microseconds * 1e-6
        )
        counts = sorted({1, *(arguments.ranks or [2, 4, 8])})
        shared = [replace(one, ranks=count, ranks_per_gpu=count) for count in counts]
        check(study, arguments.matrix, times, shared)
    else:
        counts = sorted({1, *(arguments.ranks or [1 << power for power in range(10)])})
        project(study, arguments.matrix, times, [replace(one, ranks=count) for count in counts])


if __name__ == "__main__":
    main()
