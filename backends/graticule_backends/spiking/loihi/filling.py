"""Ways to fit neurons on cores that take no account of their spikes."""

import heapq

import numpy as np

from graticule_backends.arrays import Ints, Reals


def plain_split(demands: Ints | Reals, capacity: Ints | Reals) -> Ints:
    """Each core takes the next neurons for as long as they fit."""
    sums = np.zeros((len(capacity), len(demands) + 1), demands.dtype)
    np.cumsum(demands.T, axis=1, out=sums[:, 1:])
    cores = np.empty(len(demands), np.int64)
    start = core = 0
    while start < len(demands):
        ends = zip(sums, sums[:, start] + capacity, strict=True)
        stop = min(int(each.searchsorted(most, "right")) for each, most in ends) - 1
        stop = max(stop, start + 1)
        cores[start:stop] = core
        start, core = stop, core + 1
    return cores


def dealt(shares: Reals, count: int) -> Ints:
    """The largest first, each to the emptiest core, which mixes neurons of unlike needs."""
    cores = np.empty(len(shares), np.int64)
    sizes = shares.sum(axis=1)
    emptiest = [(0.0, core) for core in range(count)]
    for neuron in np.lexsort((-sizes, shares.argmax(axis=1))).tolist():
        load, cores[neuron] = emptiest[0]
        heapq.heapreplace(emptiest, (load + sizes[neuron], emptiest[0][1]))
    return cores


def loads_of(cores: Ints, demands: Ints | Reals) -> Ints:
    return np.stack([np.bincount(cores, each) for each in demands.T], axis=1).astype(np.int64)
