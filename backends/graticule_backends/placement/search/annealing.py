"""One run of simulated annealing.

The temperature is steered so that a falling share of moves go uphill, whatever the unit of cost.
"""

import math
from threading import Event, Thread
from typing import NamedTuple

import numpy as np

from graticule_backends.arrays import Ints
from graticule_backends.placement.search.bounds import meets
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.flattening import rules_of, state_of
from graticule_backends.placement.search.moves import sweep
from graticule_backends.placement.search.native import bound, compiled
from graticule_backends.placement.search.problem import Problem
from graticule_backends.placement.search.records import BEST_COST, BREACHES, UPHILL

_FROZEN = 0.001  # the share of moves that go uphill at the end
_QUENCH = 0.97  # of the run; after that none do
_STEPS = 100
_FEWEST_MOVES, _MOST_WORK = 1_000, 500_000  # in a step
_TRAPPED, _STIFFEST = 100, 1e9  # pressure, as a multiple of the temperature


def compile_ahead() -> None:
    """Lets another core compile the inner loop while the caller gets its problem ready."""
    Thread(target=compiled, args=[sweep]).start()


class Found(NamedTuple):
    """`nodes` keeps to slots, pins and forbidden nodes. If it breaches more, the cost is `inf`."""

    cost: float
    nodes: Ints

    @staticmethod
    def at(problem: Problem, nodes: Ints) -> "Found":
        return Found(problem.cost(nodes) if problem.allows(nodes) else math.inf, nodes)


class Annealer:
    def __init__(self, problem: Problem, lower_bound: float) -> None:
        self.problem, self.lower_bound = problem, lower_bound
        self._rules = rules_of(problem)
        entries = (problem.pairs.size + problem.limited.size) / problem.tasks
        self.work_a_move = 8 + (math.sqrt(problem.nodes) if self._rules.is_dense else 2 * entries)
        steps = problem.distances.closest(problem.distances.near.shape[1] - 1)
        step = min(steps[np.isfinite(steps) & (steps > 0)], default=problem.distances.longest)
        sites = problem.site_costs[np.isfinite(problem.site_costs)]
        pulls = step * np.median(problem.weights) if len(problem.weights) else 0
        self._unit = float(pulls or np.ptp(sites) or problem.move_costs.max() or 1)

    def run(
        self,
        start: Ints,
        heat: float,
        moves: float,
        seed: int,
        budget: Budget,
        is_over: Event | None = None,
    ) -> Found:
        """`heat` is the share of moves that go uphill at first. It hurries to meet a deadline."""
        state = state_of(self.problem, self._rules, start, seed)
        step = bound(sweep, state)
        seconds = budget.seconds_left
        stride = int(max(min(moves / _STEPS, _MOST_WORK / self.work_a_move), _FEWEST_MOVES))
        temperature, stiffness = self._unit / 4, 4.0
        done, progress = 0, 0.0
        while progress < 1 and self._rules.movable_count and not (is_over and is_over.is_set()):
            state.counters[UPHILL] = 0
            is_quenching = max(progress, (done + stride) / moves) >= _QUENCH
            step(stride, 0.0 if is_quenching else temperature, temperature * stiffness)
            if meets(state.costs[BEST_COST], self.lower_bound):
                break
            wanted = stride * heat * (_FROZEN / heat) ** progress
            temperature *= min(max((wanted + 1) / (state.counters[UPHILL] + 1), 0.2), 5) ** 0.3
            temperature = min(max(temperature, self._unit / _STIFFEST), self._unit * _STIFFEST)
            stiffness *= 1.3 if state.counters[BREACHES] else 0.8
            stiffness = min(max(stiffness, 1), _STIFFEST)
            if (
                stiffness > _TRAPPED
                and progress < _QUENCH / 2
                and math.isinf(state.costs[BEST_COST])
            ):
                stiffness = 1  # the way out leads through more breaches
            done += stride
            progress = done / moves
            if math.isfinite(seconds):
                progress = max(progress, 1 - budget.seconds_left / seconds if seconds else 1)
        is_feasible = math.isfinite(state.costs[BEST_COST])
        return Found.at(self.problem, state.best if is_feasible else state.node_of)
