"""Fills one core after another, each time with the neuron whose spikes most already come there.

It takes time in proportion to the messages times the size of their nets, so it suits networks that
are too large for Mt-KaHyPar.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graticule_backends.arrays import Ints, Reals

# Each block of neurons remembers its best, so that finding the best of all is quick.
_BLOCK_BITS = 7
_BLOCK = 1 << _BLOCK_BITS
_MOST_VISITS = 2e9
_MOST_INTERPRETED_VISITS = 1e5  # beyond which compiling is quicker
_TAKEN = -1e30


@dataclass(frozen=True, slots=True)
class _Growth:
    neurons: int
    blocks: int
    resources: int
    net_starts: Ints
    members: Ints
    neuron_starts: Ints
    nets: Ints
    demands: Ints
    capacity: Ints
    shares: Reals  # one over the number of a neuron's nets
    scores: Reals  # the share of its nets that reach the core being filled
    bests: Reals
    reached: Ints  # for each net, the last core that it reaches
    loads: Ints
    cores: Ints


def grown(nets: Any, demands: Ints, capacity: Ints, cores: int) -> Ints:
    """`nets` is a CSR matrix. `cores` is about how many it will take."""
    sizes = np.diff(nets.indptr).astype(np.int64)
    order = np.argsort(sizes, kind="stable")
    visits = np.cumsum((np.minimum(sizes, cores) * sizes)[order])
    # The largest nets cost most to follow, and say least about which neurons belong together.
    kept = nets if visits[-1] <= _MOST_VISITS else nets[np.sort(order[visits <= _MOST_VISITS])]
    by_neuron = kept.tocsc()
    neurons, resources = demands.shape
    blocks = -(-neurons // _BLOCK)
    scores = np.full(blocks * _BLOCK, _TAKEN)
    scores[:neurons] = 0
    lists = (kept.indptr, kept.indices, by_neuron.indptr, by_neuron.indices)
    net_starts, members, neuron_starts, own_nets = (each.astype(np.int64) for each in lists)
    state = _Growth(
        neurons,
        blocks,
        resources,
        net_starts,
        members,
        neuron_starts,
        own_nets,
        demands.ravel(),
        capacity,
        shares=1 / np.maximum(np.diff(neuron_starts), 1),
        scores=scores,
        bests=np.zeros(blocks),
        reached=np.full(kept.shape[0], -1, np.int64),
        loads=np.zeros(resources, np.int64),
        cores=np.zeros(neurons, np.int64),
    )
    if visits[-1] + neurons * _BLOCK <= _MOST_INTERPRETED_VISITS:
        _grow(state)
    else:
        from graticule_backends.placement.search.native import bound

        bound(_grow, state)()
    return state.cores


def _grow(state: _Growth) -> int:
    core = 0
    for _ in range(state.neurons):
        neuron = _best(state)
        if not _has_room(state, neuron):
            core += 1
            _begin_core(state)
        _take(state, neuron, core)
    return core


def _best(state: _Growth) -> int:
    chosen = 0
    for block in range(state.blocks):
        if state.bests[block] > state.bests[chosen]:
            chosen = block
    neuron = chosen * _BLOCK
    while state.scores[neuron] < state.bests[chosen]:
        neuron += 1
    return neuron


def _has_room(state: _Growth, neuron: int) -> bool:
    has_room = True
    for resource in range(state.resources):
        demand = state.demands[neuron * state.resources + resource]
        has_room = has_room and state.loads[resource] + demand <= state.capacity[resource]
    return has_room


def _begin_core(state: _Growth) -> None:
    for resource in range(state.resources):
        state.loads[resource] = 0
    for neuron in range(state.neurons):
        state.scores[neuron] = min(state.scores[neuron], 0.0)
    for block in range(state.blocks):
        state.bests[block] = min(state.bests[block], 0.0)


def _take(state: _Growth, neuron: int, core: int) -> None:
    state.cores[neuron] = core
    for resource in range(state.resources):
        state.loads[resource] += state.demands[neuron * state.resources + resource]
    state.scores[neuron] = _TAKEN
    block = neuron >> _BLOCK_BITS
    best = _TAKEN
    for other in range(block * _BLOCK, (block + 1) * _BLOCK):
        best = max(best, state.scores[other])
    state.bests[block] = best
    for entry in range(state.neuron_starts[neuron], state.neuron_starts[neuron + 1]):
        net = state.nets[entry]
        if state.reached[net] != core:
            state.reached[net] = core
            _raise_members(state, net)


def _raise_members(state: _Growth, net: int) -> None:
    for entry in range(state.net_starts[net], state.net_starts[net + 1]):
        member = state.members[entry]
        score = state.scores[member] + state.shares[member]
        state.scores[member] = score
        if score > state.bests[member >> _BLOCK_BITS]:
            state.bests[member >> _BLOCK_BITS] = score
