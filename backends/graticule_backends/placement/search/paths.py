"""Shortest paths, compiled."""

import math
from dataclasses import dataclass

import numpy as np

from graticule_backends.arrays import Ints, Reals, Singles, rows_of
from graticule_backends.placement.search.native import bound


@dataclass(frozen=True, slots=True)
class _Walk:
    count: int
    starts: Ints
    targets: Ints
    costs: Reals
    sources: Ints
    lengths: Singles  # a row for each source
    reached: Reals
    queue: Ints
    is_queued: Ints


class Graph:
    def __init__(self, count: int, links: Ints, costs: Reals) -> None:
        """Links are one-way."""
        self.count = count
        self._starts, order = rows_of(links[:, 0], count)
        self._targets, self._costs = links[order, 1], costs[order]

    @staticmethod
    def undirected(count: int, pairs: Ints) -> "Graph":
        """Whose lengths are hops."""
        return Graph(count, np.concatenate([pairs, pairs[:, ::-1]]), np.ones(pairs.size))

    def lengths_from(self, sources: Ints) -> Singles:
        """A row for each source, with `inf` where there is no path."""
        lengths = np.empty((len(sources), self.count), np.float32)
        queue, is_queued = np.zeros((2, self.count + 1), np.int64)
        links = self._starts, self._targets, self._costs
        reached = np.empty(self.count)
        walk = _Walk(self.count, *links, sources, lengths.ravel(), reached, queue, is_queued)
        fill = bound(_fill_row, walk)
        for row in range(len(sources)):
            fill(row)
        return lengths


_UNREACHED = math.inf


def _fill_row(walk: _Walk, row: int) -> int:
    """Bellman-Ford with a queue, which is breadth-first search where links cost the same."""
    for node in range(walk.count):
        walk.reached[node] = _UNREACHED
    walk.queue[0] = walk.sources[row]
    walk.reached[walk.sources[row]] = 0.0
    head = 0
    tail = 1
    while head != tail:
        node = walk.queue[head]
        head = head + 1 if head < walk.count else 0
        walk.is_queued[node] = 0
        for link in range(walk.starts[node], walk.starts[node + 1]):
            target = walk.targets[link]
            length = walk.reached[node] + walk.costs[link]
            if length < walk.reached[target]:
                walk.reached[target] = length
                if not walk.is_queued[target]:
                    walk.is_queued[target] = 1
                    walk.queue[tail] = target
                    tail = tail + 1 if tail < walk.count else 0
    for node in range(walk.count):
        walk.lengths[row * walk.count + node] = walk.reached[node]
    return row
