"""Grows a placement along the channels, routing as it goes. Failing to proves nothing."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from graticule_analysis.checks.colocation.hosting import Hosting
from graticule_analysis.checks.colocation.room import Carriage, Room, Route
from graticule_analysis.hardware.floor import AXES, Box, Tile
from graticule_language.components import strongly_connected

_MOST_TRIED = 12  # tiles, for a unit with a neighbour that is placed
_MOST_DEAD_ENDS = 40  # after which the first unit of a connected set moves on


def grown(
    hosting: Hosting, given: Mapping[int, Tile]
) -> tuple[tuple[Tile, ...], tuple[Route, ...]] | None:
    """`given` has tiles already chosen for some units."""
    readers: dict[int, list[int]] = {unit: [] for unit in range(len(hosting.units))}
    writers: dict[int, list[int]] = {unit: [] for unit in readers}
    for stream in hosting.problem.streams:
        for reader in stream.readers:
            readers[hosting.unit_of[stream.writer]].append(hosting.unit_of[reader])
            writers[hosting.unit_of[reader]].append(hosting.unit_of[stream.writer])
    downstream = [unit for each in strongly_connected(readers) for unit in sorted(each)]
    outward = _outward(hosting, given, {unit: readers[unit] + writers[unit] for unit in readers})
    is_one_way = not hosting.problem.floor.is_connected
    for order in (downstream, outward) if is_one_way else (outward, downstream):
        grower = _Grower(hosting, given, readers, writers)
        if grower.grow([*given, *(unit for unit in order if unit not in given)]):
            tiles = tuple(grower.tiles[unit] for unit in hosting.unit_of)
            return tiles, tuple(map(tuple, grower.carriage.routes))
    return None


def _outward(
    hosting: Hosting, given: Mapping[int, Tile], peers: Mapping[int, Sequence[int]]
) -> list[int]:
    """From the units that have the least choice, keeping to one branch at a time."""
    order: dict[int, None] = {}
    for root in sorted(
        peers, key=lambda u: (u not in given, len(hosting.domains[u]), len(peers[u]))
    ):
        pending = [root]
        while pending:
            if (unit := pending.pop()) not in order:
                order[unit] = None
                pending += sorted(peers[unit], key=lambda peer: -len(peers[peer]))
    return list(order)


class _Grower:
    def __init__(
        self,
        hosting: Hosting,
        given: Mapping[int, Tile],
        readers: Mapping[int, Sequence[int]],
        writers: Mapping[int, Sequence[int]],
    ) -> None:
        self.tiles: dict[int, Tile] = {}
        self.carriage = Carriage(hosting.problem)
        self._hosting, self._problem, self._room = hosting, hosting.problem, Room(hosting)
        self._given, self._readers, self._writers = given, readers, writers
        self._ranks: dict[int, int] = {}
        self._groups_of: list[dict[int, Tile]] = [{} for _ in hosting.units]  # with their extents
        for index, group in self._problem.groups():
            for member in group.members:
                self._groups_of[hosting.unit_of[member]][index] = group.extent
        self._spans: dict[int, Box | None] = {}  # of each group's members so far
        self._before: list[tuple[int, Mapping[int, Box | None]]] = []  # each unit was put

    def grow(self, order: Sequence[int]) -> bool:
        """Depth first, with the tiles that each unit has still to try on a stack."""
        self._ranks = {unit: rank for rank, unit in enumerate(order)}
        stack: list[Iterator[Tile]] = []
        dead_ends, deepest = 0, 0
        while len(stack) < len(order):
            self._hosting.db.checkpoint()
            unit = order[len(stack)]
            stack.append(
                islice(self._candidates(unit), _MOST_TRIED if self._anchor(unit) else None)
            )
            while not any(self._put(order[len(stack) - 1], tile) for tile in stack[-1]):
                dead_ends += 1
                gives_up = dead_ends > _MOST_DEAD_ENDS
                while True:
                    stack.pop()
                    if not stack or self.carriage.budget < 0:
                        return False
                    self._lift(order[len(stack) - 1])
                    if not (gives_up and self._anchor(order[len(stack) - 1])):
                        break
                dead_ends *= not gives_up
            if len(stack) > deepest:
                dead_ends, deepest = 0, len(stack)
        return True

    def _anchor(self, unit: int) -> tuple[Tile, bool] | None:
        """The tile of the neighbour that was placed last, and whether that one reads."""
        placed = [
            (self._ranks[peer], peer, reads)
            for reads, peers in ((True, self._readers[unit]), (False, self._writers[unit]))
            for peer in peers
            if self._ranks[peer] < self._ranks[unit]
        ]
        if not placed:
            return None
        _, peer, reads = max(placed)
        return self.tiles[peer], reads

    def _candidates(self, unit: int) -> Iterator[Tile]:
        floor, anchor = self._problem.floor, self._anchor(unit)
        nearest = floor.reached(*anchor) if anchor else floor.tiles()
        for tile in [self._given[unit]] if unit in self._given else nearest:
            self.carriage.budget -= 1
            if self.carriage.budget < 0:
                return
            if self._room.fits(unit, tile) and self._widened(unit, tile) is not None:
                yield tile

    def _widened(self, unit: int, tile: Tile) -> dict[int, Box] | None:
        """The spans of the unit's groups with it on this tile, unless one is then too wide."""
        spans = {}
        for group, extent in self._groups_of[unit].items():
            low, high = self._spans.get(group) or (tile, tile)
            low = min(low[0], tile[0]), min(low[1], tile[1])
            high = max(high[0], tile[0]), max(high[1], tile[1])
            if any(high[axis] - low[axis] >= extent[axis] for axis in AXES):
                return None
            spans[group] = low, high
        return spans

    def _put(self, unit: int, tile: Tile) -> bool:
        spans = {group: self._spans.get(group) for group in self._groups_of[unit]}
        self._before.append((self.carriage.mark, spans))
        self._spans.update(self._widened(unit, tile) or {})
        self.tiles[unit] = tile
        self._room.load(unit, tile)
        if not (is_connected := self._connect(unit)):
            self._lift(unit)
        return is_connected

    def _lift(self, unit: int) -> None:
        """The one that was put last."""
        mark, spans = self._before.pop()
        self.carriage.release(mark)
        self._spans.update(spans)
        self._room.load(unit, self.tiles.pop(unit), -1)

    def _connect(self, unit: int) -> bool:
        unit_of = self._hosting.unit_of
        for member in self._hosting.units[unit]:
            for index in self._problem.streams_of[member]:
                stream = self._problem.streams[index]
                start = self.tiles.get(unit_of[stream.writer])
                for reader in stream.readers if member == stream.writer else (member,):
                    end = self.tiles.get(unit_of[reader])
                    if start and end and not self.carriage.connect(index, start, end):
                        return False
        return True
