"""What drives a run: its length, the spikes of its inputs, and those of its Poisson sources."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from graticule_analysis.spiking.network import Poisson, SpikingNetwork
from graticule_backends.arrays import Ints, Reals
from graticule_backends.spiking.clock import Steps
from graticule_backends.spiking.generator import Stream, Use
from graticule_backends.spiking.synapses import Members
from graticule_backends.spiking.values import compact, drawn, repeated


@dataclass(frozen=True, slots=True)
class Spikes:
    """Of one group, in order of step and then of member, with no two the same."""

    steps: Steps
    members: Members

    def between(self, start: int, stop: int) -> "Spikes":
        first, last = np.searchsorted(self.steps, np.array([start, stop], np.int32))
        return Spikes(self.steps[first:last], self.members[first:last])


@dataclass(frozen=True, slots=True)
class Stimulus:
    steps: int
    inputs: Mapping[int, Spikes]  # for every Input, by its number among the groups


def chances(group: Poisson, step: float) -> Reals:
    """Of a spike in one step. In step n, source i spikes if draw `n * size + i` is below it."""
    return repeated(compact(drawn(group.rate, group.size)) * step, group.size)


def outside_spikes(network: SpikingNetwork, stimulus: Stimulus) -> Iterator[dict[int, Ints]]:
    """For each step, who spikes in each Input and Poisson group."""
    sources = {
        number: (Stream.of(group.seed, Use.SPIKES), chances(group, network.step))
        for number, group in enumerate(network.groups)
        if isinstance(group, Poisson)
    }
    for now in range(stimulus.steps):
        fired = {
            number: spikes.between(now, now + 1).members.astype(np.int64)
            for number, spikes in stimulus.inputs.items()
        }
        for number, (stream, chance) in sources.items():
            draws = stream.uniform(now * len(chance), (now + 1) * len(chance))
            fired[number] = np.flatnonzero(draws < chance)
        yield fired
