"""Starts for a task graph that has much the shape of the chip's own rows and columns.

Hops between such tasks are rows plus columns between their nodes, or more where pairs are missing.
Fitting places to the hops finds most tasks' nodes outright, which annealing alone would not.
"""

from collections.abc import Iterator

import numpy as np

from graticule_backends.arrays import Ints, Reals
from graticule_backends.placement.search.annealing import Annealer
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.metrics import Lattice
from graticule_backends.placement.search.paths import Graph
from graticule_backends.placement.search.problem import NOWHERE, Problem
from graticule_backends.placement.search.seating import seated
from graticule_backends.placement.search.walks import components

_MOST_PAIRS = 2.5  # a task
_PIVOTS = 192
_FEWEST_PIVOTS, _MOST_HOPS = 64, 400_000
_ITERATIONS = 100
_SHORTCUT, _DETOUR = 2.0, 0.1  # the most that one pivot pulls and pushes, as detours mean little
_SNAP = 0.05  # of the way to a whole row and column, each iteration
_ADJACENT = 0.6  # the share of pairs that must come out side by side
_HOLD = 0.5  # in hops: what it costs a task to leave its traced node
_HEAT, _MOVES_A_TASK, _MOST_MOVES = 0.08, 3_000, 10_000_000


def traced_starts(problem: Problem, rough: Ints, budget: Budget) -> Iterator[Ints]:
    """`rough` says which way round the graph lies."""
    columns, rows = (np.unique(x, return_inverse=True)[1] for x in problem.distances.layout.T)
    lattice = Lattice(int(columns.max()) + 1, int(rows.max()) + 1)
    if len(problem.pairs) > _MOST_PAIRS * problem.tasks or len(lattice) > 2 * problem.nodes:
        return
    tasks = np.array(max(components(problem), key=len))
    node_at = np.full((lattice.columns, lattice.rows), NOWHERE)
    node_at[columns, rows] = np.arange(problem.nodes)
    pairs = problem.pairs[np.isin(problem.pairs[:, 0], tasks)]
    best, homes = _ADJACENT, None
    # Far pivots set a whole graph straight. Where pairs are missing their detours stretch it.
    for is_local in (False, True):
        places = _fitted(
            problem, tasks, np.stack([columns, rows])[:, rough[tasks]], is_local, budget
        )
        phases = np.angle(np.exp(2j * np.pi * places).mean(axis=1, keepdims=True)) / (2 * np.pi)
        x, y = np.round(places - phases).astype(np.int64)
        cells = np.zeros((2, problem.tasks), np.int64)
        cells[:, tasks] = _shifted_into(x, lattice.columns), _shifted_into(y, lattice.rows)
        if (adjacent := np.mean(np.ptp(cells[:, pairs], axis=2).sum(axis=0) == 1)) > best:
            best, homes = adjacent, np.full(problem.tasks, NOWHERE)
            homes[tasks] = node_at[*cells[:, tasks]]
            yield homes
    if homes is None:
        return
    # Equal weights, because heavy pairs would freeze before the light ones had found their places.
    hop = problem.distances.closest(1)[0]
    held = Problem(
        problem.tasks,
        problem.distances,
        problem.pairs,
        slots=problem.slots,
        homes=homes,
        move_costs=_HOLD * hop if np.isfinite(hop) else 0,
    )
    if budget.seconds_left and (start := seated(held, homes)) is not None:
        moves = budget.effort * min(_MOVES_A_TASK * problem.tasks, _MOST_MOVES)
        yield Annealer(held, 0).run(start, _HEAT, moves, 0, budget).nodes


def _fitted(problem: Problem, tasks: Ints, rough: Ints, is_local: bool, budget: Budget) -> Reals:
    """A row of columns and a row of rows, by robust city-block scaling against some pivots."""
    count = min(_PIVOTS, max(_MOST_HOPS // len(tasks), _FEWEST_PIVOTS))
    pivots = np.random.default_rng(0).permutation(len(tasks))[:count]
    graph = Graph.undirected(problem.tasks, problem.pairs)
    hops = np.ascontiguousarray(graph.lengths_from(tasks[pivots])[:, tasks])
    places = np.ascontiguousarray(rough, np.float32)
    trust = 1 / np.square(hops + 2) if is_local else np.ones_like(hops)
    trust /= trust.sum(axis=0)
    for iteration in range(_ITERATIONS):
        if not budget.seconds_left:
            break
        gaps = places[:, None] - places[:, pivots, None]
        errors = hops - np.abs(gaps).sum(axis=0)
        errors = np.clip(errors, -_SHORTCUT, max(_SHORTCUT * 0.85**iteration, _DETOUR))
        places += np.einsum("apt,pt->at", np.clip(gaps, -1, 1, out=gaps), errors * trust)
        places += is_local * _SNAP * (np.round(places) - places)
    return places.astype(np.float64)


def _shifted_into(coordinates: Ints, size: int) -> Ints:
    """By as little as brings the most of them within the size."""
    shifts = np.array(sorted(range(-int(coordinates.max()), size - coordinates.min()), key=abs))
    ordered = np.sort(coordinates)
    inside = np.searchsorted(ordered, size - shifts) - np.searchsorted(ordered, -shifts)
    return np.asarray(np.clip(coordinates + shifts[np.argmax(inside)], 0, size - 1))
