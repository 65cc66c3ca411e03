"""What a run leaves: the spikes, states and weights that the network monitors."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from graticule_analysis.spiking.network import (
    Coincidence,
    Monitor,
    Population,
    Slice,
    SpikeMonitor,
    SpikingNetwork,
    StateMonitor,
    WeightMonitor,
)
from graticule_backends.arrays import Reals
from graticule_backends.backend import fail
from graticule_backends.errors import ProgramError
from graticule_backends.spiking.stimulus import Spikes
from graticule_backends.spiking.synapses import Synapses
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic


@dataclass(frozen=True, slots=True)
class Recording:
    """In SI units."""

    network: SpikingNetwork
    steps: int
    spikes: Mapping[SpikeMonitor, Spikes]  # members count from the start of the slice
    states: Mapping[StateMonitor, Reals]  # (steps, members), each as its step began
    synapses: Mapping[WeightMonitor, Synapses]  # with their weights at the end
    report: Mapping[str, object] = field(default_factory=dict)  # the target's own keys, for JSON
    notes: tuple[str, ...] = ()


def monitors_of(network: SpikingNetwork) -> tuple[Monitor, ...]:
    """Without any of its own, a network gives the spikes of all its neurons and coincidences."""
    return network.monitors or tuple(
        SpikeMonitor(Slice(number, 0, group.size, group.place))
        for number, group in enumerate(network.groups)
        if isinstance(group, Coincidence) or (isinstance(group, Population) and group.model.firing)
    )


def diverged(population: Population, state: int, neuron: int, seconds: float) -> ProgramError:
    model = population.model
    name = f"{population.name}[{neuron}].{model.states[state].name}"
    message = f"`{name}` is no longer a finite number, at {seconds:g} s"
    hint = (
        "Euler's method may need a shorter `step`; or the equations grow without bound"
        if model.linear is None
        else "its equation, its reset or its synapses make it grow without bound"
    )
    return ProgramError([Diagnostic(Code.OVERFLOW, message, population.place, hint=hint)])


class Recorder:
    """Raises ProgramError rather than use up the machine's memory."""

    def __init__(self, network: SpikingNetwork, steps: int) -> None:
        self._network = network
        self._steps = steps
        monitors = monitors_of(network)
        self._spikes = {
            x: (array("i"), array("i")) for x in monitors if isinstance(x, SpikeMonitor)
        }
        self._spike_count = 0
        self.groups = frozenset(each.members.group for each in self._spikes)
        watched = [each for each in monitors if isinstance(each, StateMonitor)]
        if (samples := steps * sum(each.members.size for each in watched)) > limits.RECORDED_EVENTS:
            largest = max(watched, key=lambda each: each.members.size)
            self._refuse(largest.members, f"the run would record {samples:,} samples of state")
        # The target fills in row n as step n begins.
        self.states = {each: np.empty((steps, each.members.size)) for each in watched}

    def add_spikes(self, group: int, steps: ArrayLike, members: ArrayLike) -> None:
        """In order. `steps` is one step for all, or one for each member."""
        members = np.asarray(members, np.int32)
        if not members.size:
            return
        steps = np.broadcast_to(np.asarray(steps, np.int32), members.shape)
        for monitor, (kept_steps, kept_members) in self._spikes.items():
            watched = monitor.members
            if watched.group != group:
                continue
            inside = (members >= watched.start) & (members < watched.stop)
            self._spike_count += int(np.count_nonzero(inside))
            if self._spike_count > limits.RECORDED_EVENTS:
                seconds = steps[-1] * self._network.step
                self._refuse(watched, f"the run had too many spikes to record after {seconds:g} s")
            kept_steps.frombytes(steps[inside].tobytes())
            kept_members.frombytes((members[inside] - watched.start).tobytes())

    def finish(self, synapses: Mapping[int, Synapses]) -> Recording:
        """Given at least the monitored connections, by number, with their last weights."""
        spikes = {
            monitor: Spikes(np.frombuffer(steps, np.int32), np.frombuffer(members, np.int32))
            for monitor, (steps, members) in self._spikes.items()
        }
        monitors = (each for each in self._network.monitors if isinstance(each, WeightMonitor))
        weights = {each: synapses[each.connection] for each in monitors}
        return Recording(self._network, self._steps, spikes, self.states, weights)

    def _refuse(self, members: Slice, message: str) -> None:
        most = limits.RECORDED_EVENTS
        hint = f"the limit is {most:,}; monitor a slice, or choose a shorter duration"
        fail(Code.LIMIT_EXCEEDED, members.place, message, hint)
