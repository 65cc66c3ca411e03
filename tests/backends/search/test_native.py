"""Compiled loops against the same functions run by Python."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from graticule_backends.arrays import Ints
from graticule_backends.placement.search import Lattice, Limit, Problem, Table, shortest_paths
from graticule_backends.placement.search.flattening import rules_of, state_of
from graticule_backends.placement.search.moves import sweep
from graticule_backends.placement.search.native import bound
from graticule_backends.placement.search.records import BREACHES, COST


def dense(rng):
    return Problem(12, Lattice(4, 4), list(nx.complete_graph(12).edges), rng.random(66))


def wrapped(rng):
    return Problem(12, Lattice(5, 3, (True, False)), rng.integers(12, size=(20, 2)))


def constrained(rng):
    ring = [(node, (node + 1) % 12) for node in range(12)]
    return Problem(
        12,
        shortest_paths(13, ring, rng.random(12)),
        rng.integers(12, size=(20, 2)),
        slots=3,
        demands=rng.integers(1, 4, (12, 2)),
        capacities=[4, 5],
        site_costs=[rng.random(13)],
        homes=rng.integers(-1, 13, 12),
        move_costs=0.5,
        limits=[Limit(0, 1, most=0.4), Limit(2, 1, least=0.6)],
        spacing=Table(squareform(pdist(rng.random((13, 2))))),
    )


@pytest.mark.parametrize("make", [dense, wrapped, constrained])
def test_the_compiled_annealer_does_what_its_source_says(make):
    problem = make(np.random.default_rng(0))
    rules, start = rules_of(problem), np.arange(12)
    compiled, interpreted = (state_of(problem, rules, start, 7) for _ in range(2))
    bound(sweep, compiled)(2_000, 2.0, 1.0)
    sweep(interpreted, 2_000, 2.0, 1.0)
    assert compiled.node_of.tolist() == interpreted.node_of.tolist() != start.tolist()
    assert compiled.costs.tolist() == interpreted.costs.tolist()
    afresh = state_of(problem, rules, compiled.node_of, 0)
    assert compiled.costs[COST] == pytest.approx(afresh.costs[COST])
    assert compiled.counters[BREACHES] == afresh.counters[BREACHES]


@dataclass(frozen=True)
class Numbers:
    values: Ints


def total(numbers: Numbers) -> int:
    return sum(each for each in numbers.values)


def first(numbers: Numbers) -> int:
    return numbers.values[0]


def test_python_that_cannot_be_translated_is_named():
    with pytest.raises(TypeError, match="each for each"):
        bound(total, Numbers(np.arange(3)))


@pytest.mark.parametrize("values", [np.zeros(3), np.arange(6)[::2], np.zeros((2, 2), np.int64)])
def test_an_array_of_the_wrong_kind_is_refused(values):
    with pytest.raises(TypeError, match="flat array of int64"):
        bound(first, Numbers(values))
