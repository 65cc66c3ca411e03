"""The shape of the shortest tree from a writer to a few readers."""

from collections.abc import Sequence

import numpy as np

from graticule_backends.placement.search import Lattice, Table

MOST_READERS = 6
_MOST_FORKS = 64  # nodes considered as branching points


def branches(metric: Lattice | Table, terminals: Sequence[int]) -> list[tuple[int, int]]:
    """Paths, as their ends, from the first node to all the others, each starting where an earlier
    one ends. This is Dreyfus and Wagner's method, and exact unless the forks had to be chosen."""
    nodes = np.array(list(dict.fromkeys([*terminals, *_forks(metric, terminals)])))
    gaps = metric.between(nodes[:, None], nodes)
    every = np.arange(len(nodes))
    # For each set of readers and each node: the shortest tree, and where and how it first forks.
    lengths = {1 << bit: gaps[:, bit + 1] for bit in range(len(terminals) - 1)}
    forks = {readers: np.full(len(nodes), readers.bit_length()) for readers in lengths}
    splits: dict[int, np.ndarray] = {}
    whole = (1 << len(terminals) - 1) - 1
    for readers in (each for each in range(1, whole + 1) if each not in lengths):
        parts = [part for part in range(1, readers) if part & readers == part < readers ^ part]
        joined = np.array([lengths[part] + lengths[readers ^ part] for part in parts])
        splits[readers] = np.array(parts)[joined.argmin(axis=0)]
        totals = gaps + joined.min(axis=0)
        forks[readers] = totals.argmin(axis=1)
        lengths[readers] = totals[every, forks[readers]]
    found, pending = [], [(0, whole)]
    while pending:
        start, readers = pending.pop()
        fork = int(forks[readers][start])
        found.append((int(nodes[start]), int(nodes[fork])))
        if readers in splits:
            part = int(splits[readers][fork])
            pending += [(fork, part), (fork, readers ^ part)]
    return found


def _forks(metric: Lattice | Table, terminals: Sequence[int]) -> list[int]:
    if isinstance(metric, Lattice):
        # Hanan: some shortest tree forks only where the terminals' rows and columns cross.
        rows, columns = (sorted(set(axis)) for axis in np.divmod(terminals, metric.columns))
        return [int(row * metric.columns + column) for row in rows for column in columns]
    detours = metric.matrix[terminals[0]] + metric.matrix[:, terminals[1:]].min(axis=1)
    return list(map(int, np.argsort(detours, kind="stable")[:_MOST_FORKS]))
