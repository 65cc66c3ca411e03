"""A placement that can be changed one unit at a time. A unit is processes that share a tile."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from graticule_analysis.checks.colocation.problem import AXES, Alignment, Problem, Tile, Together
from graticule_backends.placement.nets import Net, estimated_hops


class Layout:
    def __init__(self, problem: Problem, nets: Sequence[Net], tiles: Sequence[Tile]) -> None:
        alignment = Alignment(problem)
        self.problem = problem
        self.tiles = [tiles[unit[0]] for unit in alignment.units]
        self.hosted: defaultdict[Tile, list[int]] = defaultdict(list)
        self.pinned = set(alignment.units_among(pin.process for _, pin in problem.pins()))
        self.nets = [
            units for net in nets if len(units := alignment.units_among(net.processes)) > 1
        ]
        self.nets_of: list[list[int]] = [[] for _ in self.tiles]
        self.groups_of: list[list[Together]] = [[] for _ in self.tiles]
        self._unit_of = alignment.unit_of
        self._slots = list(map(len, alignment.units))
        self._sizes = [sum(problem.sizes[each] for each in unit) for unit in alignment.units]
        for unit, tile in enumerate(self.tiles):
            self.hosted[tile].append(unit)
        for index, units in enumerate(self.nets):
            for unit in units:
                self.nets_of[unit].append(index)
        for _, group in problem.groups():
            units = alignment.units_among(group.members)
            if len(units) > 1:
                among_units = Together(tuple(units), group.extent)
                for unit in units:
                    self.groups_of[unit].append(among_units)

    def placement(self) -> tuple[Tile, ...]:
        return tuple(self.tiles[unit] for unit in self._unit_of)

    def hops(self, nets: Iterable[int]) -> int:
        tiles = self.tiles
        return sum(estimated_hops([tiles[unit] for unit in self.nets[net]]) for net in nets)

    def total_hops(self) -> int:
        return self.hops(range(len(self.nets)))

    def lift(self, unit: int) -> None:
        self.hosted[self.tiles[unit]].remove(unit)

    def put(self, unit: int, tile: Tile) -> None:
        self.tiles[unit] = tile
        self.hosted[tile].append(unit)

    def can_host(self, units: Sequence[int]) -> bool:
        return (
            sum(self._slots[unit] for unit in units) <= self.problem.slots
            and sum(self._sizes[unit] for unit in units) <= self.problem.memory
        )

    def keeps_groups(self, unit: int) -> bool:
        tile, tiles = self.tiles[unit], self.tiles
        return all(
            abs(tiles[other][axis] - tile[axis]) < group.extent[axis]
            for group in self.groups_of[unit]
            for axis in AXES
            if group.extent[axis] < self.problem.grid[axis]
            for other in group.members
        )
