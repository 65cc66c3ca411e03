"""The tiles and links that a map shows, and where they lie."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, sqrt

import numpy as np
from scipy.spatial import KDTree

from graticule_analysis.hardware.floor import Tile
from graticule_backends.map.history import Floats, History
from graticule_language.chips import Chip
from graticule_language.chips.fabric import Island, LinkClass, LinkKind, NodeClass
from graticule_language.chips.layout import renumbered

MOST_TILES = 16_384  # unless the system uses more
_AROUND = 1_024  # the tiles shown around a system on a larger chip
_MOST_LINKS = 100_000


@dataclass(frozen=True)
class Ground:
    addresses: Sequence[Tile]
    metres: Floats  # a position for each
    classes: Sequence[NodeClass]  # likewise
    links: Sequence[tuple[int, int, LinkClass]] = ()
    islands: Sequence[Island] = ()  # the largest, if the chip has any
    island_names: Sequence[str] = ()  # of those, if they have their own
    dead: Collection[int] = ()
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def index(self) -> Mapping[Tile, int]:
        return {address: number for number, address in enumerate(self.addresses)}

    @cached_property
    def pitch(self) -> float:
        """The usual distance from a tile to the nearest other."""
        gaps = KDTree(self.metres).query(self.metres, [2])[0]
        gaps = gaps[np.isfinite(gaps) & (gaps > 0)]
        return float(f"{np.median(gaps):.9g}") if len(gaps) else 1e-3

    @cached_property
    def points(self) -> Floats:
        return self.metres / self.pitch


def ground_of(history: History, order: Sequence[int]) -> tuple[Ground, list[int]]:
    """And the tile of each strand. `order` is that in which to lay out an unplaced system."""
    chip = history.chip
    if chip is None:
        return _made_up(order, history.homes), list(range(len(order)))
    hosts = [each.tile for each in history.strands if each.tile]
    used = {*hosts, *(each.end for each in history.ways)} or {(0, 0)}
    ground = _grid(chip, used) if chip.is_plain_grid else _fabric(chip, used)
    return ground, [ground.index[each] for each in hosts]


def _made_up(order: Sequence[int], homes: Sequence[str]) -> Ground:
    """To and fro in a square for each chip."""
    chips: dict[str, list[int]] = {}
    for strand in order or [0]:
        chips.setdefault(homes[strand] if homes else "", []).append(strand)
    found, left = {}, 0
    for strands in chips.values():
        side = ceil(sqrt(len(strands)))
        for position, strand in enumerate(strands):
            row, step = divmod(position, side)
            found[strand] = left + (side - 1 - step if row % 2 else step), row
        left += side + 1
    addresses = [found[strand] for strand in sorted(found)]
    islands = [Island(tuple(each)) for each in chips.values()] if homes else []
    classes = [NodeClass(name) for name in homes] or [NodeClass()] * len(addresses)
    metres, names = np.array(addresses) * 1e-3, list(chips) if homes else []
    return Ground(addresses, metres, classes, islands=islands, island_names=names)


def _grid(chip: Chip, used: set[Tile]) -> Ground:
    """It is not built, since it may be vast."""
    assert chip.grid
    extent = np.array((chip.grid.columns, chip.grid.rows))
    low, high, total = np.zeros(2, int), extent, int(extent.prod())
    if total > MOST_TILES:
        corners = np.array(list(used))
        low, high = corners.min(axis=0), corners.max(axis=0) + 1
        while (high - low).prod() < _AROUND:
            low, high = np.maximum(low - 1, 0), np.minimum(high + 1, extent)
    addresses = sorted(used, key=lambda each: each[::-1])
    if (high - low).prod() <= MOST_TILES:
        addresses = [(x, y) for y in range(low[1], high[1]) for x in range(low[0], high[0])]
    index, link = {each: number for number, each in enumerate(addresses)}, chip.blueprint.link
    links = [
        (number, index[other], link)
        for (x, y), number in index.items()
        for other in ((x + 1, y), (x, y + 1))
        if other in index
    ]
    metres, classes = np.array(addresses) * chip.blueprint.pitch, [chip.blueprint.node]
    remarks = _cropped(len(addresses), total)
    return Ground(addresses, metres, classes * len(addresses), links, remarks=remarks)


def _fabric(chip: Chip, used: set[Tile]) -> Ground:
    fabric = chip.fabric
    nodes = (*fabric.nodes, *fabric.dead)
    metres, kept = np.array([each.position for each in nodes]), list(range(len(nodes)))
    if len(nodes) > MOST_TILES:
        distances = KDTree(metres[[fabric.index[each] for each in used]]).query(metres)[0]
        kept = sorted(np.argsort(distances, kind="stable")[: len(used) + _AROUND].tolist())
    new = {old: number for number, old in enumerate(kept)}
    links = [(new[a], new[b], own) for a, b, own, _ in fabric.links if a in new and b in new]
    remarks = _cropped(len(kept), len(nodes))
    if len(links) > _MOST_LINKS:
        remarks.append(f"Of {len(links):,} links, {_MOST_LINKS:,} are drawn, those of buses last.")
        links = sorted(links, key=lambda each: each[2].kind is LinkKind.BUS)[:_MOST_LINKS]
    return Ground(
        [nodes[each].address for each in kept],
        metres[kept],
        [nodes[each].node_class for each in kept],
        links,
        renumbered(fabric.hierarchy.parts, new),
        dead={new[each] for each in kept if each >= len(fabric.nodes)},
        remarks=remarks,
    )


def _cropped(shown: int, total: int) -> list[str]:
    remark = (
        f"Of the chip's {total:,} tiles, the {shown:,} at and around the system are drawn. "
        "The summary counts them all."
    )
    return [remark] if shown < total else []
