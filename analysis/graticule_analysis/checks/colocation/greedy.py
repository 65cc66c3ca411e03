"""Finds a placement quickly where there is room to spare. Failing to proves nothing."""

import heapq
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from graticule_analysis.checks.colocation.hosting import Hosting
from graticule_analysis.checks.colocation.room import Room, budget_for
from graticule_analysis.hardware.floor import AXES, Box, Extent, Tile


def packings(hosting: Hosting, given: Mapping[int, Tile]) -> Iterator[tuple[Tile, ...]]:
    """They take no account of channels. `given` has tiles already chosen for some units."""
    for spreads in (False, True):
        packer = _Packer(hosting, spreads)
        if packer.pack(given):
            yield tuple(packer.tiles[unit] for unit in hosting.unit_of)


class _Packer:
    """Places units, the sets of processes that share a tile, either packed tight or spread out."""

    def __init__(self, hosting: Hosting, spreads: bool) -> None:
        self.tiles: dict[int, Tile] = {}
        self._problem = problem = hosting.problem
        self._alignment, self._domains = hosting.alignment, hosting.domains
        self._spreads = spreads
        self._needs = list(zip(hosting.sizes, map(len, hosting.units), strict=True))
        self._room = Room(hosting)
        self._budget = budget_for(problem)
        self._chip: Box = (0, 0), (problem.grid[0] - 1, problem.grid[1] - 1)
        self._cursors: dict[Extent, int] = {}
        self._groups = list(self._merged_groups())
        self._groups_of: list[list[int]] = [[] for _ in hosting.units]
        for index, (units, _) in enumerate(self._groups):
            for unit in units:
                self._groups_of[unit].append(index)
        self._windows: dict[int, Box] = {}  # where each started group's other members may go

    def _merged_groups(self) -> Iterator[tuple[list[int], Extent]]:
        """Groups that overlap on a line are one group."""
        columns, rows = self._problem.grid
        stated = [(group.members, group.extent) for _, group in self._problem.groups()]
        members = sorted({member for each, _ in stated for member in each})
        for axis, extent in zip(AXES, ((1, rows), (columns, 1)), strict=True):
            if self._problem.grid[axis] > 1:
                stated += ((line, extent) for line in self._alignment.lines[axis].sets(members))
        found = (
            (tuple(self._largest_first(self._alignment.units_among(sorted(each)))), extent)
            for each, extent in stated
        )
        return ((list(units), extent) for units, extent in dict.fromkeys(found) if len(units) > 1)

    def _largest_first(self, units: Sequence[int]) -> list[int]:
        """But those with the fewest kinds of node to choose from go before them."""

        def urgency(unit: int) -> tuple[int, tuple[int, int], list[int]]:
            return -len(self._domains[unit]), self._needs[unit], sorted(self._domains[unit])

        return sorted(units, key=urgency, reverse=True)

    def pack(self, given: Mapping[int, Tile]) -> bool:
        return (
            all(self._put_within(unit, (tile, tile)) for unit, tile in given.items())
            and all(map(self._put_group, self._group_order()))
            and self._put_the_rest()
        )

    def _group_order(self) -> Iterator[int]:
        """The fullest groups go first, but any that is already started goes before them."""

        def slack(index: int) -> tuple[float, int]:
            units, (columns, rows) = self._groups[index]
            slots = sum(self._needs[unit][1] for unit in units)
            return -slots / (columns * rows), -slots

        waiting = deque(sorted(range(len(self._groups)), key=slack))
        started = deque(index for index in waiting if index in self._windows)
        done: set[int] = set()
        while waiting:
            index = (started or waiting).popleft()
            if index not in done:
                done.add(index)
                units = [unit for unit in self._groups[index][0] if unit not in self.tiles]
                yield index
                started += (other for unit in units for other in self._groups_of[unit])

    def _put_group(self, index: int) -> bool:
        units, extent = self._groups[index]
        unplaced = [unit for unit in units if unit not in self.tiles]
        touched = {other for unit in unplaced for other in self._groups_of[unit]}
        before = {other: self._windows[other] for other in touched if other in self._windows}
        for window in self._windows_within(self._windows.get(index, self._chip), extent):
            if all(self._put_within(unit, window) for unit in unplaced):
                return True
            for unit in unplaced:
                if unit not in self.tiles:
                    break
                self._room.load(unit, self.tiles.pop(unit), -1)
            for other in touched:
                self._windows.pop(other, None)
            self._windows.update(before)
            self._budget -= len(touched)
            if self._budget < 0:
                break
        return False

    def _windows_within(self, box: Box, extent: Extent) -> Iterator[Box]:
        """On the whole chip, carries on from where the last window of this extent was."""
        (left, top), (right, bottom) = box
        across, down = right - left + 2 - extent[0], bottom - top + 2 - extent[1]
        start = self._cursors.get(extent, 0) if box == self._chip else 0
        for number in chain(range(start, across * down), range(start)):
            if box == self._chip:
                self._cursors[extent] = number
            column, row = left + number % across, top + number // across
            yield (column, row), (column + extent[0] - 1, row + extent[1] - 1)

    def _put_within(self, unit: int, box: Box) -> bool:
        for group in self._groups_of[unit]:
            box = _overlap(box, self._windows.get(group, box))
        candidates = (tile for tile in self._scan(box) if self._room.fits(unit, tile))
        best = None
        for tile in candidates:
            if best is None or self._room.bytes[tile] < self._room.bytes[best]:
                best = tile
            if not (self._spreads and self._room.bytes[best]):
                break
        if best is not None:
            self._put(unit, best)
        return best is not None

    def _scan(self, box: Box) -> Iterator[Tile]:
        (left, top), (right, bottom) = box
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                self._budget -= 1
                if self._budget < 0:
                    return
                yield column, row

    def _put(self, unit: int, tile: Tile) -> None:
        self.tiles[unit] = column, row = tile
        self._room.load(unit, tile)
        for group in self._groups_of[unit]:
            columns, rows = self._groups[group][1]
            reach = (column - columns + 1, row - rows + 1), (column + columns - 1, row + rows - 1)
            self._windows[group] = _overlap(self._windows.get(group, self._chip), reach)

    def _put_the_rest(self) -> bool:
        units = self._largest_first([u for u in range(len(self._needs)) if u not in self.tiles])
        floor = self._problem.floor
        kinds = range(len(floor.kinds))
        tiles = [list(islice(floor.tiles_of(kind), len(self._needs))) for kind in kinds]
        return self._spread(units, tiles) if self._spreads else self._fill(units, tiles)

    def _open_kinds(self, unit: int) -> list[int]:
        return [kind for kind in sorted(self._domains[unit]) if self._room.admits(unit, kind)]

    def _fill(self, units: Sequence[int], tiles: Sequence[list[Tile]]) -> bool:
        """First fit. A tile that one unit has passed over is no use to another of its size."""
        positions, previous = [0] * len(tiles), None
        for unit in units:
            if self._needs[unit] != previous:
                positions, previous = [0] * len(tiles), self._needs[unit]
            for kind in self._open_kinds(unit):
                at, free = positions[kind], tiles[kind]
                while at < len(free) and not self._room.fits(unit, free[at]):
                    at += 1
                positions[kind] = at
                if at < len(free):
                    self._put(unit, free[at])
                    if self._room.slots[free[at]] == self._problem.floor.kinds[kind].slots:
                        del free[at]
                    break
            else:
                return False
        return True

    def _spread(self, units: Sequence[int], tiles: Sequence[Sequence[Tile]]) -> bool:
        """Puts each unit on the tile with the most memory left that can take it."""
        room, kinds = self._room, self._problem.floor.kinds
        heaps = [sorted((room.bytes[t], room.slots[t], t) for t in each) for each in tiles]

        def put_on(unit: int, kind: int) -> bool:
            heap, passed = heaps[kind], []
            while heap and not room.fits(unit, heap[0][2]):
                passed.append(heapq.heappop(heap))
            if heap:
                tile = heapq.heappop(heap)[2]
                self._put(unit, tile)
                passed.append((room.bytes[tile], room.slots[tile], tile))
            for entry in passed:
                if entry[1] < kinds[kind].slots:
                    heapq.heappush(heap, entry)
            return unit in self.tiles

        for unit in units:
            chosen = [kind for kind in self._open_kinds(unit) if heaps[kind]]
            chosen.sort(key=lambda kind: heaps[kind][0][0] - kinds[kind].memory)
            if not any(put_on(unit, kind) for kind in chosen):
                return False
        return True


def _overlap(first: Box, second: Box) -> Box:
    (low, high), (other_low, other_high) = first, second
    return (
        (max(low[0], other_low[0]), max(low[1], other_low[1])),
        (min(high[0], other_high[0]), min(high[1], other_high[1])),
    )
