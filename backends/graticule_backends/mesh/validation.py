"""Checks a finished plan against the system and the chip, sharing no code with the placer."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Protocol

from graticule_analysis.checks.colocation.needs import Needs
from graticule_analysis.systems.network import Group, Network, Region
from graticule_language.chips import Chip
from graticule_language.chips.fabric import Address, LinkClass, LinkKind, NodeClass
from graticule_language.policies import Policy
from graticule_language.types import Direction


class Hop(Protocol):
    @property
    def start(self) -> Address: ...
    @property
    def end(self) -> Address: ...
    @property
    def link_class(self) -> LinkClass: ...


class Demands(NamedTuple):
    """What the system asks for, wherever it is. All but the rates are by process."""

    sizes: Sequence[int]
    needs: Sequence[Needs]
    rates: Mapping[int, Fraction]  # by channel, in bytes a second
    positions: Mapping[int, tuple[float, float]]
    powers: Sequence[float]


class Margin(NamedTuple):
    share: float  # of the limit that is left; below 0 if it is passed
    where: str


class Audit(NamedTuple):
    violations: list[str]
    margins: dict[str, Margin]  # the least of each kind of limit that applies


def audit(
    network: Network,
    chip: Chip,
    policy: Policy | None,
    demands: Demands,
    tiles: Sequence[Address],
    routes: Mapping[int, Sequence[Hop]],
) -> Audit:
    """`routes` is by channel."""
    return _Auditor(network, _Map(chip), demands, tiles).audit(policy, routes)


class _Map:
    """The chip. A plain grid may be too large to build."""

    def __init__(self, chip: Chip) -> None:
        self.chip, self._is_plain = chip, chip.is_plain_grid

    def node(self, at: Address) -> tuple[NodeClass, bool] | None:
        """Its class and whether it has pins, if it is alive."""
        if self._is_plain:
            assert self.chip.grid
            is_on = at[0] in range(self.chip.grid.columns) and at[1] in range(self.chip.grid.rows)
            return (self._own[0], True) if is_on else None
        fabric = self.chip.fabric
        if (index := fabric.index.get(at)) is None:
            return None
        return fabric.nodes[index].node_class, fabric.boundary is None or index in fabric.boundary

    def links(self, start: Address, end: Address) -> Collection[LinkClass]:
        if not self._is_plain:
            return self._ways.get(start, {}).get(end, ())
        is_step = abs(start[0] - end[0]) + abs(start[1] - end[1]) == 1
        return [self._own[1]] if is_step and self.node(start) and self.node(end) else []

    def hops(self, start: Address, ends: Collection[Address], most: float) -> dict[Address, int]:
        """To those of the ends that are within so many, whichever way the links run."""
        if self._is_plain:
            gaps = ((end, abs(start[0] - end[0]) + abs(start[1] - end[1])) for end in ends)
            return {end: gap for end, gap in gaps if gap <= most}
        seen, ring, found, gap = {start}, {start}, dict[Address, int](), 0
        while ring and gap <= most and len(found) < len(ends):
            found.update(dict.fromkeys(ring.intersection(ends), gap))
            ring = {other for at in ring for other in self._neighbours[at]} - seen
            seen |= ring
            gap += 1
        return found

    @cached_property
    def _own(self) -> tuple[NodeClass, LinkClass]:
        return self.chip.blueprint.node, self.chip.blueprint.link

    @cached_property
    def _ways(self) -> Mapping[Address, Mapping[Address, list[LinkClass]]]:
        ways: dict[Address, dict[Address, list[LinkClass]]] = defaultdict(lambda: defaultdict(list))
        nodes = self.chip.fabric.nodes
        for start, end, link_class, _ in self.chip.fabric.links:
            ways[nodes[start].address][nodes[end].address].append(link_class)
            if not link_class.one_way:
                ways[nodes[end].address][nodes[start].address].append(link_class)
        return ways

    @cached_property
    def _neighbours(self) -> Mapping[Address, set[Address]]:
        neighbours = defaultdict(set)
        for start, ends in self._ways.items():
            for end in ends:
                neighbours[start].add(end)
                neighbours[end].add(start)
        return neighbours


class _Auditor:
    def __init__(
        self, network: Network, chip: _Map, demands: Demands, tiles: Sequence[Address]
    ) -> None:
        self._network, self._map, self._demands, self._tiles = network, chip, demands, tiles
        self._names = [f"`{process.name}`" for process in network.processes]
        self._found = Audit([], {})
        self._ends: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index, process in enumerate(network.processes):
            for connection in process.connections:
                self._ends[connection.channel][connection.direction is Direction.IN].append(index)
        self._classes: dict[Address, NodeClass] = {}

    def audit(self, policy: Policy | None, routes: Mapping[int, Sequence[Hop]]) -> Audit:
        violations = self._found.violations
        violations += self._hosts()
        if violations:
            return self._found
        violations += (*self._clauses(), *self._trees(routes))
        self._loads()
        self._ports()
        self._links(routes)
        if policy and policy.locality is not None:
            self._locality(policy.locality)
        if policy and policy.thermal_separation:
            violations += self._heat(policy)
        return self._found

    def _limit(self, kind: str, used: float | Fraction, most: float | None, where: str) -> None:
        if most is None:
            return
        share = 1 - float(used) / most if most else -float(used)
        if share < -1e-9:
            message = f"{where} needs {float(used):g} of `{kind}`, and may have {most:g}"
            self._found.violations.append(message)
        if used and (kind not in self._found.margins or share < self._found.margins[kind].share):
            self._found.margins[kind] = Margin(share, where)

    def _hosts(self) -> Iterator[str]:
        for name, tile, needs in zip(self._names, self._tiles, self._demands.needs, strict=True):
            if (node := self._map.node(tile)) is None:
                yield f"{name} is off the chip"
                continue
            self._classes[tile] = node[0]
            if missing := needs.lacks(*node):
                yield f"{name} is on a node without {missing[0]}"

    def _clauses(self) -> Iterator[str]:
        tiles, declaration = self._tiles, self._map.chip.declaration
        for tile, guests in Counter(tiles).items():
            if guests > self._classes[tile].slots:
                yield f"the node at {tile} has too few slots"
        for pin in self._network.pins:
            if declaration in pin.chips and tiles[pin.process] != (pin.column, pin.row):
                yield f"{self._names[pin.process]} is not where it is pinned"
        for group in self._network.groups:
            if group.members and not _is_together(group, tiles):
                yield f"the group of {self._names[group.members[0]]} is apart"

    def _wires(self) -> Iterator[tuple[int, int, list[int]]]:
        """Each channel between kernels, with its writer and its readers."""
        for channel, (writers, readers) in self._ends.items():
            if writers and readers:
                yield channel, writers[0], readers

    def _trees(self, routes: Mapping[int, Sequence[Hop]]) -> Iterator[str]:
        for channel, writer, readers in self._wires():
            name, reached = self._network.channels[channel].name, {self._tiles[writer]}
            for hop in routes.get(channel, ()):
                if hop.link_class not in self._map.links(hop.start, hop.end):
                    yield f"the route of `{name}` takes a link that the chip does not have"
                if hop.start not in reached or hop.end in reached:
                    yield f"the route of `{name}` is not a tree"
                reached.add(hop.end)
            if not reached.issuperset(self._tiles[each] for each in readers):
                yield f"the route of `{name}` misses a reader"

    def _loads(self) -> None:
        used: Counter[Address] = Counter()
        for tile, size in zip(self._tiles, self._demands.sizes, strict=True):
            used[tile] += size
        for tile, size in used.items():
            self._limit("memory", size, self._classes[tile].memory, f"the node at {tile}")

    def _ports(self) -> None:
        reads: Counter[Address] = Counter()
        writes: Counter[Address] = Counter()
        for _, writer, readers in self._wires():
            source = self._tiles[writer]
            far = [
                sink
                for sink in sorted({self._tiles[each] for each in readers} - {source})
                if all(
                    it.kind is not LinkKind.SHARED_MEMORY for it in self._map.links(source, sink)
                )
            ]
            reads.update(far)
            writes[source] += bool(far)
        for tile, node_class in self._classes.items():
            self._limit("fan_in", reads[tile], node_class.fan_in, f"the node at {tile}")
            self._limit("fan_out", writes[tile], node_class.fan_out, f"the node at {tile}")

    def _links(self, routes: Mapping[int, Sequence[Hop]]) -> None:
        users: dict[tuple[str, LinkClass], set[int]] = defaultdict(set)
        for channel, route in routes.items():
            for hop in route:
                own = hop.link_class
                if own.lanes is not None or own.bandwidth is not None:
                    way = f"the `{own.name}` link from {hop.start} to {hop.end}"
                    users[f"the bus `{own.name}`" if own.kind is LinkKind.BUS else way, own].add(
                        channel
                    )
        for (where, own), channels in users.items():
            rate = sum(self._demands.rates.get(channel, 0) for channel in channels)
            self._limit("lanes", len(channels), own.lanes, where)
            self._limit("bandwidth", rate, own.bandwidth, where)

    def _locality(self, stretch: float) -> None:
        positions = self._demands.positions
        apart: dict[int, dict[int, float]] = defaultdict(dict)
        for _, writer, readers in self._wires():
            apart[writer].update(dict.fromkeys(readers, 1.0))
        for first, here in positions.items():
            apart[first].update((n, math.dist(here, there)) for n, there in positions.items())
        for first, others in apart.items():
            hops = self._map.hops(self._tiles[first], self._at(others), math.inf)
            for second, distance in others.items():
                pair = f"the way from {self._names[first]} to {self._names[second]}"
                gap = hops.get(self._tiles[second], math.inf)
                self._limit("locality", gap, stretch * distance, pair)

    def _heat(self, policy: Policy) -> Iterator[str]:
        powers = self._demands.powers
        # Of two that are too hot together, one draws more than half of the budget.
        for first in (at for at, power in enumerate(powers) if 2 * power > policy.thermal_budget):
            hot = [
                second
                for second, power in enumerate(powers)
                if second != first and powers[first] + power > policy.thermal_budget
            ]
            close = self._map.hops(self._tiles[first], self._at(hot), policy.thermal_separation - 1)
            for second in (each for each in hot if self._tiles[each] in close):
                yield f"{self._names[first]} and {self._names[second]} are too hot to be so close"

    def _at(self, processes: Iterable[int]) -> set[Address]:
        return {self._tiles[each] for each in processes}


def _is_together(group: Group, tiles: Sequence[Address]) -> bool:
    columns, rows = ([tiles[member][axis] for member in group.members] for axis in (0, 1))
    width, height = max(columns) - min(columns) + 1, max(rows) - min(rows) + 1
    if group.size:
        return width <= group.size[0] and height <= group.size[1]
    return (width == 1 or group.region is Region.ROW) and (
        height == 1 or group.region is Region.COLUMN
    )
