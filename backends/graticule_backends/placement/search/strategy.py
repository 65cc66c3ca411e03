"""Which methods a problem gets, in which order, and for how long."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from graticule_backends.arrays import Ints
from graticule_backends.placement.search.annealing import Annealer, Found
from graticule_backends.placement.search.bounds import lower_bound, meets
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.problem import NOWHERE, Problem
from graticule_backends.placement.search.rounds import annealed
from graticule_backends.placement.search.starts import starts_for

_MOST_PROVED_TASKS, _MOST_PROVED_PAIRS = 20, 24  # CP-SAT seldom finishes beyond these
_MOST_EXACT_TERMS = 300_000
_SECONDS_TO_LOAD_SOLVER = 2.0  # loading cannot be cut short
_TIMED_EFFORT = 4  # before the solver, which may leave no time for more


@dataclass(frozen=True, slots=True)
class Result:
    nodes: Ints | None  # for each task; None if no assignment was found
    cost: float
    lower_bound: float
    is_proved: bool  # that nothing is cheaper, or that there is no assignment


def solve(problem: Problem, budget: Budget | None = None, start: ArrayLike | None = None) -> Result:
    """`start` has a node or `NOWHERE` for each task. If it is allowed, the result is no worse."""
    budget = budget or Budget()
    given = None if start is None else np.asarray(start, np.int64)
    if given is not None and (
        given.shape != (problem.tasks,) or np.any((given < NOWHERE) | (given >= problem.nodes))
    ):
        raise ValueError("`start` must have a node or NOWHERE for each task")
    if not problem.tasks:
        return Result(np.empty(0, np.int64), 0.0, 0.0, is_proved=True)
    bound = lower_bound(problem)
    starts = starts_for(problem, given, bound, budget.share(0.8)) if math.isfinite(bound) else []
    if not starts:
        return Result(None, math.inf, math.inf, is_proved=True)
    best = starts[0]
    if not meets(best.cost, bound) and budget.seconds_left:
        best, bound = _improved(problem, starts, bound, budget)
    is_proved = meets(best.cost, bound)
    nodes = best.nodes if math.isfinite(best.cost) else None
    return Result(nodes, best.cost, best.cost if is_proved else bound, is_proved)


def _improved(
    problem: Problem, starts: list[Found], bound: float, budget: Budget
) -> tuple[Found, float]:
    annealer = Annealer(problem, bound)
    if not _suits_solver(problem, starts[0], budget):
        return annealed(annealer, starts, budget, fills_time=True), bound
    first = budget.share(0.4)
    if budget.deadline is not None:
        first = replace(first, effort=_TIMED_EFFORT * budget.effort)
    best = annealed(annealer, starts, first, fills_time=False)
    if not meets(best.cost, bound) and _suits_solver(problem, best, budget):
        from graticule_backends.placement.search.exact import settle

        best, proved = settle(problem, best, budget.share(0.75))
        bound = max(bound, proved)
    if budget.deadline is not None and not meets(best.cost, bound):
        best = annealed(annealer, [best], budget, fills_time=True)
    return best, bound


def _suits_solver(problem: Problem, best: Found, budget: Budget) -> bool:
    """It may prove a small problem's optimum, or decide a larger one that has no answer yet."""
    tables = len(problem.pairs) + len(problem.limited) + 1
    is_small = problem.tasks <= _MOST_PROVED_TASKS and len(problem.pairs) <= _MOST_PROVED_PAIRS
    return (
        budget.proves
        and (is_small or math.isinf(best.cost))
        and (tables * problem.nodes + problem.tasks) * problem.nodes <= _MOST_EXACT_TERMS
        and budget.seconds_left > _SECONDS_TO_LOAD_SOLVER
    )
