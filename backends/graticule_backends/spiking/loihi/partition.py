"""Divides neurons among cores so that spikes take the fewest messages. Arrays in, arrays out.

A source and its targets are one net. A spike goes once to each core that its net reaches, so the
cost is the hypergraph's connectivity.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from graticule_backends.arrays import Ints, Reals
from graticule_backends.kahypar import Division, divided
from graticule_backends.spiking.loihi.filling import dealt, loads_of, plain_split
from graticule_backends.spiking.loihi.growth import grown

_MOST_PINS = 100_000  # that Mt-KaHyPar is given, over all its tries
_FEW_PINS = 3_000
_STRUCTURED = 0.6  # of the cut of a division by chance
_MOST_TRIES = 3
_TOTAL_WEIGHT = 2**30  # it adds weights in 32 bits


@dataclass(frozen=True, slots=True)
class Partition:
    cores: Ints  # of each neuron, from 0 and without gaps
    cut: int  # over all nets, the cores reached beyond the first
    plain_cut: int | None  # the same with the neurons in their declared order, if they fit so


def partition(nets: Any, demands: Ints, capacity: Ints, most_cores: int) -> Partition | None:
    """`nets` is a CSR matrix with a column for each neuron, and `demands` has a row for each.

    Every neuron must fit on a core alone. None if no way to fit them all was found.
    """
    nets = nets[np.diff(nets.indptr) > 1]
    plain = plain_split(demands, capacity)
    needed = int(plain.max(initial=0)) + 1
    plain_cut = cut_of(nets, plain) if needed <= most_cores else None
    best = None if plain_cut is None else Partition(plain, plain_cut, plain_cut)
    if plain_cut == 0:
        return best
    for tried in _tries(nets, demands, capacity, most_cores, needed):
        cores = np.unique(tried, return_inverse=True)[1]
        if cores.max() < most_cores and (loads_of(cores, demands) <= capacity).all():
            cut = cut_of(nets, cores)
            if best is None or cut < best.cut:
                best = Partition(cores, cut, plain_cut)
    return best


def cut_of(nets: Any, cores: Ints) -> int:
    shape = nets.shape[0], int(cores.max(initial=0)) + 1
    reached = sparse.csr_array((nets.data, cores[nets.indices], nets.indptr), shape, copy=True)
    reached.sum_duplicates()
    return int(reached.nnz - nets.shape[0])


def _tries(nets: Any, demands: Ints, capacity: Ints, most: int, needed: int) -> Iterator[Ints]:
    shares = demands / capacity
    if needed > most:
        yield dealt(shares, most)
    if not nets.nnz:
        return
    yield (greedy := grown(nets, demands, capacity, needed))
    # Where growth finds no structure, as in a random network, Mt-KaHyPar is slow and no better.
    by_chance = (needed * (1 - (1 - 1 / needed) ** np.diff(nets.indptr)) - 1).sum()
    if nets.nnz > _FEW_PINS and not 0 < cut_of(nets, greedy) <= _STRUCTURED * by_chance:
        return
    # It balances one weight. A core whose neurons' largest shares sum to 1 is within every limit.
    largest = shares.max(axis=1)
    fewest = max(2, needed, math.ceil(largest.sum()))
    tries = min(_MOST_TRIES, _MOST_PINS // nets.nnz)
    # With room to spare it can keep clusters whole, and it leaves unwanted cores empty.
    counts = (fewest + math.ceil(fewest * spare / 8) for spare in (1, 0, 4)[:tries])
    for count in dict.fromkeys(min(each, most, len(largest)) for each in counts):
        if count >= fewest:
            yield multilevel(nets, largest, count)


def multilevel(nets: Any, shares: Reals, count: int) -> Ints:
    whole = _TOTAL_WEIGHT // count
    weights = np.maximum(np.floor(shares * whole), 1).astype(np.int64).tolist()
    members = [each.tolist() for each in np.split(nets.indices, nets.indptr[1:-1])]
    return np.array(
        divided(Division(weights, members, [1] * len(members), [whole] * count)), np.int64
    )
