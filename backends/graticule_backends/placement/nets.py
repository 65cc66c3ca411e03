"""The traffic that a placement is to keep short."""

from collections.abc import Sequence
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Problem, Tile
from graticule_analysis.systems.partition import Partition

Hop = tuple[Tile, Tile]
Route = tuple[Hop, ...]  # a tree, each hop starting from the writer or from an earlier hop's end


class Net(NamedTuple):
    """A channel's writer and then its readers, no process twice."""

    processes: tuple[int, ...]


def distance(first: Tile, second: Tile) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


def estimated_hops(tiles: Sequence[Tile]) -> int:
    """The least that can join these tiles: exact for up to three, else a lower bound."""
    if len(tiles) == 2:
        return distance(*tiles)
    columns, rows = zip(*tiles, strict=True)
    return max(max(columns) - min(columns) + max(rows) - min(rows), len(set(tiles)) - 1)


def least_hops(problem: Problem, processes: int) -> int:
    """To join so many processes, wherever they are."""
    return -(-processes // problem.slots) - 1


def lower_bound(problem: Problem, nets: Sequence[Net]) -> int:
    """From the slots alone, by each channel or by each connected set of processes."""
    connected = Partition()
    for net in nets:
        connected.join(net.processes)
    sets = connected.sets(range(len(problem.sizes)))
    return max(
        sum(least_hops(problem, len(net.processes)) for net in nets),
        sum(least_hops(problem, len(members)) for members in sets),
    )
