"""Facts about a chip that the arguments rest on. Each is worked out once, whatever the system."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from graticule_analysis.hardware.floor import (
    Amount,
    Arc,
    Box,
    Extent,
    Floor,
    Tile,
    bandwidth_of,
)
from graticule_analysis.systems.partition import Partition
from graticule_language.chips.fabric import LinkKind
from graticule_language.components import strongly_connected
from graticule_language.query import Database, query

_MOST_SCANNED = 500_000  # nodes times the height of a window


class Gate(NamedTuple):
    """The links into a node, or those out of it."""

    lanes: float
    bandwidth: Amount
    near_slots: int  # of the nodes with which they share memory


@dataclass(frozen=True, eq=False)
class Parts:
    """Sets of nodes that can carry a channel among themselves, but not to one another."""

    number_of: Mapping[Tile, int] | None  # None if the nodes are alike, and each is on its own
    contents: tuple[Counter[int], ...]  # the kinds of each part's nodes

    def number(self, tile: Tile) -> int:
        return 0 if self.number_of is None else self.number_of[tile]

    def are_apart(self, first: Tile, second: Tile) -> bool:
        is_same = self.number_of is not None and self.number(first) == self.number(second)
        return first != second and not is_same


def pools(arcs: Iterable[Arc]) -> list[Arc]:
    """One arc for each supply of lanes and bandwidth."""
    return list({arc.pool: arc for arc in arcs}.values())


def gate_at(floor: Floor, tile: Tile, is_inward: bool) -> Gate:
    arcs = floor.entries(tile) if is_inward else floor.exits(tile)
    shared = (arc for arc in arcs if arc.link_class.kind is LinkKind.SHARED_MEMORY)
    near = (
        floor.kind_at(other) for other in {arc.start if is_inward else arc.end for arc in shared}
    )
    return Gate(
        sum(arc.lanes for arc in pools(arcs)),
        sum(arc.bandwidth for arc in pools(arcs)),
        sum(floor.kinds[kind].slots for kind in near if kind is not None),
    )


@query
def widest_gate(db: Database, floor: Floor, kind: int, is_inward: bool) -> Gate:
    """No node of the kind has more of anything."""
    inner = min(1, floor.extent[0] - 1), min(1, floor.extent[1] - 1)
    tiles: Iterable[Tile] = [inner] if floor.is_plain else floor.tiles_of(kind)
    if not floor.shares_memory:  # nodes with like links then have like gates
        arcs = floor.entries if is_inward else floor.exits
        tiles = {tuple(arc.link_class.name for arc in arcs(tile)): tile for tile in tiles}.values()
    gates = {gate_at(floor, tile, is_inward) for tile in tiles}
    return Gate(*map(max, zip(*gates, strict=True)))


@query
def line_contents(db: Database, floor: Floor, axis: int) -> Mapping[int, Counter[int]]:
    """The kinds of the nodes in each column, or each row."""
    lines: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for kind in range(len(floor.kinds)):
        for tile in floor.tiles_of(kind):
            lines[tile[axis]][kind] += 1
    return dict(lines)


@query
def fullest(db: Database, floor: Floor, window: Extent, kinds: frozenset[int]) -> int:
    """No window of this extent has more nodes of these kinds."""
    width, height = window
    total = sum(floor.kinds[kind].nodes for kind in kinds)
    if floor.is_uniform or window == floor.extent:
        return min(total, width * height)
    tiles = sorted(tile for kind in kinds for tile in floor.tiles_of(kind))
    last_top = floor.extent[1] - height
    if total * min(height, last_top + 1) > _MOST_SCANNED:
        return min(total, width * height)
    bands = defaultdict(list)  # the columns of the nodes in each band of rows, in order
    for column, row in tiles:
        for top in range(max(0, row - height + 1), min(row, last_top) + 1):
            bands[top].append(column)
    most = 0
    for columns in bands.values():
        while any(b - a < width for a, b in zip(columns, columns[most:], strict=False)):
            most += 1
    return most


@query
def parts_of(db: Database, floor: Floor, rate: Fraction, is_both_ways: bool) -> Parts | None:
    """By the links of at least this bandwidth. None if they leave the chip in one part."""
    is_wide = [bandwidth_of(each) >= rate for each in floor.link_classes]
    if all(is_wide) and floor.is_connected:
        return None
    if floor.is_plain:
        return Parts(None, (Counter({0: 1}),))
    tiles, index = list(floor.tiles()), floor.chip.fabric.index
    graph = {
        number: [index[arc.end] for arc in floor.exits(tile) if arc.bandwidth >= rate]
        for number, tile in enumerate(tiles)
    }
    found = [sorted(each) for each in joined_sets(graph, is_both_ways)]
    if len(found) < 2:
        return None
    number_of = {tiles[node]: number for number, part in enumerate(found) for node in part}
    kinds = [floor.kind_at(tile) or 0 for tile in tiles]
    return Parts(number_of, tuple(Counter(kinds[node] for node in part) for part in found))


def joined_sets(graph: Mapping[int, list[int]], is_both_ways: bool) -> Iterable[Iterable[int]]:
    if is_both_ways:
        return strongly_connected(graph)
    partition = Partition()
    for vertex, others in graph.items():
        partition.join((vertex, *others))
    return partition.sets(graph)


@query
def boxes_of(db: Database, floor: Floor, kind: int) -> tuple[Box, ...]:
    """Rectangles that hold the nodes of the kind, and no other address."""
    if floor.is_uniform:
        return (((0, 0), (floor.extent[0] - 1, floor.extent[1] - 1)),)
    rows_of = defaultdict(list)
    by_row = sorted((row, column) for column, row in floor.tiles_of(kind))
    for row, tiles in groupby(by_row, key=lambda each: each[0]):
        for run in _runs(column for _, column in tiles):
            rows_of[run].append(row)
    return tuple(
        ((left, top), (right, bottom))
        for (left, right), rows in rows_of.items()
        for top, bottom in _runs(rows)
    )


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each stretch of consecutive numbers."""
    stretches = groupby(enumerate(numbers), key=lambda each: each[1] - each[0])
    return [(run[0][1], run[-1][1]) for run in (list(each) for _, each in stretches)]
