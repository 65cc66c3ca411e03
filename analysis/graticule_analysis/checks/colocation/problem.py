"""Putting a system's processes on a chip, as plain numbers without names or places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from graticule_analysis.checks.colocation.memory import footprints, state_bytes
from graticule_analysis.checks.colocation.needs import needs_of
from graticule_analysis.checks.colocation.traffic import required_throughputs, traffic_of
from graticule_analysis.hardware.floor import (
    ONE_TILE,
    Extent,
    Floor,
    Tile,
    bandwidth_of,
    floor_of,
    limit,
)
from graticule_analysis.systems.network import Group, Network, Pin, Region
from graticule_analysis.systems.partition import Partition
from graticule_language.chips import Chip, Family
from graticule_language.query import Database

_FIRST_ROW_OF_CORES = 2  # in the `aie` family, above the shims and the memory tiles


class Together(NamedTuple):
    """The members lie within some window of this extent, which is no larger than the grid."""

    members: tuple[int, ...]
    extent: Extent

    def is_met(self, tiles: Sequence[Tile]) -> bool:
        lines = zip(*(tiles[member] for member in self.members), strict=True)
        return all(max(at) - min(at) < span for at, span in zip(lines, self.extent, strict=True))


class Pinned(NamedTuple):
    process: int
    tile: Tile

    @property
    def members(self) -> tuple[int, ...]:
        return (self.process,)

    def is_met(self, tiles: Sequence[Tile]) -> bool:
        return tiles[self.process] == self.tile


Clause = Together | Pinned


class Stream(NamedTuple):
    channel: int
    writer: int
    readers: tuple[int, ...]  # at least one, and never the writer
    rate: Fraction  # bytes a second

    @property
    def members(self) -> tuple[int, ...]:
        return self.writer, *self.readers


@dataclass(frozen=True)
class Problem:
    floor: Floor
    sizes: tuple[int, ...]  # 0 where the chip does not limit memory
    hosts: tuple[frozenset[int], ...]  # the kinds of node that can do what each process does
    clauses: tuple[Clause, ...]  # in source order
    streams: tuple[Stream, ...] = ()  # none if nothing on the chip could stand in a channel's way
    is_routed: bool = False  # whether links could, besides the nodes' `fan_in` and `fan_out`

    @property
    def grid(self) -> Extent:
        return self.floor.extent

    @cached_property
    def slots(self) -> int:
        """The most that any node has."""
        return max((kind.slots for kind in self.floor.kinds), default=0)

    @cached_property
    def streams_of(self) -> Sequence[Sequence[int]]:
        """Those that each process writes or reads."""
        found: list[list[int]] = [[] for _ in self.sizes]
        for index, stream in enumerate(self.streams):
            for member in stream.members:
                found[member].append(index)
        return found

    def keeping(self, clauses: Iterable[int]) -> Problem:
        return replace(self, clauses=tuple(self.clauses[index] for index in clauses))

    def streams_among(self, processes: Iterable[int]) -> Iterator[tuple[int, Stream]]:
        """Each with only those of its readers."""
        chosen = set(processes)
        for index, stream in enumerate(self.streams):
            if stream.writer in chosen and (readers := chosen.intersection(stream.readers)):
                yield index, stream._replace(readers=tuple(sorted(readers)))

    def holds(self, tile: Tile) -> bool:
        return self.floor.kind_at(tile) is not None

    def may_host(self, process: int, tile: Tile) -> bool:
        return self.floor.kind_at(tile) in self.hosts[process]

    def groups(self) -> Iterator[tuple[int, Together]]:
        return ((at, each) for at, each in enumerate(self.clauses) if isinstance(each, Together))

    def pins(self) -> Iterator[tuple[int, Pinned]]:
        return ((at, each) for at, each in enumerate(self.clauses) if isinstance(each, Pinned))

    def constrained(self) -> list[int]:
        return sorted({member for clause in self.clauses for member in clause.members})


class Alignment:
    """Which processes the clauses force to share a column (axis 0), a row (axis 1) or a tile."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.lines = (Partition(), Partition())
        for axis, lines in enumerate(self.lines):
            pinned = defaultdict(list)
            for _, pin in problem.pins():
                pinned[pin.tile[axis]].append(pin.process)
            for members in pinned.values():
                lines.join(members)
            for _, group in problem.groups():
                if group.extent[axis] == 1:
                    lines.join(group.members)
            if problem.grid[axis] == 1:
                lines.join(range(len(problem.sizes)))
        numbers: dict[tuple[int, int], int] = {}
        self.unit_of = [
            numbers.setdefault((self.lines[0].find(each), self.lines[1].find(each)), len(numbers))
            for each in range(len(problem.sizes))
        ]
        members_of: list[list[int]] = [[] for _ in numbers]
        for process, unit in enumerate(self.unit_of):
            members_of[unit].append(process)
        self.units = [tuple(each) for each in members_of]  # the sets that share a tile

    def tiles(self) -> dict[int, Tile]:
        """Of the processes that are pinned, or share a tile with one that is."""
        pinned = {self.unit_of[pin.process]: pin.tile for _, pin in self._problem.pins()}
        return {process: tile for unit, tile in pinned.items() for process in self.units[unit]}

    def units_among(self, processes: Iterable[int]) -> list[int]:
        return list(dict.fromkeys(self.unit_of[process] for process in processes))


