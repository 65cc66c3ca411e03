"""Gives each core of a partition its place on the chip, so that messages cross the fewest links."""

import math
from dataclasses import dataclass

import numpy as np

from graticule_backends.arrays import Ints
from graticule_backends.placement import fabrics, search
from graticule_language.chips import Chip

_ROOM = 2  # the search has about this many times the places that it needs, each way
_BUDGET = search.Budget(effort=0.25, proves=False)


@dataclass(frozen=True, slots=True)
class Placement:
    addresses: Ints  # a column and a row for each core
    hops: Ints  # from each core to each that it sends to


def place(chip: Chip, messages: Ints) -> Placement | None:
    """`messages` counts the routes from each core to each. None if the links cannot join them."""
    count = len(messages)
    addresses, distances, slots = _places(chip, count)
    pairs = np.argwhere(messages)
    nodes: Ints | None = np.flatnonzero(slots)[:count]
    if (pairs[:, 0] != pairs[:, 1]).any():
        problem = search.Problem(count, distances, pairs, messages[messages > 0], slots=slots)
        nodes = search.solve(problem, _BUDGET).nodes
    if nodes is None or len(nodes) < count:
        return None
    hops = np.where(messages > 0, distances.between(nodes[:, None], nodes), 0)
    return Placement(addresses[nodes], hops.astype(np.int64))


def _places(chip: Chip, count: int) -> tuple[Ints, search.Lattice | search.Table, Ints]:
    """Of a chip that is far larger than the network, only a corner."""
    if chip.grid is None or chip.is_plain_grid:
        columns, rows = (chip.grid.columns, chip.grid.rows) if chip.grid else (1, 1)
        side = max(1, _ROOM * math.isqrt(count), -(-count // min(columns, rows)))
        lattice = search.Lattice(min(columns, side), min(rows, side))
        return lattice.cells, lattice, np.ones(len(lattice), np.int64)
    fabric = chip.fabric
    slots, links = fabrics.hosts_of(fabric), fabrics.links_of(fabric)
    order = np.array(list(dict.fromkeys([*fabrics.from_centre(fabric), *range(len(slots))])))
    enough = int(np.searchsorted(np.cumsum(slots[order]), max(_ROOM**2 * count, 256))) + 1
    kept = np.sort(order[: min(enough, search.MOST_TABLE_NODES)])
    lengths = search.Graph(len(slots), links, np.ones(len(links))).lengths_from(kept)[:, kept]
    addresses = np.array([node.address for node in fabric.nodes])[kept]
    return addresses, search.Table(lengths, addresses), slots[kept]
