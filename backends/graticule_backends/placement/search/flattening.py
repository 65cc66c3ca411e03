"""Lays a problem and an assignment out as the annealer's inner loop wants them."""

import math

import numpy as np

from graticule_backends.arrays import Ints, rows_of
from graticule_backends.placement.search import records
from graticule_backends.placement.search.metrics import Metric, Table
from graticule_backends.placement.search.problem import NOWHERE, Problem
from graticule_backends.placement.search.records import Ruler, Rules, State

# With this many pairs a task, it is quicker to keep every task's cost on every node up to date.
_DENSE_DEGREE = 8
_MOST_DENSE = 256
_PADDING = 32  # keeps two threads' counters out of one cache line


def rules_of(problem: Problem) -> Rules:
    tasks, nodes, distances = problem.tasks, problem.nodes, problem.distances
    pair_starts, pair_order = rows_of(problem.pairs.T.ravel(), tasks)
    limit_starts, limit_order = rows_of(problem.limited.T.ravel(), tasks)
    far = 2 * distances.longest
    is_dense = (
        distances.is_symmetric
        and max(tasks, nodes) <= _MOST_DENSE
        and problem.pairs.size >= _DENSE_DEGREE * tasks
    )
    dense_weights = np.zeros((tasks, tasks) if is_dense else (0, 0))
    if is_dense:
        dense_weights[*problem.pairs.T] = problem.weights
    everywhere = np.arange(nodes if is_dense else 0)
    movable = np.flatnonzero(problem.pins == NOWHERE)
    return Rules(
        tasks=tasks,
        nodes=nodes,
        distances=_ruler(distances),
        far=far,
        is_connected=distances.is_connected,
        pair_starts=pair_starts,
        partners=problem.pairs[:, ::-1].T.ravel()[pair_order],
        weights=np.tile(problem.weights, 2)[pair_order],
        is_inward=(pair_order >= len(problem.pairs)) * np.int64(not distances.is_symmetric),
        movable_count=len(movable),
        movable=movable,
        is_pinned=(problem.pins != NOWHERE).astype(np.int64),
        near_count=distances.near.shape[1],
        near=distances.near.ravel(),
        slots=problem.slots,
        has_site_costs=bool(problem.site_costs.any() or problem.move_costs.any()),
        kinds=problem.kinds,
        site_costs=problem.site_costs.ravel(),
        homes=problem.homes,
        move_costs=problem.move_costs,
        is_constrained=problem.demands.size + len(limit_order) > 0 or not distances.is_connected,
        resources=problem.demands.shape[1],
        demands=problem.demands.ravel(),
        capacities=problem.capacities.ravel(),
        resource_scales=1 / np.maximum(problem.demands.mean(axis=0), 1),
        spacing=_ruler(problem.spacing),
        spacing_scale=math.sqrt(nodes) / (problem.spacing.longest or 1),
        limit_starts=limit_starts,
        limited=problem.limited[:, ::-1].T.ravel()[limit_order],
        is_second=(limit_order >= len(problem.limited)).astype(np.int64),
        least=np.tile(problem.least, 2)[limit_order],
        most=np.tile(problem.most, 2)[limit_order],
        is_dense=is_dense,
        dense_weights=(dense_weights + dense_weights.T).ravel(),
        dense_distances=np.minimum(distances.between(everywhere[:, None], everywhere), far).ravel(),
        thresholds=-np.log((np.arange(records.THRESHOLDS) + 0.5) / records.THRESHOLDS).round(9),
    )


def _ruler(metric: Metric) -> Ruler:
    if isinstance(metric, Table):
        unused = np.empty(0)
        return Ruler(True, len(metric), metric.matrix.ravel(), unused, unused, 0, 0)
    x, y = metric.layout.T.copy()
    x_period, y_period = np.where(metric.wraps, (metric.columns, metric.rows), math.inf)
    return Ruler(False, len(metric), np.empty(0, np.float32), x, y, x_period, y_period)


def state_of(problem: Problem, rules: Rules, nodes: Ints, seed: int) -> State:
    """The assignment keeps to slots, pins and forbidden nodes, and may breach anything else."""
    order = np.argsort(nodes, kind="stable")
    is_first = np.concatenate([[True], np.diff(nodes[order]) != 0])
    first_guest, next_guest = np.full(rules.nodes, records.NONE), np.full(rules.tasks, records.NONE)
    first_guest[nodes[order[is_first]]] = order[is_first]
    next_guest[order[:-1]] = np.where(is_first[1:], records.NONE, order[1:])
    pulls = np.empty(0)
    if rules.is_dense:
        weights = rules.dense_weights.reshape(rules.tasks, -1)
        pulls = np.einsum(
            "tu,un->tn", weights, rules.dense_distances.reshape(rules.nodes, -1)[nodes]
        )
    loads = problem.loads(nodes)
    lengths = problem.distances.between(*nodes[problem.pairs.T])
    gaps = problem.spacing.between(*nodes[problem.limited.T])
    breaches = (
        np.count_nonzero(loads > problem.capacities)
        + np.count_nonzero((gaps < problem.least) | (gaps > problem.most))
        + np.count_nonzero(np.isinf(lengths))
    )
    cost = (problem.weights * np.minimum(lengths, rules.far)).sum() + problem.site_cost(nodes)
    return State(
        rules,
        node_of=nodes.copy(),
        best=nodes.copy(),
        guest_counts=np.bincount(nodes, minlength=rules.nodes),
        first_guest=first_guest,
        next_guest=next_guest,
        loads=loads.ravel(),
        pulls=pulls.ravel(),
        shift=np.empty(rules.nodes if rules.is_dense else 0),
        costs=np.pad([cost, math.inf], (0, _PADDING)),
        counters=np.pad(np.array([seed, breaches, 0], np.int64), (0, _PADDING)),
    )
