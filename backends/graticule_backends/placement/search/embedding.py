"""Draws a graph in a plane, from the leading eigenvectors of its distances."""

import numpy as np

from graticule_backends.arrays import Ints, Reals
from graticule_backends.placement.search.paths import Graph

AXES = 4
_PIVOTS = 48
_ANGLES = 90
_DIGITS = 9  # rounding hides the last bits, in which libraries of linear algebra differ


def spectral_axes(count: int, pairs: Ints) -> Reals:
    """`AXES` coordinates for each vertex of a connected graph, the most telling first."""
    graph = Graph.undirected(count, pairs)
    nearest = graph.lengths_from(np.zeros(1, np.int64))[0]
    rows: list[Reals] = []
    for _ in range(min(_PIVOTS, count)):
        (row,) = graph.lengths_from(np.array([np.argmax(nearest)]))
        nearest = np.minimum(nearest, row) if rows else row
        rows.append(row.astype(np.float64))
    return classical_scaling(np.array(rows))


def classical_scaling(lengths: Reals) -> Reals:
    """Pivot MDS, from a row of distances for each pivot."""
    squares = lengths**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    _, vectors = np.linalg.eigh(np.einsum("ik,jk->ij", centred, centred))
    axes = np.einsum("ik,ij->kj", centred, vectors[:, : -AXES - 1 : -1])
    axes /= np.sqrt(np.linalg.norm(axes, axis=0)) + np.finfo(float).tiny
    axes = np.round(axes / (np.abs(axes).max() or 1), _DIGITS)
    return np.pad(axes, ((0, 0), (0, AXES - axes.shape[1])))


def squared_up(points: Reals) -> Reals:
    """Turned so that the box around them is smallest."""
    angles = np.arange(_ANGLES) * (np.pi / 2 / _ANGLES)
    turned = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * angles)[:, None]
    best = turned[np.argmin(np.ptp(turned.real, axis=1) * np.ptp(turned.imag, axis=1))]
    return np.round(np.stack([best.real, best.imag], axis=1), _DIGITS)
