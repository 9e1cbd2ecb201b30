#!/usr/bin/env python3
"""Project the time of a refactorization to many nodes with a GPU each. This is a model
(cluster_model.py), fed with the solver's real mapping, this machine's rates and a stated network.
Its error is shown on runs whose ranks share this machine's GPU."""

import json
from dataclasses import replace
from pathlib import Path

from cluster_model import Rates, predict
from study import Row, Setting, Study, add_matrix, draw, parser_for, positive, print_table

BLOCK_SIZE = Setting().block_size
MEASURED_RANKS = [1, 2, 4, 8]
RESIDENT_TREES = ["laplace3d:10", "laplace3d:24", "laplace3d:40", "laplace3d:60"]
KINDS = ["subtrees", "arithmetic", "link", "host", "network", "latency"]


def measure(study: Study, matrix: str) -> Row:
    """Return all that needs the GPU."""
    trees = [study.solve(tree, 1, [Setting()], 5)[0] for tree in RESIDENT_TREES]
    runs = [
        study.solve(matrix, ranks, [Setting()], 3)[0]
        | {"rates": study.run("rates", [BLOCK_SIZE], ranks)[0]}
        for ranks in MEASURED_RANKS
    ]
    curve = [(tree["flops"], tree["refactor_seconds"]) for tree in trees]
    return {"curve": curve, "runs": runs}


def project(mappings: dict[int, Row], measured: Row, bandwidth: float, latency: float) -> list[Row]:
    curve = [(flops, seconds) for flops, seconds in measured["curve"]]

    def row(layout: str, ranks: int, rates: Rates, sharers: int) -> Row:
        path = predict(mappings[ranks], rates, curve, sharers)
        kinds = {kind: path.get(kind, 0.0) for kind in KINDS}
        return {"layout": layout, "ranks": ranks, "model_seconds": sum(path.values())} | kinds

    rows = []
    for run in measured["runs"]:
        rows.append(row("one GPU", run["ranks"], Rates(**run["rates"]), run["ranks"]))
        # The rates serve any matrix, but the times only their own.
        if run["flops"] == mappings[run["ranks"]]["flops"]:
            rows[-1]["measured_seconds"] = run["refactor_seconds"]
            rows[-1]["error"] = rows[-1]["model_seconds"] / run["refactor_seconds"] - 1
    node = replace(Rates(**measured["runs"][0]["rates"]), network=bandwidth / 8, latency=latency)
    return rows + [row("a GPU each", nodes, node, 1) for nodes in mappings]


def plot(study: Study, title: str, rows: list[Row]) -> None:
    shared = [row for row in rows if row["layout"] == "one GPU"]
    nodes = [row for row in rows if row not in shared]
    with study.plot("projection", title, 1, 2) as ((times, kinds),):
        draw(times, nodes, "ranks", "model_seconds", "model: a GPU each", "o--")
        draw(times, shared, "ranks", "model_seconds", "model: one GPU", "s--")
        draw(times, shared, "ranks", "measured_seconds", "measured: one GPU", "s-")
        times.set(xlabel="ranks", ylabel="seconds", ylim=(0, None))
        layers = [[row[kind] for row in nodes] for kind in KINDS]
        kinds.stackplot([row["ranks"] for row in nodes], layers, labels=KINDS)
        kinds.set(xlabel="nodes", ylabel="modelled seconds")
        for axes in (times, kinds):
            axes.set_xscale("log", base=2)
            axes.legend(fontsize=7)


def main() -> None:
    parser = parser_for(__doc__)
    add_matrix(parser, "lap3d100")
    parser.add_argument("--nodes", type=positive, default=512, help="the most to project to")
    parser.add_argument("--gigabits", type=positive, default=200, help="of each node's network")
    parser.add_argument("--microseconds", type=float, default=2, help="the network's latency")
    parser.add_argument(
        "--measured", type=Path, help="measured.json of an earlier run; needs no GPU"
    )
    arguments = parser.parse_args()

    study = Study(arguments)
    if arguments.measured:
        measured = json.loads(arguments.measured.read_text())
    else:
        measured = measure(study, arguments.matrix)
        (study.out / "measured.json").write_text(json.dumps(measured, indent=2) + "\n")
    powers = [1 << power for power in range(arguments.nodes.bit_length())]
    counts = sorted({*powers, arguments.nodes, *(run["ranks"] for run in measured["runs"])})
    mappings = study.run("mapping", [*study.problem(arguments.matrix), BLOCK_SIZE, *counts])
    rows = project(
        dict(zip(counts, mappings, strict=True)),
        measured,
        arguments.gigabits * 1e9 / 8,
        arguments.microseconds * 1e-6,
    )
    network = f"{arguments.gigabits} Gb/s, {arguments.microseconds:g} us"
    title = f"A model, not a measurement: {arguments.matrix} on a network of {network}"
    print(title)
    print_table(rows, ["layout", "ranks", "model_seconds", "measured_seconds", "error", *KINDS])
    study.write("projection", rows)
    plot(study, title, rows)


if __name__ == "__main__":
    main()
