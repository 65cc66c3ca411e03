"""What each neuron takes of its core. None of it depends on how the neurons are divided.

The chip's own layout is not public, so this one is assumed; docs/loihi2.md describes it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from graticule_analysis.spiking.network import (
    Coincidence,
    Connection,
    Population,
    Random,
    Slice,
    Sparse,
    SpikingNetwork,
)
from graticule_backends.arrays import Reals
from graticule_backends.spiking.clock import whole_steps
from graticule_backends.spiking.loihi.machine import Machine
from graticule_backends.spiking.loihi.microcode import Microcode
from graticule_backends.spiking.loihi.outline import delay_range

NEURONS, SYNAPSES, BITS = range(3)
ACCUMULATOR_BITS = 32


@dataclass(frozen=True)
class Footprint:
    network: SpikingNetwork
    machine: Machine
    microcode: Mapping[int, Microcode]  # of each population, by its number among the groups

    @cached_property
    def residents(self) -> list[int]:
        """The groups that are on the chip. Inputs and Poisson sources are on the host."""
        groups = enumerate(self.network.groups)
        return [number for number, each in groups if isinstance(each, Population | Coincidence)]

    @cached_property
    def firsts(self) -> dict[int, int]:
        """The number of each group's first member, with the residents before all others."""
        groups = self.network.groups
        order = dict.fromkeys((*self.residents, *range(len(groups))))
        return dict(
            zip(order, accumulate((groups[x].size for x in order), initial=0), strict=False)
        )

    @cached_property
    def neurons(self) -> int:
        return sum(self.network.groups[each].size for each in self.residents)

    def numbers(self, members: Slice) -> slice:
        first = self.firsts[members.group]
        return slice(first + members.start, first + members.stop)

    def demands(self, fan_ins: Sequence[Reals], reach: int) -> Reals:
        """A row a neuron, given each connection's synapses a target, and the number of cores."""
        found = np.zeros((self.neurons, 3))
        found[:, NEURONS], found[:, BITS] = 1, reach  # its routes are a bit for each core
        for number in self.residents:
            group, first = self.network.groups[number], self.firsts[number]
            if isinstance(group, Coincidence):
                found[first, SYNAPSES:] += self._of_coincidence(group)
            else:
                found[first : first + group.size, BITS] += self._own_bits(self.microcode[number])
        for connection, synapses in zip(self.network.connections, fan_ins, strict=True):
            rows = found[self.numbers(connection.target)]
            rows[:, SYNAPSES] += synapses
            rows[:, BITS] += synapses * self.synapse_bits(connection) + self._intake(connection)
        return found

    def synapse_bits(self, connection: Connection) -> int:
        machine = self.machine
        bits = machine.learning_bits + self._trace if connection.learning else machine.weight_bits
        shortest, longest = delay_range(connection, self.network.step)
        bits += machine.delay_bits * (shortest < longest)
        if isinstance(connection.pattern, Sparse | Random):  # the others need no addresses
            targets = min(connection.target.size, machine.core_neurons)
            bits += (connection.source.size - 1).bit_length() + (targets - 1).bit_length()
        return bits

    def depth(self, connection: Connection) -> int:
        """For how many steps, this one included, a target keeps what is on its way."""
        return delay_range(connection, self.network.step)[1] + 1

    @property
    def _trace(self) -> int:
        """Its value, and the step in which it last changed."""
        return self.machine.state_bits + ACCUMULATOR_BITS

    def _intake(self, connection: Connection) -> int:
        return self.depth(connection) * ACCUMULATOR_BITS + self._trace * bool(connection.learning)

    def _own_bits(self, microcode: Microcode) -> int:
        dynamics = microcode.dynamics
        varied = sum(len(each) > 1 for each in dynamics.constants)
        counters = 1 + (len(dynamics.pauses) > 1)  # the time left, and its own refractory time
        counter_bits = int(dynamics.pauses.max()).bit_length()
        return (len(microcode.states) + varied) * microcode.bits + counters * counter_bits

    def _of_coincidence(self, coincidence: Coincidence) -> tuple[int, int]:
        sources = sum(each.size for each in coincidence.sources)
        age_bits = (int(whole_steps(coincidence.window, self.network.step)) + 1).bit_length()
        return sources, sources * age_bits + self.machine.state_bits
