"""Tasks to assign to nodes, as arrays."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graticule_backends.arrays import Ints, Reals
from graticule_backends.placement.search.metrics import Metric

NOWHERE = -1
_SLACK = 1e-6  # tables are in single precision


class Limit(NamedTuple):
    """The spacing from the first task's node to the second's lies between two bounds."""

    first: int
    second: int
    least: float = 0.0
    most: float = math.inf


class Problem:
    """The cost is `weight × distance` for each pair, plus each task's cost for being where it is.

    `slots`, `demands` and `capacities` bound the tasks on a node and their total need of each
    resource. `kinds` picks each task's row of `site_costs`, in which `inf` forbids a node. A task
    away from its entry in `homes` adds its entry in `move_costs`. `limits` are measured in
    `spacing`. `hierarchy` has a row of group labels for each level, the outermost first.
    """

    def __init__(
        self,
        tasks: int,
        distances: Metric,
        pairs: ArrayLike = (),
        weights: ArrayLike = 1.0,
        *,
        slots: ArrayLike = 1,
        demands: ArrayLike | None = None,
        capacities: ArrayLike | None = None,
        kinds: ArrayLike | None = None,
        site_costs: ArrayLike | None = None,
        pins: ArrayLike | None = None,
        homes: ArrayLike | None = None,
        move_costs: ArrayLike | None = None,
        limits: Iterable[Limit] = (),
        spacing: Metric | None = None,
        hierarchy: ArrayLike | None = None,
    ) -> None:
        nodes = len(distances)
        self.tasks, self.nodes, self.distances = tasks, nodes, distances
        self.spacing: Metric = distances if spacing is None else spacing
        self.slots: Ints = np.minimum(_filled(slots, 1, nodes), tasks)
        resources = 0 if demands is None else np.shape(demands)[1]
        self.demands: Ints = _filled(demands, 0, tasks, resources)
        self.capacities: Ints = _filled(capacities, 0, nodes, resources)
        self.kinds: Ints = _filled(kinds, 0, tasks)
        rows = 1 if site_costs is None else len(np.atleast_2d(site_costs))
        self.site_costs: Reals = _filled(site_costs, 0.0, rows, nodes)
        self.pins: Ints = _filled(pins, NOWHERE, tasks)
        self.homes: Ints = _filled(homes, NOWHERE, tasks)
        self.move_costs: Reals = _filled(move_costs, 0.0, tasks) * (self.homes != NOWHERE)
        self.hierarchy: Ints = np.asarray(() if hierarchy is None else hierarchy, np.int64)
        self.hierarchy = self.hierarchy.reshape(self.hierarchy.size // max(nodes, 1), nodes)
        listed = np.array(list(limits), np.float64).reshape(-1, len(Limit._fields))
        self.limited: Ints = listed[:, :2].astype(np.int64)
        self.least: Reals = listed[:, 2] * (1 - _SLACK)
        self.most: Reals = listed[:, 3] * (1 + _SLACK)
        ends = np.asarray(pairs, np.int64).reshape(-1, 2)
        amounts = _filled(weights, 1.0, len(ends))
        self._check(ends, amounts)
        self.pairs, self.weights = _merged(tasks, ends, amounts, distances.is_symmetric)

    def _check(self, ends: Ints, weights: Reals) -> None:
        ranges: dict[str, tuple[NDArray[Any], float, float]] = {
            "pairs": (ends, 0, self.tasks),
            "weights": (weights, 0, math.inf),
            "limits": (self.limited, 0, self.tasks),
            "slots": (self.slots, 0, math.inf),
            "demands": (self.demands, 0, math.inf),
            "capacities": (self.capacities, 0, math.inf),
            "kinds": (self.kinds, 0, len(self.site_costs)),
            "site_costs": (np.minimum(self.site_costs, 1), 0, math.inf),
            "pins": (self.pins, NOWHERE, self.nodes),
            "homes": (self.homes, NOWHERE, self.nodes),
            "move_costs": (self.move_costs, 0, math.inf),
        }
        for name, (values, least, beyond) in ranges.items():
            if not np.all((values >= least) & (values < beyond)):
                raise ValueError(f"`{name}` must be at least {least} and less than {beyond}")
        if len(self.spacing) != self.nodes:
            raise ValueError("`spacing` and `distances` must have the same nodes")

    def cost(self, nodes: ArrayLike) -> float:
        at = np.asarray(nodes, np.int64)
        return self.pair_cost(at) + self.site_cost(at)

    def pair_cost(self, nodes: Ints) -> float:
        return float((self.weights * self.distances.between(*nodes[self.pairs.T])).sum())

    def site_cost(self, nodes: Ints) -> float:
        moving = self.move_costs * (nodes != self.homes)
        return float((self.site_costs[self.kinds, nodes] + moving).sum())

    def allows(self, nodes: ArrayLike) -> bool:
        at = np.asarray(nodes, np.int64)
        if at.shape != (self.tasks,) or not np.all((at >= 0) & (at < self.nodes)):
            return False
        gaps = self.spacing.between(at[self.limited[:, 0]], at[self.limited[:, 1]])
        return bool(
            np.all(np.bincount(at, minlength=self.nodes) <= self.slots)
            and np.all(self.loads(at) <= self.capacities)
            and np.all((self.pins == NOWHERE) | (self.pins == at))
            and np.all((self.least <= gaps) & (gaps <= self.most))
            and math.isfinite(self.cost(at))
        )

    def loads(self, nodes: Ints) -> Ints:
        loads = np.zeros_like(self.capacities)
        np.add.at(loads, nodes, self.demands)
        return loads

    def costs_of(self, task: int) -> Reals:
        """What the task alone costs on each node, with `inf` where it cannot be."""
        everywhere = np.arange(self.nodes)
        fits = (self.slots > 0) & np.all(self.demands[task] <= self.capacities, axis=1)
        if self.pins[task] != NOWHERE:
            fits &= everywhere == self.pins[task]
        moving = self.move_costs[task] * (everywhere != self.homes[task])
        return np.where(fits, self.site_costs[self.kinds[task]] + moving, np.inf)


def _filled(given: ArrayLike | None, default: float, *shape: int) -> NDArray[Any]:
    element = np.int64 if isinstance(default, int) else np.float64
    values = np.asarray(default if given is None else given, element)
    return np.array(np.broadcast_to(values, shape), order="C")


def _merged(tasks: int, ends: Ints, weights: Reals, is_symmetric: bool) -> tuple[Ints, Reals]:
    """Each pair that can cost anything, once."""
    matters = (ends[:, 0] != ends[:, 1]) & (weights > 0)
    ends = np.sort(ends[matters], axis=1) if is_symmetric else ends[matters]
    keys, which = np.unique(ends[:, 0] * tasks + ends[:, 1], return_inverse=True)
    totals = np.bincount(which, weights[matters], len(keys)).astype(np.float64)
    return np.stack(np.divmod(keys, max(tasks, 1)), axis=1), totals
