"""Finds a placement quickly where there is room to spare. Failing to proves nothing."""

import heapq
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from graticule_analysis.checks.colocation.problem import AXES, Alignment, Extent, Problem, Tile

_BUDGET_A_PROCESS = 200  # tiles looked at
_LEAST_BUDGET = 20_000

Box = tuple[Tile, Tile]  # its least and greatest corners


def greedy_placement(problem: Problem, given: Mapping[int, Tile]) -> tuple[Tile, ...] | None:
    """`given` has tiles already chosen for some processes. Pins must be on the grid."""
    alignment = Alignment(problem)
    for spreads in (False, True):
        packer = _Packer(problem, alignment, spreads)
        if packer.pack([*given.items(), *(pin for _, pin in problem.pins())]):
            return tuple(packer.tiles[unit] for unit in alignment.unit_of)
    return None


class _Packer:
    """Places units, the sets of processes that share a tile, either packed tight or spread out."""

    def __init__(self, problem: Problem, alignment: Alignment, spreads: bool) -> None:
        self.tiles: dict[int, Tile] = {}
        self._problem = problem
        self._alignment = alignment
        self._spreads = spreads
        self._needs = [
            (sum(problem.sizes[process] for process in unit), len(unit)) for unit in alignment.units
        ]
        self._bytes: Counter[Tile] = Counter()
        self._slots: Counter[Tile] = Counter()
        self._budget = _LEAST_BUDGET + _BUDGET_A_PROCESS * len(problem.sizes)
        self._chip: Box = (0, 0), (problem.grid[0] - 1, problem.grid[1] - 1)
        self._cursors: dict[Extent, int] = {}
        self._groups = list(self._merged_groups())
        self._groups_of: list[list[int]] = [[] for _ in alignment.units]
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
        return sorted(units, key=self._needs.__getitem__, reverse=True)

    def pack(self, fixed: Sequence[tuple[int, Tile]]) -> bool:
        for process, tile in fixed:
            unit = self._alignment.unit_of[process]
            if self.tiles.get(unit) != tile and not (
                unit not in self.tiles and self._put_within(unit, (tile, tile))
            ):
                return False
        return all(map(self._put_group, self._group_order())) and self._put_the_rest()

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
                self._load(unit, self.tiles.pop(unit), -1)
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
        candidates = (tile for tile in self._scan(box) if self._fits(unit, tile))
        best = None
        for tile in candidates:
            if best is None or self._bytes[tile] < self._bytes[best]:
                best = tile
            if not (self._spreads and self._bytes[best]):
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

    def _fits(self, unit: int, tile: Tile) -> bool:
        size, slots = self._needs[unit]
        return (
            self._slots.get(tile, 0) + slots <= self._problem.slots
            and self._bytes.get(tile, 0) + size <= self._problem.memory
        )

    def _load(self, unit: int, tile: Tile, sign: int) -> None:
        self._bytes[tile] += sign * self._needs[unit][0]
        self._slots[tile] += sign * self._needs[unit][1]

    def _put(self, unit: int, tile: Tile) -> None:
        self.tiles[unit] = column, row = tile
        self._load(unit, tile, 1)
        for group in self._groups_of[unit]:
            columns, rows = self._groups[group][1]
            reach = (column - columns + 1, row - rows + 1), (column + columns - 1, row + rows - 1)
            self._windows[group] = _overlap(self._windows.get(group, self._chip), reach)

    def _put_the_rest(self) -> bool:
        units = self._largest_first([u for u in range(len(self._needs)) if u not in self.tiles])
        columns, rows = self._problem.grid
        every_tile = ((column, row) for row in range(rows) for column in range(columns))
        tiles = list(islice(every_tile, len(self._needs)))
        return self._spread(units, tiles) if self._spreads else self._fill(units, tiles)

    def _fill(self, units: Sequence[int], tiles: list[Tile]) -> bool:
        """First fit. A tile that one unit has passed over is no use to another of its size."""
        position, previous = 0, None
        for unit in units:
            if self._needs[unit] != previous:
                position, previous = 0, self._needs[unit]
            while position < len(tiles) and not self._fits(unit, tiles[position]):
                position += 1
            if position == len(tiles):
                return False
            self._put(unit, tiles[position])
            if self._slots[tiles[position]] == self._problem.slots:
                del tiles[position]
        return True

    def _spread(self, units: Sequence[int], tiles: Sequence[Tile]) -> bool:
        """Puts each unit on the tile with the most memory left that can take it."""
        heap = [(self._bytes[tile], self._slots[tile], tile) for tile in tiles]
        heapq.heapify(heap)
        for unit in units:
            passed = []
            while heap and not self._fits(unit, heap[0][2]):
                passed.append(heapq.heappop(heap))
            if not heap:
                return False
            tile = heapq.heappop(heap)[2]
            self._put(unit, tile)
            for entry in (*passed, (self._bytes[tile], self._slots[tile], tile)):
                if entry[1] < self._problem.slots:
                    heapq.heappush(heap, entry)
        return True


def _overlap(first: Box, second: Box) -> Box:
    (low, high), (other_low, other_high) = first, second
    return (
        (max(low[0], other_low[0]), max(low[1], other_low[1])),
        (min(high[0], other_high[0]), min(high[1], other_high[1])),
    )
