"""Problems too large to enumerate, each built around an assignment whose cost is known."""

import math
import time

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from graticule_backends.placement.search import (
    Budget,
    Lattice,
    Limit,
    Problem,
    Table,
    shortest_paths,
    solve,
)
from graticule_backends.placement.search.partitioning import partitioned_start


def shuffled(graph, seed=0):
    numbers = np.random.default_rng(seed).permutation(len(graph))
    return np.array(nx.relabel_nodes(graph, dict(zip(graph, numbers, strict=True))).edges)


def hops(lattice, pairs, nodes):
    rows, columns = np.divmod(nodes[pairs], lattice.columns)
    return np.ptp(rows, axis=1) + np.ptp(columns, axis=1)


@pytest.mark.parametrize(
    ("shape", "chip", "kept", "heaviest", "excess"),
    [
        ((12, 12), (12, 12), 1, 1, 0),
        ((32, 32), (32, 32), 1, 9, 0),
        ((7, 40), (40, 7), 1, 1, 0),
        ((10, 14), (20, 20), 1, 1, 0),
        ((12, 12), (12, 12), 0.8, 9, 0.05),
        ((32, 32), (32, 32), 0.9, 9, 0.1),
        ((1, 400), (20, 20), 1, 9, 0),
        pytest.param((100, 100), (100, 100), 1, 1, 0, marks=pytest.mark.slow),
    ],
)
def test_a_shuffled_grid_is_put_back_together(shape, chip, kept, heaviest, excess):
    rng = np.random.default_rng(1)
    pairs = shuffled(nx.grid_2d_graph(*shape))
    pairs = pairs[rng.random(len(pairs)) < kept]
    weights, lattice = rng.integers(1, heaviest + 1, len(pairs)), Lattice(*chip)
    result = solve(Problem(math.prod(shape), lattice, pairs, weights), Budget(0.2))
    assert len(set(result.nodes)) == math.prod(shape)
    assert result.cost == weights @ hops(lattice, pairs, result.nodes)
    assert result.lower_bound == weights.sum()
    assert result.cost <= weights.sum() * (1 + excess)


def test_a_dense_problem_with_a_planted_optimum():
    # By the rearrangement inequality, nothing beats weights that fall as distances rise.
    lattice = Lattice(6, 5)
    hidden, pairs = np.random.default_rng(0).permutation(30), np.array(nx.complete_graph(30).edges)
    weights = 10 - hops(lattice, pairs, hidden)
    result = solve(Problem(30, lattice, pairs, weights), Budget(0.2))
    assert result.cost == weights @ hops(lattice, pairs, hidden)


def test_partitioning_gives_each_cluster_an_island_of_its_own():
    islands = nx.ring_of_cliques(8, 20)
    links = list(islands.to_directed().edges)
    table = shortest_paths(160, links, [1 if a // 20 == b // 20 else 30 for a, b in links])
    numbers = np.random.default_rng(0).permutation(160)
    pairs = numbers[np.array(nx.connected_caveman_graph(8, 20).edges)]
    problem = Problem(160, table, pairs, hierarchy=[np.arange(160) // 20])
    nodes = partitioned_start(problem, np.arange(160), Budget())
    assert sorted(nodes) == list(range(160))
    assert not np.ptp(nodes[numbers].reshape(8, 20) // 20, axis=1).any()


def test_every_constraint_is_kept_at_once():
    rng, lattice, tasks = np.random.default_rng(0), Lattice(10, 10), 240
    pairs = shuffled(nx.random_regular_graph(3, tasks, seed=0))
    sizes, is_special = rng.integers(1, 9, tasks), np.arange(tasks) % 12 == 0
    close, hot = np.arange(100, 160).reshape(-1, 2), list(nx.complete_graph(range(1, 7)).edges)
    problem = Problem(
        tasks,
        lattice,
        pairs,
        slots=3,
        demands=sizes[:, None],
        capacities=[12],
        kinds=is_special,
        site_costs=[np.zeros(100), np.where(np.arange(100) < 10, 0, math.inf)],
        pins=[-1] * (tasks - 1) + [99],
        limits=[Limit(*each, most=1) for each in close] + [Limit(*each, least=4) for each in hot],
        spacing=Table(squareform(pdist([divmod(node, 10) for node in range(100)]))),
    )
    nodes = solve(problem, Budget(0.1)).nodes
    assert np.bincount(nodes).max() <= 3
    assert np.bincount(nodes, sizes).max() <= 12
    assert nodes[is_special].max() < 10
    assert nodes[-1] == 99
    assert hops(lattice, close, nodes).max() <= 1
    assert all(math.dist(divmod(nodes[a], 10), divmod(nodes[b], 10)) >= 4 for a, b in hot)


@pytest.fixture(scope="module")
def tangle():
    pairs = shuffled(nx.random_regular_graph(3, 140, seed=0))
    problem = Problem(140, Lattice(13, 12), pairs)
    return problem, solve(problem, Budget(0.05))


def test_a_counted_budget_always_gives_the_same_answer(tangle):
    problem, result = tangle
    assert solve(problem, Budget(0.05)).nodes.tolist() == result.nodes.tolist()


def test_a_warm_start_is_never_made_worse(tangle):
    problem, result = tangle
    assert solve(problem, Budget(0.001), result.nodes).cost <= result.cost


def test_dear_moves_leave_the_old_tasks_where_they_were(tangle):
    problem, result = tangle
    pairs, homes = [*problem.pairs, (140, 5)], [*result.nodes, -1]
    grown = Problem(141, problem.distances, pairs, homes=homes, move_costs=100)
    assert solve(grown, Budget(0.01)).nodes[:140].tolist() == result.nodes.tolist()


def test_a_deadline_that_has_passed_still_gives_an_assignment(tangle):
    problem, _ = tangle
    assert len(set(solve(problem, Budget(deadline=time.monotonic())).nodes)) == 140


def test_a_one_way_ring_is_followed_in_its_own_direction():
    nodes = np.arange(40)
    pairs = shuffled(nx.cycle_graph(40, nx.DiGraph))
    result = solve(Problem(40, Table((nodes - nodes[:, None]) % 40), pairs), Budget(0.2))
    assert (result.cost, result.is_proved) == (40, True)
