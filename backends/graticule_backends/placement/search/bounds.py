"""What every assignment must cost."""

import math

import numpy as np

from graticule_backends.arrays import Reals, ranks_within
from graticule_backends.placement.search.problem import NOWHERE, Problem

_ROUNDING = 1e-9


def meets(cost: float, bound: float) -> bool:
    return cost <= bound * (1 + _ROUNDING)


def lower_bound(problem: Problem) -> float:
    """`inf` where counting shows that there is no assignment."""
    usable = problem.capacities[problem.slots > 0].sum(axis=0, dtype=np.float64)
    alone = problem.limited[:, 0] == problem.limited[:, 1]
    if (
        problem.slots.sum() < problem.tasks
        or np.any(problem.demands.sum(axis=0, dtype=np.float64) > usable * (1 + _ROUNDING))
        or np.any(problem.least > problem.most)
        or np.any(problem.least[alone] > 0)
    ):
        return math.inf
    return _least_for_pairs(problem) + _least_for_sites(problem)


def partner_distances(problem: Problem, count: int) -> Reals:
    """At most the distance from any task to its nearest other, its next nearest, and so on."""
    slots = int(problem.slots.max())
    others = np.repeat(problem.distances.closest(count), min(slots, count))
    padded: Reals = np.concatenate([np.zeros(slots - 1), others, np.full(count, math.inf)])
    return padded[:count]


def _least_for_pairs(problem: Problem) -> float:
    """Gilmore and Lawler's idea: at best, each task has its heaviest partners nearest."""
    if not len(problem.pairs):
        return 0.0
    ends = np.concatenate([problem.pairs, problem.pairs[:, ::-1]])
    keys, which = np.unique(ends[:, 0] * problem.tasks + ends[:, 1], return_inverse=True)
    owners, weights = keys // problem.tasks, np.bincount(which, np.tile(problem.weights, 2))
    order = np.lexsort((-weights, owners))
    ranks = ranks_within(owners[order])
    return float((weights[order] * partner_distances(problem, ranks.max() + 1)[ranks]).sum() / 2)


def _least_for_sites(problem: Problem) -> float:
    costs = np.where(problem.slots > 0, problem.site_costs, math.inf)
    least = costs.min(axis=1)[problem.kinds] + problem.move_costs
    at_home = np.where(problem.homes == NOWHERE, math.inf, costs[problem.kinds, problem.homes])
    pinned = costs[problem.kinds, problem.pins] + problem.move_costs * (
        problem.pins != problem.homes
    )
    return float(np.where(problem.pins == NOWHERE, np.minimum(least, at_home), pinned).sum())
