"""A chip as placement sees it. A plain grid is never built node by node: it may be vast."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import inf
from typing import NamedTuple

from graticule_language.chips import Chip
from graticule_language.chips.fabric import LinkClass, LinkKind, NodeClass
from graticule_language.query import Database, query

Tile = tuple[int, int]  # column, row
Extent = tuple[int, int]  # columns, rows
Box = tuple[Tile, Tile]  # its least and greatest corners
Amount = Fraction | float  # exact, or `inf` where there is no limit
AXES = (0, 1)
ONE_TILE = (1, 1)

_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Kind(NamedTuple):
    """Nodes that can host the same kernels."""

    node_class: NodeClass
    is_boundary: bool
    nodes: int

    @property
    def slots(self) -> int:
        return self.node_class.slots

    @property
    def memory(self) -> float:
        return limit(self.node_class.memory)


class Arc(NamedTuple):
    """One way over a link."""

    start: Tile
    end: Tile
    link_class: LinkClass
    pool: Hashable  # arcs with the same one share their lanes and bandwidth: those of a bus

    @property
    def lanes(self) -> float:
        return limit(self.link_class.lanes)

    @property
    def bandwidth(self) -> Amount:
        return bandwidth_of(self.link_class)


def limit(stated: int | None) -> float:
    return inf if stated is None else stated


def bandwidth_of(link_class: LinkClass) -> Amount:
    return inf if link_class.bandwidth is None else _as_written(link_class.bandwidth)


@lru_cache
def _as_written(figure: float) -> Fraction:
    return Fraction(f"{figure:.15g}")


@query
def floor_of(db: Database, chip: Chip) -> Floor:
    """A query, so that what a floor has worked out is kept."""
    return Floor(chip)


@dataclass(frozen=True)
class Floor:
    chip: Chip  # one without tiles has a single node, and no `extent`

    def __hash__(self) -> int:
        return hash(self.chip.declaration)

    @cached_property
    def extent(self) -> Extent:
        assert self.chip.grid
        return self.chip.grid.columns, self.chip.grid.rows

    @cached_property
    def is_plain(self) -> bool:
        return self.chip.is_plain_grid

    @cached_property
    def is_uniform(self) -> bool:
        """Whether every address has a node, and all are alike."""
        return [kind.nodes for kind in self.kinds] == [self.extent[0] * self.extent[1]]

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        if self.is_plain:
            return (Kind(self.chip.blueprint.node, True, self.extent[0] * self.extent[1]),)
        classes = {each.name: each for each in self.chip.fabric.node_classes}
        counts = Counter(self._traits).items()
        return tuple(Kind(classes[name], is_boundary, n) for (name, is_boundary), n in counts)

    @cached_property
    def hosts(self) -> Mapping[int, Kind]:
        """The kinds that have a slot, by their numbers."""
        return {number: kind for number, kind in enumerate(self.kinds) if kind.slots}

    @cached_property
    def is_choosy(self) -> bool:
        """Whether some kernel could not run on some host, however much room that had."""
        return any(
            not is_boundary or node_class.operations is not None or node_class.formats is not None
            for node_class, is_boundary, _ in self.hosts.values()
        )

    @cached_property
    def nodes(self) -> int:
        """The living ones."""
        return sum(kind.nodes for kind in self.kinds)

    @cached_property
    def memory(self) -> float:
        """Of all the hosts."""
        return sum(kind.nodes * kind.memory for kind in self.hosts.values())

    @cached_property
    def slots(self) -> int:
        """In all."""
        return sum(kind.nodes * kind.slots for kind in self.kinds)

    @cached_property
    def link_classes(self) -> tuple[LinkClass, ...]:
        return (self.chip.blueprint.link,) if self.is_plain else self.chip.fabric.link_classes

    def kind_at(self, tile: Tile) -> int | None:
        """None where there is no living node."""
        if self.is_plain:
            return 0 if 0 <= tile[0] < self.extent[0] and 0 <= tile[1] < self.extent[1] else None
        return self._kind_by_tile.get(tile)

    def tiles(self) -> Iterator[Tile]:
        if not self.is_plain:
            return iter(self._kind_by_tile)
        columns, rows = self.extent
        return ((column, row) for row in range(rows) for column in range(columns))

    def tiles_of(self, kind: int) -> Iterator[Tile]:
        return self.tiles() if self.is_plain else iter(self._tiles_by_kind[kind])

    def exits(self, tile: Tile) -> Sequence[Arc]:
        if not self.is_plain:
            return self._arcs[0].get(tile, ())
        ends = ((tile[0] + across, tile[1] + down) for across, down in _STEPS)
        link_class = self.link_classes[0]
        return [Arc(tile, end, link_class, (tile, end)) for end in ends if self.kind_at(end) == 0]

    def entries(self, tile: Tile) -> Sequence[Arc]:
        if not self.is_plain:
            return self._arcs[1].get(tile, ())
        return [Arc(end, tile, each, (end, tile)) for _, end, each, _ in self.exits(tile)]

    def steps_toward(self, tile: Tile, goal: Tile) -> Iterator[Arc]:
        """The exits that lead closer, on a plain grid."""
        (column, row), link_class = tile, self.link_classes[0]
        across, down = (goal[0] > column) - (goal[0] < column), (goal[1] > row) - (goal[1] < row)
        for end in ((column + across, row), (column, row + down)):
            if end != tile:
                yield Arc(tile, end, link_class, (tile, end))

    def reached(self, start: Tile, backwards: bool = False) -> Iterator[Tile]:
        """The nodes that it can send to, or that can send to it: itself, then the nearest."""
        seen, found = {start}, [start]
        for tile in found:
            yield tile
            for arc in self.entries(tile) if backwards else self.exits(tile):
                if (other := arc.start if backwards else arc.end) not in seen:
                    seen.add(other)
                    found.append(other)

    @cached_property
    def is_connected(self) -> bool:
        """Whether every node can send to every other."""
        if self.is_plain or not (nodes := self.chip.fabric.nodes):
            return True
        if len(self.chip.fabric.hops_from(0)) < len(nodes):
            return False
        is_two_way = not any(each.one_way for each in self.link_classes)
        return is_two_way or len(list(self.reached(nodes[0].address, True))) == len(nodes)

    @cached_property
    def shares_memory(self) -> bool:
        return any(each.kind is LinkKind.SHARED_MEMORY for each in self.link_classes)

    def is_near(self, writer: Tile, reader: Tile) -> bool:
        """Whether a channel between them takes none of either node's `fan_in` and `fan_out`."""
        return writer == reader or (
            self.shares_memory
            and any(
                arc.end == reader and arc.link_class.kind is LinkKind.SHARED_MEMORY
                for arc in self.exits(writer)
            )
        )

    @cached_property
    def _traits(self) -> list[tuple[str, bool]]:
        boundary = self.chip.fabric.boundary
        return [
            (node.node_class.name, boundary is None or index in boundary)
            for index, node in enumerate(self.chip.fabric.nodes)
        ]

    @cached_property
    def _kind_by_tile(self) -> Mapping[Tile, int]:
        numbers = {traits: number for number, traits in enumerate(dict.fromkeys(self._traits))}
        nodes = zip(self.chip.fabric.nodes, self._traits, strict=True)
        return {node.address: numbers[traits] for node, traits in nodes}

    @cached_property
    def _tiles_by_kind(self) -> Sequence[Sequence[Tile]]:
        found: list[list[Tile]] = [[] for _ in self.kinds]
        for tile, kind in self._kind_by_tile.items():
            found[kind].append(tile)
        return found

    @cached_property
    def _arcs(self) -> tuple[Mapping[Tile, list[Arc]], Mapping[Tile, list[Arc]]]:
        """By their starts, and by their ends."""
        fabric = self.chip.fabric
        exits, entries = defaultdict(list), defaultdict(list)
        for start, ways in enumerate(fabric.exits):
            for end, link in ways:
                link_class = fabric.links[link].link_class
                pool = link_class.name if link_class.kind is LinkKind.BUS else (link, start)
                arc = Arc(fabric.nodes[start].address, fabric.nodes[end].address, link_class, pool)
                exits[arc.start].append(arc)
                entries[arc.end].append(arc)
        return exits, entries