def extent_of(group: Group, grid: Extent) -> Extent:
    columns, rows = grid
    match group.region, group.size:
        case Region.ROW, _:
            return columns, 1
        case Region.COLUMN, _:
            return 1, rows
        case Region.BLOCK, (width, height):
            return min(width, columns), min(height, rows)
    return ONE_TILE


def problem_of(
    db: Database, network: Network, chip: Chip, *, is_rated: bool = True
) -> tuple[Problem, tuple[Group | Pin, ...]]:
    """The problem, and where each of its clauses comes from. Those of nested systems go first.

    The chip must have tiles. Unless `is_rated`, a required throughput asks nothing of the links.
    """
    floor = floor_of(db, chip)
    stated: list[Group | Pin] = [group for group in network.groups if len(set(group.members)) > 1]
    stated += (pin for pin in network.pins if chip.declaration in pin.chips)
    own = network.place.declaration
    stated.sort(key=lambda each: (each.place.declaration == own, each.place))
    clauses = tuple(
        Together(tuple(dict.fromkeys(each.members)), extent_of(each, floor.extent))
        if isinstance(each, Group)
        else Pinned(each.process, (each.column, each.row))
        for each in stated
    )
    is_sized = any(kind.node_class.memory is not None for kind in floor.kinds)
    if chip.family is Family.AIE:
        return _on_tile_array(db, network, floor, clauses), tuple(stated)
    sizes = footprints(db, network) if is_sized else (0,) * len(network.processes)
    streams, is_routed = _streams(db, network, floor, is_rated)
    problem = Problem(floor, sizes, _hosts(db, network, floor), clauses, streams, is_routed)
    return problem, tuple(stated)


def _on_tile_array(
    db: Database, network: Network, floor: Floor, clauses: tuple[Clause, ...]
) -> Problem:
    """Only what holds however the back end makes the channels: a buffer may lie with a neighbour,
    and a kernel without state may do without a core."""
    sizes = tuple(state_bytes(db, process.kernel) for process in network.processes)
    cores = {floor.kind_at(tile) for tile in floor.tiles() if tile[1] >= _FIRST_ROW_OF_CORES}
    pairs = zip(_hosts(db, network, floor), sizes, strict=True)
    return Problem(
        floor, sizes, tuple(own & cores if size else own for own, size in pairs), clauses
    )


def _hosts(db: Database, network: Network, floor: Floor) -> tuple[frozenset[int], ...]:
    if not floor.is_choosy:
        return (frozenset(floor.hosts),) * len(network.processes)
    needs = needs_of(db, network)
    able = {
        each: frozenset(at for at, kind in floor.hosts.items() if not each.lacks(*kind[:2]))
        for each in set(needs)
    }
    return tuple(able[each] for each in needs)


def _streams(
    db: Database, network: Network, floor: Floor, is_rated: bool
) -> tuple[tuple[Stream, ...], bool]:
    """The streams that matter, and whether they must be routed."""
    classes, count = [kind.node_class for kind in floor.kinds], len(network.channels)
    has_few_ports = any(limit(n) < count for each in classes for n in (each.fan_in, each.fan_out))
    is_routed = not floor.is_connected or any(
        limit(each.lanes) < count for each in floor.link_classes
    )
    is_rated = is_rated and bool(required_throughputs(db, network))
    is_rated = is_rated and any(each.bandwidth is not None for each in floor.link_classes)
    if not (has_few_ports or is_routed or is_rated):
        return (), False
    traffic = [each for each in traffic_of(db, network, is_counted=is_rated) if each.readers]
    total = sum(each.rate for each in traffic if each.rate)
    is_rated = is_rated and any(bandwidth_of(each) < total for each in floor.link_classes)
    streams = tuple(Stream(*each[:3], each.rate if is_rated else Fraction(0)) for each in traffic)
    is_routed = bool(streams) and (is_routed or is_rated)
    return streams if has_few_ports or is_routed else (), is_routed
