"""Presses a drawing of the tasks onto as many seats, keeping its order across and along."""

import numpy as np

from graticule_backends.arrays import Ints, Reals, ranks_within
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.problem import Problem

_RELAXATIONS = 8


class Press:
    """Halves the seats again and again, so that a drawing can be halved in the same way."""

    def __init__(self, layout: Reals, seats: Ints, parts: Ints) -> None:
        """A task is only ever given a seat of its own part. Both arrays have an entry a task."""
        self._tasks = np.argsort(parts, kind="stable")
        self._levels: list[tuple[Ints, Ints]] = []  # each seat's part, and the axis that cuts it
        seats, parts = seats[self._tasks], parts[self._tasks]
        is_first = ranks_within(parts) == 0
        while True:
            firsts, parts = np.flatnonzero(is_first), np.cumsum(is_first) - 1
            points = layout[seats]
            highs, lows = np.maximum.reduceat(points, firsts), np.minimum.reduceat(points, firsts)
            if np.array_equal(highs, lows):
                break
            axes = np.argmax(highs - lows, axis=1)[parts]
            along = points[np.arange(len(seats)), axes]
            order = np.lexsort((along, parts))
            seats, along = seats[order], along[order]
            self._levels.append((parts, axes))
            # A cut falls between rows or columns, never through one.
            medians = along[(firsts + np.append(firsts[1:], len(seats))) // 2][parts]
            is_beyond = np.where(medians > along[firsts][parts], along >= medians, along > medians)
            is_first |= np.diff(is_beyond, prepend=False)
        self._seats = seats

    def assigned(self, drawing: Reals) -> Ints:
        tasks, count = self._tasks, len(drawing)
        ranks = np.argsort(np.argsort(drawing, axis=0, kind="stable"), axis=0)
        for parts, axes in self._levels:
            tasks = tasks[np.argsort(parts * count + ranks[tasks, axes])]
        nodes = np.empty(count, np.int64)
        nodes[tasks] = self._seats
        return nodes

    def relaxed(self, problem: Problem, nodes: Ints, budget: Budget) -> Ints:
        """Lets each task drift towards its partners and presses again, which irons out creases."""
        owners, partners = problem.pairs.T.ravel(), problem.pairs[:, ::-1].T.ravel()
        degrees = np.bincount(owners, minlength=problem.tasks)
        # If all but hubs drift at one rate, the rim of a regular graph stays in line with the rest.
        rates = 1 / (np.maximum(degrees, np.quantile(degrees, 0.9)) + 1)
        best = nodes
        for remaining in range(_RELAXATIONS, 0, -1):
            if not budget.seconds_left:
                break
            axes = problem.distances.layout[nodes].T.copy()
            for _ in range(2 * remaining):
                for x in axes:
                    x += rates * (np.bincount(owners, x[partners], len(x)) - degrees * x)
            nodes = self.assigned(axes.T)
            best = min(best, nodes, key=problem.pair_cost)
        return best
