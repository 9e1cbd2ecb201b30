"""A model of the time of a refactorization on ranks that each have a GPU.

A rank factors its subtrees and fetches their update matrices. A shared front starts when all of its
ranks are free, and takes as long as its slowest rank, whose copies, messages and arithmetic are
added up as if none overlapped."""

import bisect
from dataclasses import dataclass

from study import Row


@dataclass(frozen=True)
class Rates:
    """What one rank has. The rates of data are in doubles a second."""

    flops: float  # of updates at the block size
    upload: float
    download: float
    copy: float  # within host memory, by all of the rank's threads
    round_trip: float  # seconds for a small call and its result
    network: float
    latency: float  # seconds for a message


def subtree_seconds(flops: float, curve: list[tuple[float, float]], rate: float) -> float:
    """Interpolate the measured (flops, seconds) of resident trees, and go on at the given rate."""
    points = [(0.0, 0.0), *sorted(curve)]
    after = bisect.bisect(points, (flops, 0.0), lo=1)
    before_flops, before_seconds = points[after - 1]
    if after < len(points):
        rate = (points[after][0] - before_flops) / (points[after][1] - before_seconds)
    return before_seconds + (flops - before_flops) / rate


def share_seconds(share: Row, front: Row, rates: Rates) -> dict[str, float]:
    """Return the time of a rank's part of a front, by kind of work."""
    size = share["panel"] + share["update"]
    # The owners of the panels work one after another, and the other grid columns wait for them.
    in_turn = share["panel"] * (front["grid_columns"] - 1)
    # An owner sends to each receiver itself.
    leaving = share["by_rows"] * (front["grid_rows"] + front["grid_columns"] - 2)
    uploads = size + share["by_columns"] + max(0, share["by_rows"] - share["panel"])
    assembled = size / 2 + share["kept"] + share["sent"] + share["received"]
    return {
        "arithmetic": share["flops"] / rates.flops,
        "link": uploads / rates.upload + (size + in_turn) / rates.download,
        "host": (assembled + share["panel"] + in_turn + share["by_columns"]) / rates.copy,
        "network": (share["received"] + max(share["arriving"], leaving)) / rates.network,
        "latency": front["steps"] * 2 * (rates.round_trip + rates.latency),
    }


def predict(
    mapping: Row, rates: Rates, curve: list[tuple[float, float]], sharers: int = 1
) -> dict[str, float]:
    """Return the seconds along the longest path, by kind of work. `sharers` ranks take turns on
    each GPU: the rates allow for that, and the curve does not."""
    paths = [
        {
            "subtrees": sharers * subtree_seconds(rank["flops"], curve, sharers * rates.flops),
            "link": rank["updates"] / rates.download,
        }
        for rank in mapping["subtrees"]
    ]

    def total(path: dict[str, float]) -> float:
        return sum(path.values())

    for front in mapping["fronts"]:
        before = max((paths[share["rank"]] for share in front["shares"]), key=total)
        own = max((share_seconds(share, front, rates) for share in front["shares"]), key=total)
        after = {kind: before.get(kind, 0) + own.get(kind, 0) for kind in before | own}
        for share in front["shares"]:
            paths[share["rank"]] = after
    return max(paths, key=total)
