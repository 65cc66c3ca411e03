"""The search against trying every assignment, with costs and constraints worked out afresh."""

import math
from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from graticule_backends.placement.search import (
    NOWHERE,
    Budget,
    Lattice,
    Limit,
    Problem,
    Table,
    shortest_paths,
    solve,
)
from graticule_backends.placement.search.annealing import Annealer, Found
from graticule_backends.placement.search.bounds import lower_bound
from graticule_backends.placement.search.exact import settle
from graticule_backends.placement.search.seating import seated

TASKS, NODES = 4, 6


class Case:
    """Each feature is present in about half of them."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)

        def maybe(value, otherwise=None):
            return value if rng.random() < 0.5 else otherwise

        unit = [1, 1e-12, math.pi][seed % 3]
        if rng.random() < 0.5:
            wraps = maybe(True, False), False
            metric = Lattice(3, 2, wraps)
            graph = nx.grid_2d_graph(3, 2, periodic=wraps)
            self.far = nx.floyd_warshall_numpy(graph, [(n % 3, n // 3) for n in range(NODES)])
        else:
            graph = nx.gnp_random_graph(NODES, 0.4, seed=seed, directed=True)
            costs = maybe(rng.random(graph.size()) + 0.1, rng.integers(1, 4, graph.size()))
            nx.set_edge_attributes(graph, dict(zip(graph.edges, costs, strict=True)), "weight")
            metric = shortest_paths(NODES, list(graph.edges), costs)
            self.far = nx.floyd_warshall_numpy(graph, range(NODES))
        self.pairs = rng.integers(TASKS, size=(6, 2))
        self.weights = maybe(rng.random(6), rng.integers(1, 9, 6)) * unit
        self.slots = maybe(rng.integers(0, 4, NODES), np.ones(NODES, int))
        self.demands = maybe(rng.integers(1, 5, (TASKS, 2)), np.zeros((TASKS, 0), int))
        self.capacities = rng.integers(2, 8, (NODES, self.demands.shape[1]))
        self.kinds = rng.integers(2, size=TASKS)
        sites = rng.choice([0, 1, 7, math.inf], (2, NODES)) * unit
        self.sites = maybe(sites, np.zeros((2, NODES)))
        self.pins = [maybe(rng.integers(NODES), NOWHERE), *[NOWHERE] * (TASKS - 1)]
        self.homes = maybe(rng.integers(NOWHERE, NODES, TASKS), [NOWHERE] * TASKS)
        self.move_cost = 3 * unit
        self.limits = [*maybe([Limit(0, 1, most=2.0)], []), *maybe([Limit(3, 2, least=2.0)], [])]
        self.positions = maybe(rng.random((NODES, 2)) * 4)
        self.problem = Problem(
            TASKS,
            metric,
            self.pairs,
            self.weights,
            slots=self.slots,
            demands=self.demands,
            capacities=self.capacities,
            kinds=self.kinds,
            site_costs=self.sites,
            pins=self.pins,
            homes=self.homes,
            move_costs=self.move_cost,
            limits=self.limits,
            spacing=None if self.positions is None else Table(squareform(pdist(self.positions))),
        )
        self.optimum = min(map(self.cost, product(range(NODES), repeat=TASKS)))

    def gap(self, a, b):
        if self.positions is None:
            return self.far[a, b]
        return math.dist(self.positions[a], self.positions[b])

    def cost(self, at):
        if (
            self.pins[0] not in (NOWHERE, at[0])
            or any(count > self.slots[node] for node, count in Counter(at).items())
            or any(not low <= self.gap(at[a], at[b]) <= high for a, b, low, high in self.limits)
            or any(
                sum(needs[task] for task in range(TASKS) if at[task] == node) > room[node]
                for needs, room in zip(self.demands.T, self.capacities.T, strict=True)
                for node in at
            )
        ):
            return math.inf
        pairs = zip(self.pairs, self.weights, strict=True)
        return (
            sum(weight * self.far[at[a], at[b]] for (a, b), weight in pairs)
            + sum(self.sites[self.kinds[task], at[task]] for task in range(TASKS))
            + sum(self.move_cost for t in range(TASKS) if self.homes[t] not in (NOWHERE, at[t]))
        )


def close_to(value):
    return pytest.approx(value, rel=2e-5, abs=0)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.sampled(20)
def test_each_method_agrees_with_brute_force(seed):
    case = Case(seed)
    problem, bound = case.problem, lower_bound(case.problem)
    assert bound <= case.optimum * (1 + 1e-6)
    result = solve(problem, Budget(0.3))
    assert result.is_proved
    assert result.cost == close_to(case.optimum)
    if math.isinf(case.optimum):
        assert result.nodes is None
        return
    assert case.cost(tuple(result.nodes)) == close_to(case.optimum)
    start = seated(problem, np.full(TASKS, NOWHERE))
    found, proved = settle(problem, Found(math.inf, start), Budget())
    assert (case.cost(tuple(found.nodes)), proved) == close_to((case.optimum, case.optimum))
    annealed = Annealer(problem, 0).run(start, 0.25, 100_000, seed, Budget())
    assert case.cost(tuple(annealed.nodes)) == close_to(case.optimum)


def test_more_tasks_than_slots_are_refused_by_counting():
    result = solve(Problem(101, Lattice(10, 10), [(0, 1)]))
    assert (result.nodes, result.is_proved) == (None, True)


def test_tasks_that_share_too_few_allowed_nodes_are_refused_by_matching():
    allowed = np.zeros((2, 900))
    allowed[1, 40:] = math.inf
    kinds = np.arange(500) < 41
    result = solve(Problem(500, Lattice(30, 30), kinds=kinds, site_costs=allowed))
    assert (result.nodes, result.is_proved) == (None, True)


def test_a_large_problem_without_an_answer_is_not_called_impossible():
    triangle = [Limit(a, b, most=1) for a, b in ((0, 1), (1, 2), (2, 0))]
    result = solve(Problem(3, Lattice(30, 30), limits=triangle), Budget(0.1))
    assert (result.nodes, result.is_proved) == (None, False)


@pytest.mark.parametrize(
    "wrong",
    [
        {"pairs": [(0, 2)]},
        {"pairs": [(0, 1)], "weights": [-1]},
        {"pairs": [(0, 1)], "weights": [math.nan]},
        {"pins": [4, 0]},
        {"kinds": [0, 1]},
        {"site_costs": [[0, 0, 0, math.nan]]},
        {"limits": [Limit(0, 2)]},
        {"spacing": Table(np.zeros((3, 3)))},
    ],
)
def test_arrays_that_compiled_code_could_not_trust_are_refused(wrong):
    with pytest.raises(ValueError, match=list(wrong)[-1]):
        Problem(2, Lattice(2, 2), **wrong)
