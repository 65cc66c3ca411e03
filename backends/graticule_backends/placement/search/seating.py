"""Makes a wished-for assignment keep to slots, pins and the nodes that each task can be on."""

from collections import deque

import numpy as np

from graticule_backends.arrays import Ints, ranks_within, rows_of
from graticule_backends.placement.search.problem import NOWHERE, Problem


def seated(problem: Problem, wishes: Ints) -> Ints | None:
    """None only if there is no such assignment. Capacities are kept to where that is easy."""
    nodes = np.where(problem.pins == NOWHERE, wishes, problem.pins)
    can_stay = (
        (nodes != NOWHERE)
        & np.isfinite(problem.site_costs[problem.kinds, nodes])
        & np.all(problem.demands <= problem.capacities[nodes], axis=1)
    )
    staying = np.flatnonzero(can_stay)
    staying = staying[np.lexsort((problem.pins[staying] == NOWHERE, nodes[staying]))]
    staying = staying[ranks_within(nodes[staying]) < problem.slots[nodes[staying]]]
    seating = _Seating(problem, staying, nodes)
    waiting = np.flatnonzero(seating.nodes == NOWHERE)
    sizes = (problem.demands[waiting] / np.maximum(problem.capacities.max(axis=0), 1)).sum(axis=1)
    for task in waiting[np.argsort(-sizes, kind="stable")]:
        if not seating.seat(task, nodes[task]):
            return None
    return seating.nodes


class _Seating:
    def __init__(self, problem: Problem, staying: Ints, wishes: Ints) -> None:
        self._problem = problem
        self.nodes = np.full(problem.tasks, NOWHERE)
        self.nodes[staying] = wishes[staying]
        self._room = problem.slots - np.bincount(wishes[staying], minlength=problem.nodes)
        self._spare = problem.capacities.copy()
        np.subtract.at(self._spare, wishes[staying], problem.demands[staying])
        self._starts, order = rows_of(problem.pairs.T.ravel(), problem.tasks)
        self._partners = problem.pairs[:, ::-1].T.ravel()[order]
        # Tasks with the same label can be on the same nodes.
        needs = np.column_stack([problem.kinds, problem.pins, problem.demands])
        self._labels = np.unique(needs, axis=0, return_inverse=True)[1].ravel()

    def seat(self, task: int, wish: int) -> bool:
        """Moves others along if it must: a search for an augmenting path."""
        problem = self._problem
        if wish == NOWHERE:
            partners = self.nodes[self._partners[self._starts[task] : self._starts[task + 1]]]
            wish = partners.max(initial=NOWHERE)
        taker = np.full(problem.nodes, NOWHERE)  # who would take a seat that came free there
        queue, queued = deque([task]), {self._labels[task]}
        while queue:
            mover = queue.popleft()
            reached = np.isfinite(problem.costs_of(mover)) & (taker == NOWHERE)
            taker[reached] = mover
            if len(free := np.flatnonzero(reached & (self._room > 0))):
                node = self._choice(mover, free, wish if mover == task else self.nodes[mover])
                while node != NOWHERE:
                    node = self._move(taker[node], node)
                return True
            guests = np.flatnonzero((self.nodes != NOWHERE) & reached[self.nodes])
            labels, firsts = np.unique(self._labels[guests], return_index=True)
            queue.extend(
                guests[i] for i, label in zip(firsts, labels, strict=True) if label not in queued
            )
            queued.update(labels)
        return False

    def _choice(self, task: int, free: Ints, wish: int) -> int:
        fits = np.all(self._problem.demands[task] <= self._spare[free], axis=1)
        free = free[fits] if fits.any() else free
        nearest = 0 if wish == NOWHERE else np.argmin(self._problem.distances.between(wish, free))
        return int(free[nearest])

    def _move(self, task: int, node: int) -> int:
        """Returns the node that it left."""
        left = int(self.nodes[task])
        self.nodes[task] = node
        for changed, sign in ((node, -1), (left, 1)):
            if changed != NOWHERE:
                self._room[changed] += sign
                self._spare[changed] += sign * self._problem.demands[task]
        return left
