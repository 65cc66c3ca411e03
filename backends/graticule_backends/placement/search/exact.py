"""Settles small problems with CP-SAT."""

import math
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from graticule_backends import cp_sat
from graticule_backends.arrays import Flags, Reals
from graticule_backends.placement.search.annealing import Found
from graticule_backends.placement.search.bounds import partner_distances
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.metrics import Lattice
from graticule_backends.placement.search.problem import Problem

_DETERMINISTIC_TIME = 1.5
_STEPS, _COSTS = 2**22, 2**46  # the most units in a distance, and in a term of the cost
_PRECISION = 1e-5  # of a proof: distances are in single precision, and CP-SAT takes only integers
_DENOMINATORS = np.arange(1, 1001)


def settle(problem: Problem, known: Found, budget: Budget) -> tuple[Found, float]:
    """The better of what is known and what is found, and a lower bound."""
    model = _Model(problem)
    if math.isfinite(known.cost):
        model.beat(known)
    if budget.deadline is None:
        limit = {"max_deterministic_time": _DETERMINISTIC_TIME * budget.effort}
    else:
        limit = {"max_time_in_seconds": budget.seconds_left}
    solver, is_found, is_proved = cp_sat.solve(model.model, **limit)
    if is_found:
        nodes = [next(n for n, there in row.items() if solver.value(there)) for row in model.at]
        known = min(known, Found.at(problem, np.array(nodes)), key=lambda found: found.cost)
    if not is_proved:
        return known, 0.0
    doubt = 2 * model.rounding
    return known, known.cost if doubt <= _PRECISION * known.cost else known.cost - doubt


def _unit_of(values: Reals, otherwise: float) -> float:
    """Something of which they are all whole multiples, if there is one that is not tiny."""
    values = np.unique(values[np.isfinite(values) & (values > 0)])
    if not len(values):
        return 1.0
    if values[-1] <= _STEPS and np.all(values % 1 == 0):
        return float(np.gcd.reduce(values.astype(np.int64)))
    for unit in values[0] / _DENOMINATORS:
        multiples = values / unit
        if multiples[-1] <= _STEPS and np.allclose(multiples, multiples.round(), 2e-7, 0):
            return float(unit)
    return otherwise


