"""Addresses and a scale for nodes that lie on no lattice."""

import math
from collections.abc import Sequence

from graticule_language.chips.fabric import Address
from graticule_language.chips.layout import Wire

_ALIGNED = 1e-6  # in pitches
_SPARSEST = 32  # addresses a node


def in_pitches(points: Sequence[complex], wires: Sequence[Wire]) -> list[complex]:
    """Moved to start at the origin, and scaled so that the shortest link is one pitch long."""
    origin = complex(min(each.real for each in points), min(each.imag for each in points))
    shortest = min((abs(points[start] - points[end]) for start, end, _ in wires), default=1.0)
    return [(each - origin) / shortest for each in points]


def aligned_addresses(points: Sequence[complex]) -> list[Address]:
    """Nodes in line share a column or a row, unless so few are that most addresses are gaps."""
    columns, rows = _ranks([each.real for each in points]), _ranks([each.imag for each in points])
    addresses = list(zip(columns, rows, strict=True))
    is_sparse = (max(columns) + 1) * (max(rows) + 1) > _SPARSEST * len(points)
    return packed_addresses(points) if is_sparse or len(set(addresses)) < len(points) else addresses


def packed_addresses(points: Sequence[complex]) -> list[Address]:
    """Fills a square: rows are bands of equally many nodes, each in order from the left."""
    xs, ys = _ranks([each.real for each in points]), _ranks([each.imag for each in points])
    width = math.isqrt(len(points) - 1) + 1
    upward = sorted(range(len(points)), key=lambda node: (ys[node], xs[node]))
    addresses = {
        node: (column, start // width)
        for start in range(0, len(points), width)
        for column, node in enumerate(sorted(upward[start : start + width], key=xs.__getitem__))
    }
    return [addresses[node] for node in range(len(points))]


def _ranks(values: Sequence[float]) -> list[int]:
    ranks, rank, previous = {}, -1, -math.inf
    for value in sorted(set(values)):
        rank += value - previous > _ALIGNED
        ranks[value], previous = rank, value
    return [ranks[value] for value in values]
