"""A chip's fabric as the arrays that the search takes."""

from typing import TYPE_CHECKING

import numpy as np

from graticule_backends.arrays import Ints

if TYPE_CHECKING:  # `graticule place` does not load the language for a plain grid
    from graticule_language.chips.fabric import Fabric


def links_of(fabric: "Fabric") -> Ints:
    """A row for each way that a link runs: its start and its end."""
    links = [(node, other) for node, exits in enumerate(fabric.exits) for other, _ in exits]
    return np.array(links, np.int64).reshape(-1, 2)


def hosts_of(fabric: "Fabric") -> Ints:
    """1 for each node that can take a task, and 0 for one that only relays."""
    return np.array([node.node_class.slots > 0 for node in fabric.nodes], np.int64)


def from_centre(fabric: "Fabric") -> list[int]:
    """The nodes that the best linked one reaches, the nearest first."""
    centre = max(range(len(fabric.nodes)), key=lambda node: len(fabric.exits[node]))
    return list(fabric.hops_from(centre))


def islands_of(fabric: "Fabric", nodes: Ints) -> Ints | None:
    """For each level of islands, the one that each of these nodes is in."""
    levels, islands = [], fabric.hierarchy.parts
    while islands:
        labels = np.full(len(fabric.nodes), -1)
        for label, island in enumerate(islands):
            labels[list(island.nodes)] = label
        levels.append(labels[nodes])
        islands = tuple(part for island in islands for part in island.parts)
    return np.array(levels) if levels else None
