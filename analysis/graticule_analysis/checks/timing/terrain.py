"""What is known of where a system's nodes are: everything after placement, and bounds before."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Problem, problem_of
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.checks.deadlock.wiring import Wire
from graticule_analysis.costs import Costs, Crossing, costs_of
from graticule_analysis.hardware.floor import AXES, Tile
from graticule_analysis.systems.network import Network
from graticule_analysis.tariff import Tariff, assumed_by, tariff_of
from graticule_language.chips import Chip
from graticule_language.chips.fabric import LinkKind, NodeClass
from graticule_language.query import Database


class Range(NamedTuple):
    least: int
    most: int


_NONE = Range(0, 0)


class Way(NamedTuple):
    """From a wire's writer to one of its readers. All but the hops are times."""

    hops: Range = _NONE
    flight: Range = _NONE  # of a value
    back: Range = _NONE  # of the news that it was taken
    held: Range = _NONE  # the longest that the value holds any one link

    def shortest(self) -> Way:
        return Way._make(Range(each.least, each.least) for each in self)


class Hop(NamedTuple):
    """One wire over one link or bus."""

    start: Tile
    end: Tile
    ends: tuple[Tile, ...]  # all that `end` stands for
    pool: Hashable  # hops with the same one take turns
    crossing: Crossing


@dataclass(frozen=True, slots=True)
class Layout:
    tiles: tuple[Tile, ...]  # of each node
    routes: tuple[Route, ...]  # of each wire


@dataclass(frozen=True)
class Host:
    node_class: NodeClass | None  # None on a chip without tiles
    costs: Costs

    @cached_property
    def sleep_after(self) -> int:
        return self.costs.time("sleep_after")

    @cached_property
    def wake_time(self) -> int:
        return self.costs.time("wake_time")

    @cached_property
    def port_time(self) -> int:
        return self.costs.time("port_time")


@dataclass(frozen=True, slots=True)
class Terrain:
    layout: Layout | None  # None until the system is placed
    hosts: tuple[Host, ...]  # of each node
    ways: tuple[tuple[Way, ...], ...]  # for each wire, to each reader
    hops: tuple[tuple[Hop, ...], ...]  # for each wire, once it is placed
    energies: tuple[tuple[float, float], ...]  # for each wire: the least and most, for one value
    census: tuple[tuple[Costs, int], ...]  # the chip's tiles, the empty ones included
    slots: int
    assumed: tuple[str, ...]  # the costs that these hosts or links leave out
    turns: int = 1  # before placement, the most times that one route could take the same bus

    def undisturbed(self) -> Terrain:
        return replace(self, ways=tuple(tuple(map(Way.shortest, each)) for each in self.ways))


def terrain_of(
    db: Database,
    network: Network,
    wires: Sequence[Wire],
    sizes: Sequence[int],
    chip: Chip | None,
    layout: Layout | None,
) -> Terrain | None:
    """`sizes` are those of the wires' values. None if even the nodes' own times await placement."""
    if chip is None or not chip.places_kernels:
        return _unplaced(len(network.processes), wires, costs_of(chip))
    tariff = tariff_of(db, chip)
    if layout:
        return _placed(tariff, layout, wires, sizes)
    problem = problem_of(db, network, chip)[0]
    distances = _Distances(problem)
    if layout := distances.forced_layout(wires):
        return _placed(tariff, layout, wires, sizes)
    if not tariff.kinds or any(each != tariff.kinds[0] for each in tariff.kinds):
        return None
    return _before_placement(tariff, problem, distances, wires, sizes)


def _unplaced(nodes: int, wires: Sequence[Wire], costs: Costs) -> Terrain:
    """A tile for each node, and no links."""
    layout = Layout(tuple((node, 0) for node in range(nodes)), ((),) * len(wires))
    ways = tuple((Way(),) * len(wire.readers) for wire in wires)
    hosts, hops, energies = (Host(None, costs),) * nodes, ((),) * len(wires), ((0, 0),) * len(wires)
    return Terrain(layout, hosts, ways, hops, energies, ((costs, nodes),), 1, costs.assumed)


def _hosts(tariff: Tariff) -> list[Host]:
    return list(map(Host, (kind.node_class for kind in tariff.floor.kinds), tariff.kinds))


def _census(tariff: Tariff) -> tuple[tuple[Costs, int], ...]:
    return tuple(zip(tariff.kinds, (kind.nodes for kind in tariff.floor.kinds), strict=True))


def _placed(tariff: Tariff, layout: Layout, wires: Sequence[Wire], sizes: Sequence[int]) -> Terrain:
    ways, hops, energies, grades = [], [], [], set()
    latencies = [link.time("link_latency") for link in tariff.grades]
    crossings = {size: [link.crossing(size) for link in tariff.grades] for size in set(sizes)}
    for wire, route, size in zip(wires, layout.routes, sizes, strict=True):
        away, own = {layout.tiles[wire.writer.process]: (0, 0, 0, 0)}, []
        for start, arc, ends in tariff.transmissions(route):
            grade = tariff.grade(arc)
            (count, flight, back, held), crossing = away[start], crossings[size][grade]
            held = max(held, crossing.occupied)
            way = count + 1, flight + crossing.time, back + latencies[grade], held
            away.update(dict.fromkeys(ends, way))
            own.append(Hop(start, arc.end, ends, arc.pool, crossing))
        figures = (away[layout.tiles[reader.process]] for reader in wire.readers)
        ways.append(tuple(Way._make(Range(n, n) for n in each) for each in figures))
        hops.append(tuple(own))
        grades.update(crossed := list(map(tariff.grade, route)))
        energy = sum(crossings[size][grade].energy for grade in crossed)
        energies.append((energy, energy))
    own_hosts = _hosts(tariff)
    hosts = tuple(own_hosts[tariff.kind(tile)] for tile in layout.tiles)
    kinds = {tariff.kind(tile) for tile in layout.tiles}
    assumed = assumed_by((tariff.kinds[at] for at in kinds), (tariff.grades[at] for at in grades))
    slots = max(kind.slots for kind in tariff.floor.kinds)
    return Terrain(
        layout, hosts, (*ways,), (*hops,), (*energies,), _census(tariff), slots, tuple(assumed)
    )


