"""Whether a task may stand where it was put, and what that costs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from math import inf
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Together
from graticule_analysis.hardware.floor import AXES, Tile
from graticule_backends.xdna2.tiles.array import Role, role_of
from graticule_backends.xdna2.tiles.ledger import Ledger, Overrun
from graticule_backends.xdna2.tiles.puzzle import Puzzle
from graticule_language.policies import Spacing

# In hops: what a FIFO costs for taking DMAs, and a task for not being on the sort of tile that
# suits it.
_DMA, _MISPLACED = 2, 100


class Objection(NamedTuple):
    tasks: frozenset[int]  # it stands for as long as these stay where they are,
    flows: frozenset[int] = frozenset()  # and these keep their modes
    overrun: Overrun | None = None


class Seating(Ledger):
    def __init__(self, puzzle: Puzzle, tiles: Mapping[int, Tile]) -> None:
        super().__init__(puzzle)
        for task, tile in tiles.items():
            self.seat(task, tile)
        self.groups: defaultdict[int, list[Together]] = defaultdict(list)
        self._spacings: defaultdict[int, list[Spacing]] = defaultdict(list)
        self._hops_from = cache(puzzle.array.floor.chip.fabric.hops_from)
        for _, group in puzzle.problem.groups():
            for member in group.members:
                self.groups[member].append(group)
        for each in puzzle.spacings:
            self._spacings[each.first].append(each)
            self._spacings[each.second].append(each)

    def objection(self, task: int) -> Objection | None:
        puzzle, tiles, tile = self.puzzle, self.tiles, self.tiles[task]
        for group in self.groups[task]:
            for other in filter(tiles.__contains__, group.members):
                if any(abs(tiles[other][at] - tile[at]) >= group.extent[at] for at in AXES):
                    return Objection(frozenset((task, other)))
        if len(self.tenants[tile]) > puzzle.array.slots[tile]:
            return Objection(frozenset(self.tenants[tile]))
        for first, second, least, most in self._spacings[task]:
            is_placed = first in tiles and second in tiles
            if is_placed and not least <= self._hops(tiles[first], tiles[second]) <= most:
                return Objection(frozenset((first, second)))
        for flow, _ in puzzle.ends_of[task]:
            if not self.options(flow).modes:
                return Objection(frozenset(puzzle.flows[flow].tasks).intersection(tiles))
        return self.excess((task, *puzzle.peers[task]))

    def excess(self, tasks: Iterable[int]) -> Objection | None:
        """On the tiles of any of these."""
        for tile in dict.fromkeys(self.tiles[each] for each in tasks if each in self.tiles):
            if overrun := next(self.overruns(tile), None):
                return self._blame(overrun)
        return None

    def cost(self, tasks: Iterable[int]) -> float:
        """Of these tasks and their flows, as far as they are placed."""
        puzzle, found, flows = self.puzzle, 0.0, set[int]()
        for task in tasks:
            (_, _, prefers_memory, prices), tile = puzzle.tasks[task], self.tiles[task]
            found += _MISPLACED * (prefers_memory != (role_of(tile) is Role.MEMORY))
            found += sum(x for kind, x in prices if kind == puzzle.array.floor.kind_at(tile))
            flows.update(flow for flow, _ in puzzle.ends_of[task])
        for flow in (puzzle.flows[index] for index in sorted(flows)):
            ends = (self.tiles[x.task] for x in flow.ends if x.task in self.tiles)
            columns, rows = zip(*ends, strict=True)
            has_shim = flow.ends[0].task is None or flow.ends[-1].task is None
            span = max(columns) - min(columns) + max(rows) - (0 if has_shim else min(rows))
            found += flow.weight * (span + _DMA * (not self.homes(flow)))
        return found

    def _hops(self, start: Tile, end: Tile) -> float:
        index = self.puzzle.array.floor.chip.fabric.index
        return self._hops_from(index[start]).get(index[end], inf)

    def _blame(self, overrun: Overrun) -> Objection:
        tasks, flows, resource = set(overrun.crowding), set(), overrun.resource
        for task, flow, end, load in overrun.charges:
            tasks.add(task)
            if flow is not None:
                tasks.update(self.tiles.keys() & self.puzzle.flows[flow].tasks)
                if flow in self.modes and load[resource] > self.options(flow).least[end][resource]:
                    flows.add(flow)
        return Objection(frozenset(tasks), frozenset(flows), overrun)
