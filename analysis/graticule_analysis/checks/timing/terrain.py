"""What is known of where a system's nodes are: everything after placement, and bounds before."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import AXES, Problem, Tile, problem_of
from graticule_analysis.checks.deadlock.wiring import Wire
from graticule_analysis.systems.network import Network
from graticule_language.chips import Chip
from graticule_language.query import Database

Hop = tuple[Tile, Tile]
Route = tuple[Hop, ...]  # a tree, in which each hop comes after the one that leads to it


class Range(NamedTuple):
    least: int
    most: int


@dataclass(frozen=True, slots=True)
class Layout:
    tiles: tuple[Tile, ...]  # of each node
    routes: tuple[Route, ...]  # of each wire


@dataclass(frozen=True, slots=True)
class Terrain:
    layout: Layout | None  # None until the system is placed
    hops: tuple[tuple[Range, ...], ...]  # for each wire, to each reader
    links: tuple[Range, ...]  # for each wire, in all
    tiles: int  # the chip's, the empty ones included
    slots: int

    @staticmethod
    def unplaced(nodes: int, wires: Sequence[Wire]) -> Terrain:
        """A tile for each node, and no links."""
        layout = Layout(tuple((node, 0) for node in range(nodes)), ((),) * len(wires))
        hops = tuple((Range(0, 0),) * len(wire.readers) for wire in wires)
        return Terrain(layout, hops, (Range(0, 0),) * len(wires), nodes, 1)

    @staticmethod
    def placed(layout: Layout, wires: Sequence[Wire], tiles: int, slots: int) -> Terrain:
        hops = []
        for wire, route in zip(wires, layout.routes, strict=True):
            away = {layout.tiles[wire.writer.process]: 0}
            for start, end in route:
                away[end] = away[start] + 1
            counts = (away[layout.tiles[reader.process]] for reader in wire.readers)
            hops.append(tuple(Range(count, count) for count in counts))
        links = tuple(Range(len(route), len(route)) for route in layout.routes)
        return Terrain(layout, tuple(hops), links, tiles, slots)

    @staticmethod
    def before_placement(problem: Problem, wires: Sequence[Wire]) -> Terrain:
        """It holds for any placement that `build` may choose."""
        tiles, distances = problem.grid[0] * problem.grid[1], _Distances(problem)
        if layout := distances.forced_layout(wires):
            return Terrain.placed(layout, wires, tiles, problem.slots)
        hops, links = [], []
        for wire in wires:
            apart = [distances.between(wire.writer.process, end.process) for end in wire.readers]
            # A tree is no longer than the star, but its way to one reader may be most of it.
            tree = min(tiles - 1, sum(each.most for each in apart))
            hops.append(tuple(Range(each.least, tree if each.most else 0) for each in apart))
            links.append(Range(max(each.least for each in apart), tree))
        return Terrain(None, tuple(hops), tuple(links), tiles, problem.slots)


def terrain_of(
    db: Database, network: Network, wires: Sequence[Wire], chip: Chip | None, layout: Layout | None
) -> Terrain | None:
    """None if the chip's nodes or links differ, which the model does not allow for."""
    if chip is None or chip.grid is None:
        return Terrain.unplaced(len(network.processes), wires)
    if not chip.is_plain_grid:
        return None
    if layout:
        return Terrain.placed(layout, wires, chip.grid.columns * chip.grid.rows, chip.slots)
    return Terrain.before_placement(problem_of(db, network, chip)[0], wires)


class _Distances:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._pins = {pin.process: pin.tile for _, pin in problem.pins()}
        self._groups: defaultdict[int, dict[int, Tile]] = defaultdict(dict)
        for number, group in problem.groups():
            for member in group.members:
                self._groups[member][number] = group.extent

    def between(self, first: int, second: int) -> Range:
        if first == second:
            return Range(0, 0)
        if first in self._pins and second in self._pins:
            apart = sum(abs(self._pins[first][axis] - self._pins[second][axis]) for axis in AXES)
            return Range(apart, apart)
        shared = (size for at, size in self._groups[first].items() if at in self._groups[second])
        extents = [self._problem.grid, *shared]
        most = sum(min(extent[axis] for extent in extents) - 1 for axis in AXES)
        return Range(min(most, int(self._problem.slots == 1)), most)

    def forced_layout(self, wires: Sequence[Wire]) -> Layout | None:
        """If every node is pinned, and each channel has just one shortest route."""
        nodes = range(len(self._problem.sizes))
        if len(self._pins) < len(nodes):
            return None
        routes = []
        for wire in wires:
            start = self._pins[wire.writer.process]
            end, *others = {self._pins[each.process] for each in wire.readers} - {start} or {start}
            if others or (start[0] != end[0] and start[1] != end[1]):
                return None
            routes.append(tuple(pairwise(_straight(start, end))))
        return Layout(tuple(self._pins[node] for node in nodes), tuple(routes))


def _straight(start: Tile, end: Tile) -> Iterator[Tile]:
    across, down = ((end[axis] > start[axis]) - (end[axis] < start[axis]) for axis in AXES)
    for step in range(abs(end[0] - start[0]) + abs(end[1] - start[1]) + 1):
        yield start[0] + step * across, start[1] + step * down
