"""Starts made by drawing the task graph and pressing the drawing onto the chip."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from graticule_backends.arrays import Ints, Reals
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.embedding import AXES, spectral_axes, squared_up
from graticule_backends.placement.search.pressing import Press
from graticule_backends.placement.search.problem import NOWHERE, Problem
from graticule_backends.placement.search.walks import connecting_pairs

_RELAXED = 2  # of the best first attempts
_WIDTHS = 3  # tried on each side of the likeliest


def spectral_starts(problem: Problem, seats: Ints, budget: Budget) -> Iterator[Ints]:
    """`seats` lists each node once for each task that it should take."""
    axes = spectral_axes(problem.tasks, np.concatenate([problem.pairs, connecting_pairs(problem)]))
    attempts: list[tuple[float, Press, Ints]] = []
    presses: dict[bytes, Press] = {}
    # A long graph's first few axes all run along it, so the one across may come late.
    for second in range(1, AXES):
        drawing = squared_up(axes[:, [0, second]])
        for turned in (drawing, drawing[:, ::-1]):
            for region in _regions(problem, seats, turned):
                if attempts and not budget.seconds_left:
                    break
                if region.tobytes() not in presses:
                    presses[region.tobytes()] = Press(
                        problem.distances.layout, region, np.zeros_like(region)
                    )
                press = presses[region.tobytes()]
                nodes = press.assigned(turned)
                attempts.append((problem.pair_cost(nodes), press, nodes))
    attempts.sort(key=lambda attempt: attempt[0])
    for _, press, nodes in attempts[:_RELAXED]:
        relaxed = problem.distances.layout[press.relaxed(problem, nodes, budget)]
        mirrored = (press.assigned(relaxed * signs) for signs in product((1, -1), repeat=2))
        yield min(mirrored, key=lambda each: _misfit(problem, each))


def _misfit(problem: Problem, nodes: Ints) -> float:
    """The cost of the pairs, once the pinned tasks have gone to their pins."""
    return problem.pair_cost(np.where(problem.pins == NOWHERE, nodes, problem.pins))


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
