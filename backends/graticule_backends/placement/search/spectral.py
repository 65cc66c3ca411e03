"""Starts made by drawing the task graph and pressing the drawing onto the chip."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from graticule_backends.placement.search.arrays import Ints, Reals, ranks_within
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.embedding import AXES, spectral_axes, squared_up
from graticule_backends.placement.search.problem import Problem
from graticule_backends.placement.search.walks import connecting_pairs

_RELAXED = 3  # of the best first attempts
_RELAXATIONS = 12
_WIDTHS = 3  # tried on each side of the likeliest


def spectral_starts(problem: Problem, seats: Ints, budget: Budget) -> Iterator[Ints]:
    """`seats` lists each node once for each task that it should take."""
    axes = spectral_axes(problem.tasks, np.concatenate([problem.pairs, connecting_pairs(problem)]))
    attempts: list[tuple[float, _Press, Ints]] = []
    presses: dict[bytes, _Press] = {}
    # A long graph's first few axes all run along it, so the one across may come late.
    for second in range(1, AXES):
        drawing = squared_up(axes[:, [0, second]])
        for turned in (drawing, drawing[:, ::-1]):
            for region in _regions(problem, seats, turned):
                if not budget.seconds_left:
                    break
                if region.tobytes() not in presses:
                    presses[region.tobytes()] = _Press(problem.distances.layout, region)
                press = presses[region.tobytes()]
                nodes = press.assigned(turned)
                attempts.append((_spread(problem, nodes), press, nodes))
    attempts.sort(key=lambda attempt: attempt[0])
    for _, press, nodes in attempts[:_RELAXED]:
        relaxed = problem.distances.layout[_relaxed(problem, press, nodes, budget)]
        mirrored = (press.assigned(relaxed * signs) for signs in product((1, -1), repeat=2))
        yield min(mirrored, key=lambda each: _misfit(problem, each))


def _spread(problem: Problem, nodes: Ints) -> float:
    return float((problem.weights * problem.distances.between(*nodes[problem.pairs.T])).sum())


def _misfit(problem: Problem, nodes: Ints) -> float:
    """The cost of the pairs, once the pinned tasks have gone to their pins."""
    return _spread(problem, np.where(problem.pins < 0, nodes, problem.pins))


def _regions(problem: Problem, seats: Ints, drawing: Reals) -> Iterator[Ints]:
    """Blocks in a corner of the chip, with a seat for each task and about the drawing's shape."""
    x, y = problem.distances.layout[seats].T
    columns = np.unique(x)
    width, height = drawing.std(axis=0) + 1e-9
    span = math.sqrt(problem.tasks / len(seats) * np.ptp(x) * np.ptp(y) * width / height)
    narrowest = np.searchsorted(columns, np.sort(x)[problem.tasks - 1])
    likeliest = np.clip(np.searchsorted(columns, columns[0] + span), narrowest, len(columns) - 1)
    by_rows = np.lexsort((x, y))
    for last in columns[max(likeliest - _WIDTHS, narrowest) : likeliest + _WIDTHS + 1]:
        yield seats[by_rows[x[by_rows] <= last][: problem.tasks]]


class _Press:
    """Halves the seats again and again, so that a drawing can be halved in the same way."""

    def __init__(self, layout: Reals, seats: Ints) -> None:
        self._levels: list[tuple[Ints, Ints]] = []  # each place's part, and the axis that cuts it
        parts = np.zeros(len(seats), np.int64)
        while True:
            firsts = np.flatnonzero(np.diff(parts, prepend=-1))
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
            is_first = (ranks_within(parts) == 0) | np.diff(is_beyond, prepend=False)
            parts = np.cumsum(is_first) - 1
        self._seats = seats

    def assigned(self, drawing: Reals) -> Ints:
        count = len(drawing)
        tasks = np.arange(count)
        ranks = np.argsort(np.argsort(drawing, axis=0, kind="stable"), axis=0)
        for parts, axes in self._levels:
            tasks = tasks[np.argsort(parts * count + ranks[tasks, axes])]
        nodes = np.empty(count, np.int64)
        nodes[tasks] = self._seats
        return nodes


def _relaxed(problem: Problem, press: _Press, nodes: Ints, budget: Budget) -> Ints:
    """Lets each task drift towards its partners and presses again, which irons out creases."""
    owners, partners = problem.pairs.T.ravel(), problem.pairs[:, ::-1].T.ravel()
    degrees = np.bincount(owners, minlength=problem.tasks)
    # If all but hubs drift at one rate, the rim of a regular graph stays in line with the rest.
    rates = 1 / (np.maximum(degrees, np.quantile(degrees, 0.9)) + 1)
    best = nodes
    for remaining in range(_RELAXATIONS, 0, -1):
        if not budget.seconds_left:
            break
        axes = list(problem.distances.layout[nodes].T)
        for _ in range(2 * remaining):
            axes = [
                x + rates * (np.bincount(owners, x[partners], len(x)) - degrees * x) for x in axes
            ]
        nodes = press.assigned(np.stack(axes, axis=1))
        best = min(best, nodes, key=lambda each: _spread(problem, each))
    return best
