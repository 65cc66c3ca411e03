"""Which methods a problem gets, in which order, and for how long."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graticule_backends.placement.search.annealing import Annealer, Found
from graticule_backends.placement.search.arrays import Ints
from graticule_backends.placement.search.bounds import lower_bound, meets
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.problem import NOWHERE, Problem
from graticule_backends.placement.search.rounds import annealed
from graticule_backends.placement.search.seating import seated
from graticule_backends.placement.search.spectral import spectral_starts
from graticule_backends.placement.search.walks import walking_start

_FEWEST_DRAWN = 16  # tasks; annealing needs no help with fewer
_FEWEST_PARTITIONED = 128
_MOST_PROVED_PAIRS = 32
_MOST_PROVED_TASKS = 24
_MOST_EXACT_TERMS = 300_000
_SECONDS_TO_LOAD_SOLVER = 1.5


@dataclass(frozen=True, slots=True)
class Result:
    nodes: Ints | None  # for each task; None if no assignment was found
    cost: float
    lower_bound: float
    is_proved: bool  # that nothing is cheaper, or that there is no assignment


def solve(problem: Problem, budget: Budget | None = None, start: ArrayLike | None = None) -> Result:
    """`start` has a node or `NOWHERE` for each task. If it is allowed, the result is no worse."""
    budget = budget or Budget()
    if not problem.tasks:
        return Result(np.empty(0, np.int64), 0.0, 0.0, is_proved=True)
    bound = lower_bound(problem)
    starts = _starts(problem, start, bound, budget) if math.isfinite(bound) else []
    if not starts:
        return Result(None, math.inf, math.inf, is_proved=True)
    best = starts[0]
    is_provable = _fits_solver(problem) and (
        problem.tasks <= _MOST_PROVED_TASKS and len(problem.pairs) <= _MOST_PROVED_PAIRS
    )
    if not meets(best.cost, bound) and budget.seconds_left:
        best = annealed(Annealer(problem, bound), starts, budget, is_last=not is_provable)
    wants_solver = is_provable or (math.isinf(best.cost) and _fits_solver(problem))
    if (
        wants_solver
        and not meets(best.cost, bound)
        and budget.seconds_left > _SECONDS_TO_LOAD_SOLVER
    ):
        from graticule_backends.placement.search.exact import settle

        best, proved = settle(problem, best, budget)
        bound = max(bound, proved)
    is_proved = meets(best.cost, bound)
    nodes = best.nodes if math.isfinite(best.cost) else None
    return Result(nodes, best.cost, best.cost if is_proved else bound, is_proved)


def _fits_solver(problem: Problem) -> bool:
    tables = len(problem.pairs) + len(problem.limited) + 1
    return (tables * problem.nodes + problem.tasks) * problem.nodes <= _MOST_EXACT_TERMS


def _starts(problem: Problem, given: ArrayLike | None, bound: float, budget: Budget) -> list[Found]:
    """The cheapest first, and none if the tasks cannot even be seated."""
    starts = []
    for wishes in _wishes(problem, given, budget.share(0.4)):
        nodes = seated(problem, wishes)
        if nodes is None:
            return []
        starts.append(Found.at(problem, nodes))
        if meets(starts[-1].cost, bound) or not budget.seconds_left:
            break
    return sorted(starts, key=lambda found: (found.cost, problem.cost(found.nodes)))


def _wishes(problem: Problem, given: ArrayLike | None, budget: Budget) -> Iterator[Ints]:
    if given is not None:
        wishes = np.asarray(given, np.int64)
        if wishes.shape != (problem.tasks,) or np.any(
            (wishes < NOWHERE) | (wishes >= problem.nodes)
        ):
            raise ValueError("`start` must have a node or NOWHERE for each task")
        yield wishes
    if np.any(problem.homes != NOWHERE):
        yield problem.homes
    seats = _seats(problem)
    yield walking_start(problem, seats)
    if problem.tasks >= _FEWEST_DRAWN and len(problem.pairs) and budget.seconds_left:
        yield from spectral_starts(problem, seats, budget)
    if problem.tasks >= _FEWEST_PARTITIONED and len(problem.pairs) and budget.seconds_left:
        from graticule_backends.placement.search.partitioning import partitioned_start

        yield partitioned_start(problem, seats, budget)


def _seats(problem: Problem) -> Ints:
    """Each node, once for each task of average needs that it holds; more if that is too few."""
    needs = np.maximum(problem.demands.mean(axis=0), 1e-9)
    holds = (problem.capacities / needs).min(axis=1, initial=problem.tasks)
    # However roomy the nodes are, a few seats a task are enough to choose from.
    holds = np.minimum(holds, max(problem.tasks * 64 // problem.nodes, 64)).astype(np.int64)
    while (counts := np.minimum(holds, problem.slots)).sum() < problem.tasks:
        holds += 1 + holds // 16
    return np.repeat(np.arange(problem.nodes), counts)
