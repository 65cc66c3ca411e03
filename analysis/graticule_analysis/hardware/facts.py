"""A chip's size and connectivity."""

import math
from dataclasses import dataclass

from graticule_language.chips import Chip, Grid
from graticule_language.query import Database

_ONE_NODE = Grid(1, 1)


@dataclass(frozen=True, slots=True)
class ChipFacts:
    nodes: int
    links: int  # a two-way link counted once
    fiedler: float  # with every link's conductance 1


def describe_chip(db: Database, chip: Chip) -> ChipFacts:
    """In closed form: a grid is a product of two paths, so its Fiedler value is the longer's."""
    grid = chip.grid or _ONE_NODE
    nodes, longest = grid.columns * grid.rows, max(grid.columns, grid.rows)
    fiedler = 4 * math.sin(math.pi / (2 * longest)) ** 2 if nodes > 1 else 0.0
    return ChipFacts(nodes, 2 * nodes - grid.columns - grid.rows, float(f"{fiedler:.15g}"))