def _before_placement(
    tariff: Tariff,
    problem: Problem,
    distances: _Distances,
    wires: Sequence[Wire],
    sizes: Sequence[int],
) -> Terrain:
    """It holds for any placement that `build` may choose."""
    back = _extremes([link.time("link_latency") for link in tariff.grades])
    prices = [link.figures["link_energy"] for link in tariff.grades]
    crossings = {size: [link.crossing(size) for link in tariff.grades] for size in set(sizes)}
    flights = {size: _extremes([it.time for it in each]) for size, each in crossings.items()}
    holds = {size: _extremes([it.occupied for it in each]) for size, each in crossings.items()}
    ways, energies = [], []
    for wire, size in zip(wires, sizes, strict=True):
        apart = [distances.between(wire.writer.process, end.process) for end in wire.readers]
        # A tree is no longer than the star, but its way to one reader may be most of it.
        tree = min(distances.longest, sum(each.most for each in apart))
        counts = (Range(each.least, tree if each.most else 0) for each in apart)
        ways.append(tuple(_way(each, flights[size], back, holds[size]) for each in counts))
        energies.append((max(each.least for each in apart) * min(prices), tree * max(prices)))
    hosts = (_hosts(tariff)[0],) * len(problem.sizes)
    has_bus = any(each.kind is LinkKind.BUS for each in problem.floor.link_classes)
    census, turns = _census(tariff), distances.longest if has_bus else 1
    assumed = tuple(assumed_by(tariff.kinds, tariff.grades))
    return Terrain(
        None, hosts, tuple(ways), (), tuple(energies), census, problem.slots, assumed, turns
    )


def _extremes(times: Sequence[int]) -> Range:
    return Range(min(times), max(times))


def _way(hops: Range, flight: Range, back: Range, held: Range) -> Way:
    """Given the times for one link."""

    def over(count: Range, each: Range) -> Range:
        return Range(count.least * each.least, count.most * each.most)

    any_link = Range(min(hops.least, 1), min(hops.most, 1))
    return Way(hops, over(hops, flight), over(hops, back), over(any_link, held))


class _Distances:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._pins = {pin.process: pin.tile for _, pin in problem.pins()}
        self._groups: defaultdict[int, dict[int, Tile]] = defaultdict(dict)
        for number, group in problem.groups():
            for member in group.members:
                self._groups[member][number] = group.extent
        self.longest = max(problem.floor.nodes - 1, 0)

    def between(self, first: int, second: int) -> Range:
        """Only on a plain grid whose links have room for all is a route sure to be a shortest."""
        if first == second:
            return _NONE
        least, most = self._on_a_grid(first, second)
        if not self._problem.floor.is_plain:
            least = min(least, 1)
        may_detour = self._problem.is_routed or not self._problem.floor.is_plain
        return Range(least, self.longest if most and may_detour else most)

    def _on_a_grid(self, first: int, second: int) -> Range:
        if first in self._pins and second in self._pins:
            apart = sum(abs(self._pins[first][axis] - self._pins[second][axis]) for axis in AXES)
            return Range(apart, apart)
        shared = (size for at, size in self._groups[first].items() if at in self._groups[second])
        extents = [self._problem.grid, *shared]
        most = sum(min(extent[axis] for extent in extents) - 1 for axis in AXES)
        return Range(min(most, int(self._problem.slots == 1)), most)

    def forced_layout(self, wires: Sequence[Wire]) -> Layout | None:
        """If every node is pinned, and each channel has just one shortest route, and takes it."""
        floor, nodes = self._problem.floor, range(len(self._problem.sizes))
        is_pinned = len(self._pins) == len(nodes) and all(
            map(self._problem.holds, self._pins.values())
        )
        if not (is_pinned and floor.is_plain):
            return None
        routes = []
        for wire in wires:
            start = self._pins[wire.writer.process]
            end, *others = {self._pins[each.process] for each in wire.readers} - {start} or {start}
            if others or (start[0] != end[0] and start[1] != end[1]):
                return None
            steps = pairwise(_straight(start, end))
            routes.append(tuple(next(it for it in floor.exits(a) if it.end == b) for a, b in steps))
        pools = [arc.pool for route in routes for arc in route]
        if self._problem.is_routed and len(set(pools)) < len(pools):
            return None
        return Layout(tuple(self._pins[node] for node in nodes), tuple(routes))


def _straight(start: Tile, end: Tile) -> Iterator[Tile]:
    across, down = ((end[axis] > start[axis]) - (end[axis] < start[axis]) for axis in AXES)
    for step in range(abs(end[0] - start[0]) + abs(end[1] - start[1]) + 1):
        yield start[0] + step * across, start[1] + step * down
