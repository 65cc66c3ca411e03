"""How far apart nodes are. A node is no distance from itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from graticule_backends.arrays import Ints, Reals, Singles
from graticule_backends.placement.search.embedding import classical_scaling, squared_up
from graticule_backends.placement.search.paths import Graph

MOST_TABLE_NODES = 16_384  # a table of a gibibyte
_NEAR = 12  # two steps on a grid
_BLOCK_ROWS = 256
_LANDMARKS = 64


@dataclass(frozen=True, eq=False)
class Lattice:
    """A full grid or torus. Node `row * columns + column` is at (column, row)."""

    columns: int
    rows: int
    wraps: tuple[bool, bool] = (False, False)

    is_symmetric = True
    is_connected = True

    def __len__(self) -> int:
        return self.columns * self.rows

    def between(self, a: ArrayLike, b: ArrayLike) -> Reals:
        lengths = np.zeros(np.broadcast(a, b).shape)
        sizes = (self.columns, self.rows)
        for axis, size, wraps in zip(self.cells.T, sizes, self.wraps, strict=True):
            gaps = np.abs(axis[np.asarray(a)] - axis[np.asarray(b)])
            lengths += np.minimum(gaps, size - gaps) if wraps else gaps
        return lengths

    @cached_property
    def cells(self) -> Ints:
        return np.stack(np.divmod(np.arange(len(self)), self.columns)[::-1], axis=1)

    @cached_property
    def layout(self) -> Reals:
        return self.cells.astype(np.float64)

    @property
    def longest(self) -> float:
        return float(self.columns + self.rows - 2)

    @cached_property
    def near(self) -> Ints:
        """For each node, some of the nearest others. At an edge, some are the node itself."""
        span = range(-2, 3)
        offsets = [(x, y) for x in span for y in span if 0 < abs(x) + abs(y) <= 2]
        sizes = np.array([self.columns, self.rows])
        cells = self.cells[:, None] + np.array(offsets)
        cells = np.where(self.wraps, cells % sizes, np.clip(cells, 0, sizes - 1))
        return np.asarray(cells[..., 1] * self.columns + cells[..., 0], np.int64)

    def closest(self, count: int) -> Reals:
        """At most the distance, either way, from any node to its nearest, its next, and so on."""
        # No node has more close neighbours than the one in the middle.
        middle = self.rows // 2 * self.columns + self.columns // 2
        return np.sort(self.between(middle, np.arange(len(self))))[1 : count + 1]


class Table:
    """Any distances, in single precision. They may differ by direction, and `inf` is no way."""

    def __init__(self, matrix: ArrayLike, positions: ArrayLike | None = None) -> None:
        self.matrix: Singles = np.ascontiguousarray(matrix, np.float32)
        self._positions = positions
        if self.matrix.shape != (len(self), len(self)) or self.matrix.diagonal().any():
            raise ValueError("a table of distances is square, with zeros on its diagonal")
        if not self.matrix.min(initial=0) >= 0:
            raise ValueError("a distance is 0 or more")

    def __len__(self) -> int:
        return len(self.matrix)

    def between(self, a: ArrayLike, b: ArrayLike) -> Reals:
        return np.asarray(self.matrix[np.asarray(a), np.asarray(b)], np.float64)

    def _blocks(self) -> Iterator[slice]:
        return (slice(row, row + _BLOCK_ROWS) for row in range(0, len(self), _BLOCK_ROWS))

    @cached_property
    def is_symmetric(self) -> bool:
        return all(
            np.array_equal(self.matrix[rows, columns], self.matrix[columns, rows].T)
            for rows in self._blocks()
            for columns in self._blocks()
            if rows.start <= columns.start
        )

    @cached_property
    def is_connected(self) -> bool:
        return bool(np.isfinite(self.matrix.max(initial=0)))

    @cached_property
    def longest(self) -> float:
        """Of those that are finite."""
        if self.is_connected:
            return float(self.matrix.max(initial=0))
        blocks = (self.matrix[rows] for rows in self._blocks())
        return max(float(block[np.isfinite(block)].max()) for block in blocks)

    @cached_property
    def layout(self) -> Reals:
        """Places in a plane: those given, or else ones that keep distances roughly."""
        if self._positions is not None:
            return np.asarray(self._positions, np.float64)
        landmarks = np.unique(np.linspace(0, len(self) - 1, _LANDMARKS).astype(np.int64))
        lengths = np.minimum(self.matrix[landmarks], 2 * self.longest)
        return squared_up(classical_scaling(lengths.astype(np.float64))[:, :2])

    def _either_way(self, rows: slice) -> Singles:
        block = self.matrix[rows]
        return block if self.is_symmetric else np.minimum(block, self.matrix[:, rows].T)

    @cached_property
    def near(self) -> Ints:
        count = min(_NEAR + 1, len(self))
        found = []
        for rows in self._blocks():
            block = self._either_way(rows)
            # Unlike argpartition, this breaks ties in the same way on every processor.
            reach = np.partition(block, count - 1, axis=1)[:, count - 1, None]
            owners, others = np.divmod(np.flatnonzero(block <= reach), len(self))
            others = others[np.lexsort((block[owners, others], owners))]
            firsts = np.searchsorted(owners, np.arange(len(block)))
            found.append(others[firsts[:, None] + np.arange(count)])
        return np.concatenate(found)

    def closest(self, count: int) -> Reals:
        if count < self.near.shape[1]:
            nodes = np.arange(len(self))[:, None]
            lengths = np.minimum(self.between(nodes, self.near), self.between(self.near, nodes))
            return np.asarray(lengths.min(axis=0)[1 : count + 1])
        least = [np.sort(self._either_way(rows), axis=1).min(axis=0) for rows in self._blocks()]
        return np.asarray(np.min(least, axis=0)[1 : count + 1], np.float64)


Metric = Lattice | Table


def shortest_paths(
    node_count: int, links: ArrayLike, costs: ArrayLike, positions: ArrayLike | None = None
) -> Table:
    """Each link is a source and a target, and goes one way."""
    ends = np.asarray(links, np.int64).reshape(-1, 2)
    lengths = np.broadcast_to(np.asarray(costs, np.float64), len(ends))
    if node_count > MOST_TABLE_NODES:
        raise ValueError(f"a table has at most {MOST_TABLE_NODES:,} nodes")
    if not (np.all((ends >= 0) & (ends < node_count)) and np.all(lengths >= 0)):
        raise ValueError("a link joins two of the nodes, and costs 0 or more")
    return Table(Graph(node_count, ends, lengths).lengths_from(np.arange(node_count)), positions)
