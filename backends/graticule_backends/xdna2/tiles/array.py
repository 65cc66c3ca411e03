"""What a chip of the `aie` family offers: each tile's limits, its neighbours and its switches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from math import inf
from typing import NamedTuple

from graticule_analysis.hardware.floor import Arc, Floor, Tile, floor_of, limit
from graticule_language.chips import Chip
from graticule_language.chips.fabric import LinkKind, NodeClass
from graticule_language.query import Database, query


class Role(IntEnum):
    """The first two are also the rows that have them."""

    SHIM = 0
    MEMORY = 1
    CORE = 2


@cache
def role_of(tile: Tile) -> Role:
    return Role(min(tile[1], Role.CORE))


def tile_name(tile: Tile) -> str:
    return f"the {role_of(tile).name.lower()} tile {tile[0], tile[1]}"


class Load(NamedTuple):
    """An amount of each resource. The last two limit each FIFO, and so do not add up."""

    dma_in: float = 0
    dma_out: float = 0
    memory: float = 0
    descriptors: float = 0
    locks: float = 0
    words: float = 0  # of one transfer
    lock_value: float = 0  # the objects that one lock counts


RESOURCES = range(len(Load()))
SUMMED = RESOURCES[:-2]
DMA_IN, DMA_OUT, MEMORY = RESOURCES[:3]
_NOTHING = Load()


def total(loads: Sequence[Load]) -> Load:
    *summed, words, lock_values = zip(_NOTHING, *loads, strict=True)
    return Load._make((*map(sum, summed), max(words), max(lock_values)))


class Switches(Floor):
    """The links that carry streams."""

    def entries(self, tile: Tile) -> Sequence[Arc]:
        return [each for each in super().entries(tile) if not _is_shared(each)]

    def is_near(self, writer: Tile, reader: Tile) -> bool:
        return writer == reader


def _is_shared(arc: Arc) -> bool:
    return arc.link_class.kind is LinkKind.SHARED_MEMORY


@query
def array_of(db: Database, chip: Chip) -> Array:
    return Array(floor_of(db, chip))


@dataclass(frozen=True)
class Array:
    floor: Floor

    @cached_property
    def switches(self) -> Switches:
        return Switches(self.floor.chip)

    @cached_property
    def classes(self) -> Mapping[Tile, NodeClass]:
        """Column by column."""
        return {node.address: node.node_class for node in sorted(self.floor.chip.fabric.nodes)}

    @cached_property
    def limits(self) -> Mapping[Tile, Load]:
        return {tile: _limits(node_class) for tile, node_class in self.classes.items()}

    @cached_property
    def slots(self) -> Mapping[Tile, int]:
        """A shim runs nothing, and a core one kernel."""
        most = {Role.SHIM: 0, Role.MEMORY: inf, Role.CORE: 1}
        return {at: int(min(each.slots, most[role_of(at)])) for at, each in self.classes.items()}

    @cached_property
    def tiles(self) -> Mapping[Role, Sequence[Tile]]:
        return {role: [each for each in self.classes if role_of(each) is role] for role in Role}

    @cached_property
    def greatest(self) -> Mapping[Role, Load]:
        """The most that any tile of a role has of each resource."""
        return {
            role: Load._make(map(max, zip(Load(), *map(self.limits.__getitem__, own), strict=True)))
            for role, own in self.tiles.items()
        }

    @cached_property
    def reaches(self) -> Mapping[tuple[Tile, Tile], Arc]:
        """From a core to another whose memory it can use."""
        arcs = (arc for tile in self.tiles[Role.CORE] for arc in self.floor.exits(tile))
        shared = (arc for arc in arcs if _is_shared(arc) and role_of(arc.end) is Role.CORE)
        return {(arc.start, arc.end): arc for arc in shared}

    @cached_property
    def neighbours(self) -> Mapping[Tile, Sequence[Tile]]:
        """The cores with which each tile can share a buffer, in the memory of either."""
        found: dict[Tile, dict[Tile, None]] = {tile: {} for tile in self.classes}
        for one, other in self.reaches:
            found[one][other] = found[other][one] = None
        return {tile: list(others) for tile, others in found.items()}

    def home(self, writer: Tile, reader: Tile) -> int | None:
        """Which of the two would hold a buffer that they share: 0 for the writer, if it can."""
        if (reader, writer) in self.reaches or reader == writer:
            return 0
        return 1 if (writer, reader) in self.reaches else None

    def dimensions(self, role: Role) -> int:
        """Of the walks that every DMA of such tiles can take."""
        stated = (dict(self.classes[tile].resources) for tile in self.tiles[role])
        return min((each.get("dimensions", 0) for each in stated), default=0)


def _limits(node_class: NodeClass) -> Load:
    stated = dict(node_class.resources)
    settings = node_class.fan_in, node_class.fan_out, node_class.memory
    return Load._make(map(limit, (*settings, *map(stated.get, Load._fields[len(settings) :]))))