class _Model:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.model = model = cp_model.CpModel()
        sites = np.array([problem.costs_of(task) for task in range(problem.tasks)])
        self.at = [
            {int(node): model.new_bool_var("") for node in np.flatnonzero(np.isfinite(row))}
            for row in sites
        ]
        for row in self.at:
            model.add_exactly_one(row.values())
        self._keep_capacities()
        self._keep_limits()
        everywhere = np.arange(problem.nodes)
        distances = problem.distances.between(everywhere[:, None], everywhere)
        self._step = _unit_of(distances, problem.distances.longest / _STEPS)
        self._steps = np.round(distances / self._step)
        self._coordinates: dict[int, list[cp_model.IntVar]] = {}
        lengths = [self._length(first, second) for first, second in problem.pairs.tolist()]
        self._spread_partners(lengths)
        finite = np.where(np.isfinite(sites), sites, 0)
        dearest = max(finite.max(), problem.weights.max(initial=0) * problem.distances.longest)
        unit = _unit_of(np.append(problem.weights * self._step, finite), dearest / _COSTS)
        self._weights = np.round(problem.weights * self._step / unit)
        self._sites = np.round(finite / unit)
        self._objective = cp_model.LinearExpr.weighted_sum(
            lengths, self._weights.astype(np.int64).tolist()
        ) + sum(self._chosen(task, row) for task, row in enumerate(self._sites))
        model.minimize(self._objective)
        true = np.unique(distances[np.isfinite(distances)])
        modelled = self._weights[:, None] * np.round(true / self._step) * unit
        self.rounding = float(
            np.abs(modelled - problem.weights[:, None] * true).max(axis=1).sum()
            + np.abs(self._sites * unit - finite).max(axis=1).sum()
        )
        self._break_symmetry(sites)

    def beat(self, known: Found) -> None:
        lengths = self._steps[*known.nodes[self._problem.pairs.T]]
        sites = self._sites[np.arange(self._problem.tasks), known.nodes]
        terms = zip(self._weights.tolist(), lengths.tolist(), strict=True)
        self.model.add(self._objective < sum(int(a) * int(b) for a, b in terms) + int(sites.sum()))

    def _break_symmetry(self, sites: Reals) -> None:
        """Where mirroring changes nothing, the busiest task may as well be in the first quarter."""
        problem, lattice = self._problem, self._problem.distances
        by_node = (sites.T, problem.slots, problem.capacities)
        is_uniform = all(np.all(values == values[0]) for values in by_node)
        if isinstance(lattice, Lattice) and problem.spacing is lattice and is_uniform:
            loads = np.bincount(problem.pairs.ravel(), np.repeat(problem.weights, 2), problem.tasks)
            last = np.where(lattice.wraps, 0, lattice.cells[-1] // 2)
            for node, is_there in self.at[np.argmax(loads)].items():
                if np.any(lattice.cells[node] > last):
                    self.model.add(is_there == 0)

    def _chosen(self, task: int, values: Any) -> Any:
        """The value for the task's node."""
        row = self.at[task]
        return cp_model.LinearExpr.weighted_sum(list(row.values()), [int(values[n]) for n in row])

    def _keep_capacities(self) -> None:
        problem = self._problem
        for node in range(problem.nodes):
            tasks = [task for task, row in enumerate(self.at) if node in row]
            guests = [self.at[task][node] for task in tasks]
            self.model.add(cp_model.LinearExpr.sum(guests) <= int(problem.slots[node]))
            for demands, capacity in zip(
                problem.demands[tasks].T.tolist(), problem.capacities[node].tolist(), strict=True
            ):
                if sum(demands) > capacity:
                    self.model.add(cp_model.LinearExpr.weighted_sum(guests, demands) <= capacity)

    def _keep_limits(self) -> None:
        problem = self._problem
        everywhere = np.arange(problem.nodes)
        gaps = problem.spacing.between(everywhere[:, None], everywhere)
        for ends, least, most in zip(problem.limited, problem.least, problem.most, strict=True):
            self._restrict(ends[0], ends[1], (least <= gaps) & (gaps <= most))
        if not problem.distances.is_connected:
            is_reachable = np.isfinite(problem.distances.between(everywhere[:, None], everywhere))
            for first, second in problem.pairs:
                self._restrict(first, second, is_reachable)

    def _restrict(self, first: int, second: int, is_allowed: Flags) -> None:
        for node, is_there in self.at[first].items():
            options = [each for other, each in self.at[second].items() if is_allowed[node, other]]
            self.model.add_bool_or([~is_there, *options])

    def _length(self, first: int, second: int) -> cp_model.IntVar:
        """At least the pair's distance, in steps."""
        model, metric = self.model, self._problem.distances
        steps = np.where(np.isfinite(self._steps), self._steps, 0)
        length = model.new_int_var(0, int(steps.max()), "")
        if isinstance(metric, Lattice) and not any(metric.wraps):
            gaps = [model.new_int_var(0, size - 1, "") for size in (metric.columns, metric.rows)]
            for gap, a, b in zip(
                gaps, self._cell(first, metric), self._cell(second, metric), strict=True
            ):
                model.add_abs_equality(gap, a - b)
            model.add(length == sum(gaps))
            return length
        for node, is_there in self.at[first].items():
            model.add(length >= self._chosen(second, steps[node])).only_enforce_if(is_there)
        return length

    def _cell(self, task: int, lattice: Lattice) -> list[cp_model.IntVar]:
        if task not in self._coordinates:
            cell = [self.model.new_int_var(0, int(axis.max()), "") for axis in lattice.cells.T]
            for coordinate, axis in zip(cell, lattice.cells.T, strict=True):
                self.model.add(coordinate == self._chosen(task, axis))
            self._coordinates[task] = cell
        return self._coordinates[task]

    def _spread_partners(self, lengths: list[cp_model.IntVar]) -> None:
        """Only so many partners can be close. The solver is slow to learn this for itself."""
        problem = self._problem
        nearest = np.round(partner_distances(problem, problem.tasks) / self._step)
        partners: list[dict[int, cp_model.IntVar]] = [{} for _ in self.at]
        for index in np.argsort(-problem.weights, kind="stable"):
            first, second = problem.pairs[index]
            partners[first][second] = partners[second][first] = lengths[index]
            self.model.add(lengths[index] >= int(nearest[0]))
        for row in partners:
            for count in range(2, len(row) + 1):
                self.model.add(sum(list(row.values())[:count]) >= int(nearest[:count].sum()))
