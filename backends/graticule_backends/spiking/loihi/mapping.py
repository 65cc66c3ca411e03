"""Lists the synapses, gives each neuron a core and each core a place, and finds the routes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graticule_analysis.spiking.network import Coincidence
from graticule_backends.arrays import Ints
from graticule_backends.backend import fail
from graticule_backends.spiking.loihi.filling import loads_of
from graticule_backends.spiking.loihi.fit import Fit, check_each, larger_chip, sums
from graticule_backends.spiking.loihi.footprint import Footprint
from graticule_backends.spiking.loihi.partition import Partition, partition
from graticule_backends.spiking.loihi.placing import Placement, place
from graticule_backends.spiking.loihi.weights import Weights, weights_of
from graticule_backends.spiking.synapses import synapses_of
from graticule_language.diagnostics import Code
from graticule_language.prose import counted

Column = NDArray[np.int32]


class Wires(NamedTuple):
    """A row a synapse: those of each connection as it lists them, and then each coincidence's."""

    sources: Column
    targets: Column
    bundles: Column  # the connection, or the number of connections plus the coincidence's
    weights: Column
    delays: Column


@dataclass(frozen=True, slots=True)
class Axons:
    """One for each source and each core that has a target of it, by core and then by source."""

    order: Ints  # of the synapses, so that each axon's are together
    starts: Ints
    sources: Ints
    cores: Ints


@dataclass(frozen=True, slots=True)
class Mapped:
    footprint: Footprint
    weights: Sequence[Weights]
    wires: Wires
    partition: Partition
    loads: Ints  # of each core: neurons, synapses and bits
    reach: int
    axons: Axons
    routes: Ints  # how many lead from each core to each
    placement: Placement


def mapped(fit: Fit) -> Mapped:
    """Raises ProgramError."""
    footprint, machine = fit.footprint, fit.footprint.machine
    wires, weights, fan_ins = _listed(footprint)
    needs = footprint.demands(fan_ins, fit.reach)
    check_each(footprint, needs)
    demands, capacity = needs.astype(np.int64), np.array(machine.capacity)
    divided = partition(_nets(footprint, wires), demands, capacity, fit.reach)
    if divided is None:
        message = (
            f"no way was found to divide `{footprint.network.name}` among the "
            f"{counted(machine.cores, 'core')} of `{machine.name}`: "
            f"it takes {sums(machine, needs.sum(axis=0), is_random=False)}"
        )
        fail(Code.RESOURCE_EXCEEDED, fit.place, message, larger_chip(machine.cores + 1))
    loads = loads_of(divided.cores, demands)
    axons, count = _axons(footprint, wires, divided.cores), len(loads)
    inside = axons.sources < footprint.neurons
    pairs = divided.cores[axons.sources[inside]] * count + axons.cores[inside]
    routes = np.bincount(pairs, minlength=count * count).reshape(count, count)
    placement = place(machine.chip, routes)
    if placement is None:
        message = f"no {count:,} cores of `{machine.name}` were found that can reach one another"
        fail(Code.RESOURCE_EXCEEDED, fit.place, message, "give the chip more links")
    return Mapped(footprint, weights, wires, divided, loads, fit.reach, axons, routes, placement)


def _listed(footprint: Footprint) -> tuple[Wires, list[Weights], list[Any]]:
    network, machine = footprint.network, footprint.machine
    parts: list[tuple[Any, ...]] = [(np.zeros(0),) * len(Wires._fields)]
    weights, fan_ins = [], []
    for bundle, connection in enumerate(network.connections):
        synapses = synapses_of(connection, network.step)
        target = footprint.microcode[connection.target.group]
        weights.append(weights_of(connection, synapses.weights, target, machine, network.step))
        fan_ins.append(np.bincount(synapses.targets, minlength=connection.target.size))
        sources = synapses.sources() + footprint.numbers(connection.source).start
        targets = synapses.targets + footprint.numbers(connection.target).start
        parts.append((sources, targets, bundle, weights[-1].held, synapses.delays))
    for number, group in enumerate(network.groups):
        if isinstance(group, Coincidence):
            sources = np.r_[tuple(map(footprint.numbers, group.sources))]
            parts.append((sources, footprint.firsts[number], len(parts) - 1, 1, 0))
    columns = zip(*(np.broadcast_arrays(*each) for each in parts), strict=True)
    joined = (np.concatenate(each, dtype=np.int32, casting="unsafe") for each in columns)
    return Wires(*joined), weights, fan_ins


def _nets(footprint: Footprint, wires: Wires) -> Any:
    """A row for each source, with its targets and, if it is on the chip, itself."""
    own = np.arange(footprint.neurons, dtype=np.int32)
    pins = np.concatenate([wires.sources, own]), np.concatenate([wires.targets, own])
    shape = footprint.network.size, footprint.neurons
    return sparse.csr_array((np.ones(len(pins[0]), bool), pins), shape)


def _axons(footprint: Footprint, wires: Wires, cores: Ints) -> Axons:
    members = max(1, footprint.network.size)
    keys = cores[wires.targets] * members + wires.sources
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    owners, sources = np.divmod(keys[starts], members)
    return Axons(order, np.append(starts, len(keys)), sources, owners)
