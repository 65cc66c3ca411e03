"""Shared boundaries: one family of hyperedges, held in arrays.

Each joins all the cells that meet at one facet: an edge of triangles, or a face of tetrahedra.
A side is one cell's part in one of them, numbered `cell * corners + the corner opposite`.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Indices = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

# By the number of corners: the facet opposite each, facing out of a positive cell.
_FACETS = {
    3: np.array([[1, 2], [2, 0], [0, 1]]),
    4: np.array([[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]]),
}


@dataclass(frozen=True, slots=True, eq=False)
class Boundaries:
    cells: Indices
    sides: Indices  # hyperedge by hyperedge; within one, the order depends on the processor
    starts: Indices  # where each hyperedge's sides start, and then where the last one's end
    is_odd: Mask  # by side: whether it runs against its facet's vertices in ascending order

    @staticmethod
    def of(cells: Indices) -> "Boundaries":
        columns = [cells[:, each].ravel() for each in _FACETS[cells.shape[1]].T]
        is_odd = np.zeros(cells.size, dtype=bool)
        for left, right in combinations(range(len(columns)), 2):
            a, b = columns[left], columns[right]
            is_odd ^= a > b
            columns[left], columns[right] = np.minimum(a, b), np.maximum(a, b)
        keys, base = columns[0].astype(np.int64), int(cells.max(initial=0)) + 1
        for column in columns[1:]:
            if int(keys.max(initial=0)) * base >= 2**62:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * base + column
        sides = np.argsort(keys).astype(np.int32)
        starts = np.flatnonzero(np.diff(keys[sides], prepend=-1, append=-2)).astype(np.int32)
        return Boundaries(cells, sides, starts, is_odd)

    @property
    def corners(self) -> int:
        return int(self.cells.shape[1])

    def borders(self) -> Indices:
        """The sides that have no neighbour, in ascending order."""
        return np.sort(self.sides[self._starts_of(1)])

    def pairs(self) -> tuple[Indices, Indices]:
        """The two sides of each hyperedge that has just two, the lower first."""
        at = self._starts_of(2)
        one, other = self.sides[at], self.sides[at + 1]
        return np.minimum(one, other), np.maximum(one, other)

    def crowded(self) -> Indices:
        """The hyperedges with more than two sides."""
        return np.flatnonzero(np.diff(self.starts) > 2)

    def crowded_sides(self) -> Indices:
        sizes = np.diff(self.starts)
        return np.sort(self.sides[np.repeat(sizes > 2, sizes)])

    def sides_of(self, hyperedge: int) -> Indices:
        return np.sort(self.sides[self.starts[hyperedge] : self.starts[hyperedge + 1]])

    def facets(self, sides: Indices) -> Indices:
        """Each side's vertices, in its own order."""
        cell, opposite = np.divmod(sides, self.corners)
        found: Indices = self.cells[cell[:, None], _FACETS[self.corners][opposite]]
        return found

    def neighbours(self) -> Indices:
        """By side: the cell across it, or -1."""
        across = np.full(self.cells.size, -1, dtype=np.int32)
        first, second = self.pairs()
        across[first], across[second] = second // self.corners, first // self.corners
        return across

    def _starts_of(self, size: int) -> Indices:
        found: Indices = self.starts[:-1][np.diff(self.starts) == size]
        return found
