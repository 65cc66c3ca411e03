"""Starts on a torus, for a task graph that is made of squares.

No flat drawing of such a graph need exist. Its squares are laid side by side instead, and the
columns and rows that they reach are wrapped round the chip.
"""

from collections.abc import Iterator

import numpy as np

from graticule_backends.arrays import Ints
from graticule_backends.placement.search.metrics import Lattice
from graticule_backends.placement.search.problem import NOWHERE, Problem

_MOST_PARTNERS = 4  # of a task in a mesh; one with more has a side channel, which would mislead
_LEAST_SHARE = 0.5  # of the tasks, in one patch of squares


def unrolled_starts(problem: Problem) -> Iterator[Ints]:
    lattice = problem.distances
    if not isinstance(lattice, Lattice) or not any(lattice.wraps):
        return
    places = _largest_patch(_partners(problem))
    if len(places) < _LEAST_SHARE * problem.tasks:
        return
    cells = np.array([(each.real, each.imag) for each in places.values()], np.int64)
    cells -= cells.min(axis=0)
    for x, y in (cells.T, cells.T[::-1]):
        nodes = np.full(problem.tasks, NOWHERE)
        nodes[list(places)] = y % lattice.rows * lattice.columns + x % lattice.columns
        yield nodes


def _partners(problem: Problem) -> list[list[int]]:
    degrees = np.bincount(problem.pairs.ravel(), minlength=problem.tasks)
    is_in_mesh = (degrees[problem.pairs] <= _MOST_PARTNERS).all(axis=1)
    partners: list[list[int]] = [[] for _ in range(problem.tasks)]
    for first, second in problem.pairs[is_in_mesh].tolist():
        partners[first].append(second)
        partners[second].append(first)
    return partners


def _largest_patch(partners: list[list[int]]) -> dict[int, complex]:
    largest: dict[int, complex] = {}
    seen: set[int] = set()
    for task, others in enumerate(partners):
        for other in others:
            if (
                task not in seen
                and other not in seen
                and len(patch := _patch(partners, task, other)) > 2
            ):
                seen.update(patch)
                largest = max(largest, patch, key=len)
    return largest


def _patch(partners: list[list[int]], first: int, second: int) -> dict[int, complex]:
    """Places in a plane, for the tasks that squares join to this pair."""
    places = {first: 0j, second: 1 + 0j}
    # A square is wanted to the left of each side. Those that come from a square lead away from it.
    sides: list[tuple[int, int, complex, set[int]]] = [(first, second, 1, set())]
    laid: set[frozenset[int]] = set()
    for start, end, along, behind in sides:
        for near, far in _squares(partners, start, end):
            if behind.isdisjoint((near, far)):
                if (square := frozenset((start, end, near, far))) not in laid:
                    laid.add(square)
                    across = along * 1j
                    places.setdefault(near, places[start] + across)
                    places.setdefault(far, places[end] + across)
                    sides += (
                        (near, far, along, {start, end}),
                        (start, near, across, {end, far}),
                        (far, end, -across, {start, near}),
                        (end, start, -along, {near, far}),
                    )
                break
    return places


def _squares(partners: list[list[int]], start: int, end: int) -> Iterator[tuple[int, int]]:
    """The other two corners of each square with this side."""
    for near in partners[start]:
        for far in partners[end]:
            if near != end and far != start and far in partners[near]:
                yield near, far
