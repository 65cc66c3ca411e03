"""Putting a system's processes on a grid, as plain numbers without names or places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from graticule_analysis.checks.colocation.memory import footprints
from graticule_analysis.systems.network import Group, Network, Pin, Region
from graticule_analysis.systems.partition import Partition
from graticule_language.chips import Chip, Grid
from graticule_language.query import Database

Tile = tuple[int, int]  # column, row
Extent = tuple[int, int]  # columns, rows
AXES = (0, 1)
ONE_TILE = (1, 1)


class Together(NamedTuple):
    """The members lie within some window of this extent, which is no larger than the grid."""

    members: tuple[int, ...]
    extent: Extent


class Pinned(NamedTuple):
    process: int
    tile: Tile

    @property
    def members(self) -> tuple[int, ...]:
        return (self.process,)


Clause = Together | Pinned


@dataclass(frozen=True, slots=True)
class Problem:
    grid: Extent
    slots: int
    memory: int  # 0 with sizes of 0 where the chip does not limit it
    sizes: tuple[int, ...]
    clauses: tuple[Clause, ...]  # in source order

    def keeping(self, clauses: Iterable[int]) -> Problem:
        return replace(self, clauses=tuple(self.clauses[index] for index in clauses))

    def holds(self, tile: Tile) -> bool:
        return 0 <= tile[0] < self.grid[0] and 0 <= tile[1] < self.grid[1]

    def groups(self) -> Iterator[tuple[int, Together]]:
        return ((at, each) for at, each in enumerate(self.clauses) if isinstance(each, Together))

    def pins(self) -> Iterator[tuple[int, Pinned]]:
        return ((at, each) for at, each in enumerate(self.clauses) if isinstance(each, Pinned))

    def constrained(self) -> list[int]:
        return sorted({member for clause in self.clauses for member in clause.members})


class Alignment:
    """Which processes the clauses force to share a column (axis 0), a row (axis 1) or a tile."""

    def __init__(self, problem: Problem) -> None:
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
    db: Database, network: Network, chip: Chip, grid: Grid
) -> tuple[Problem, tuple[Group | Pin, ...]]:
    """The problem, and where each of its clauses comes from. Those of nested systems go first."""
    extent = grid.columns, grid.rows
    stated: list[Group | Pin] = [group for group in network.groups if len(set(group.members)) > 1]
    stated += (pin for pin in network.pins if chip.declaration in pin.chips)
    own = network.place.declaration
    stated.sort(key=lambda each: (each.place.declaration == own, each.place))
    clauses = tuple(
        Together(tuple(dict.fromkeys(each.members)), extent_of(each, extent))
        if isinstance(each, Group)
        else Pinned(each.process, (each.column, each.row))
        for each in stated
    )
    sizes = (0,) * len(network.processes) if chip.memory is None else footprints(db, network)
    return Problem(extent, chip.slots, chip.memory or 0, sizes, clauses), tuple(stated)
