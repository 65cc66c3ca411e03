"""A chip as a graph of nodes and links."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from graticule_language.chips import Chip, Grid
from graticule_language.query import Database

if TYPE_CHECKING:
    import networkx

_ONE_NODE = Grid(1, 1)


@dataclass(frozen=True, slots=True)
class ChipFacts:
    nodes: int
    links: int  # a two-way link counted once
    fiedler: float  # with every link's conductance 1


def chip_graph(chip: Chip, among: Iterable[tuple[int, int]] | None = None) -> networkx.Graph:
    """Its nodes are (column, row). With `among`, only those of them that the chip has."""
    import networkx

    grid = chip.grid or _ONE_NODE
    columns, rows = range(grid.columns), range(grid.rows)
    tiles = product(columns, rows) if among is None else among
    graph = networkx.Graph()
    graph.add_nodes_from(
        (tile for tile in tiles if tile[0] in columns and tile[1] in rows),
        memory=chip.memory,
        slots=chip.slots,
    )
    pairs = [
        ((column, row), neighbour)
        for column, row in graph
        for neighbour in ((column + 1, row), (column, row + 1))
        if neighbour in graph
    ]
    graph.add_edges_from(pairs, energy=chip.link_energy, latency=chip.link_latency)
    return graph


def describe_chip(db: Database, chip: Chip) -> ChipFacts:
    """In closed form: a grid is a product of two paths, so its Fiedler value is the longer's."""
    grid = chip.grid or _ONE_NODE
    nodes, longest = grid.columns * grid.rows, max(grid.columns, grid.rows)
    fiedler = 4 * math.sin(math.pi / (2 * longest)) ** 2 if nodes > 1 else 0.0
    return ChipFacts(nodes, 2 * nodes - grid.columns - grid.rows, float(f"{fiedler:.15g}"))
