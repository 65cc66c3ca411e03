"""Assigns tasks to nodes at least cost. It knows nothing of the language: arrays in, arrays out."""

from graticule_backends.placement.search.annealing import compile_ahead
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.metrics import (
    MOST_TABLE_NODES,
    Lattice,
    Table,
    shortest_paths,
)
from graticule_backends.placement.search.paths import Graph
from graticule_backends.placement.search.problem import NOWHERE, Limit, Problem
from graticule_backends.placement.search.strategy import Result, solve

__all__ = [
    "MOST_TABLE_NODES",
    "NOWHERE",
    "Budget",
    "Graph",
    "Lattice",
    "Limit",
    "Problem",
    "Result",
    "Table",
    "compile_ahead",
    "shortest_paths",
    "solve",
]
