"""Assignments for the annealer to start from."""

from collections.abc import Iterator

import numpy as np

from graticule_backends.arrays import Ints
from graticule_backends.placement.search.annealing import Found
from graticule_backends.placement.search.bounds import meets
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.problem import NOWHERE, Problem
from graticule_backends.placement.search.seating import seated
from graticule_backends.placement.search.spectral import spectral_starts
from graticule_backends.placement.search.tracing import traced_starts
from graticule_backends.placement.search.unrolling import unrolled_starts
from graticule_backends.placement.search.walks import walking_start

_FEWEST_DRAWN = 25  # tasks; annealing needs no help with fewer
_FEWEST_PARTITIONED = 128
_NEARLY_BEST = 1.3  # times the bound; partitioning does not come this close
_SEATS_A_TASK = 64


def starts_for(problem: Problem, given: Ints | None, bound: float, budget: Budget) -> list[Found]:
    """The cheapest first, and none if the tasks cannot even be seated."""
    starts: list[Found] = []
    for wishes in _wishes(problem, given, bound, starts, budget):
        nodes = seated(problem, wishes)
        if nodes is None:
            break
        starts.append(Found.at(problem, nodes))
        starts.sort(key=lambda found: (found.cost, problem.cost(found.nodes)))
        if meets(starts[0].cost, bound) or not budget.seconds_left:
            break
    return starts


def _wishes(
    problem: Problem, given: Ints | None, bound: float, so_far: list[Found], budget: Budget
) -> Iterator[Ints]:
    if given is not None:
        yield given
    if np.any(problem.homes != NOWHERE):
        yield problem.homes
    seats = _seats(problem)
    yield walking_start(problem, seats)
    if problem.tasks < _FEWEST_DRAWN or not len(problem.pairs):
        return
    yield from unrolled_starts(problem)
    for index, nodes in enumerate(spectral_starts(problem, seats, budget)):
        yield nodes
        if index == 0:
            yield from traced_starts(problem, nodes, budget.share(0.8))
    is_large = problem.tasks >= _FEWEST_PARTITIONED or problem.hierarchy.size
    if is_large and so_far[0].cost > _NEARLY_BEST * bound:
        from graticule_backends.placement.search.partitioning import partitioned_start

        yield partitioned_start(problem, seats, budget)


def _seats(problem: Problem) -> Ints:
    """Each node, once for each task of average needs that it holds; more if that is too few."""
    needs = np.maximum(problem.demands.mean(axis=0), 1e-9)
    holds = (problem.capacities / needs).min(axis=1, initial=problem.tasks)
    plenty = _SEATS_A_TASK * max(problem.tasks // problem.nodes, 1)
    holds = np.minimum(holds, plenty).astype(np.int64)
    while (counts := np.minimum(holds, problem.slots)).sum() < problem.tasks:
        holds += 1 + holds // 16
    return np.repeat(np.arange(problem.nodes), counts)
