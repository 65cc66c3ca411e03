"""Writes a network as a NIR graph, in SI units, with a warning for all that NIR cannot hold.

What NIR has no node for is cut out: what it hears becomes an Output, and its spikes an Input.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import nir
import numpy as np
from numpy.typing import NDArray

from graticule_analysis.spiking.network import (
    Coincidence,
    Connection,
    OneToOne,
    Poisson,
    Population,
    SpikeMonitor,
    SpikingNetwork,
    StateMonitor,
)
from graticule_backends.arrays import Reals
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import NetworkJob, fail
from graticule_backends.spiking.nir import metadata
from graticule_backends.spiking.nir.drafts import Draft
from graticule_backends.spiking.nir.primitives import NoPrimitiveError, Primitives, Terminals
from graticule_backends.spiking.recording import monitors_of
from graticule_backends.spiking.synapses import synapses_of
from graticule_language import limits
from graticule_language.diagnostics import Code


@dataclass(frozen=True, slots=True)
class Export:
    data: bytes | None  # None if the graph would be too large, as the one warning then says
    warnings: tuple[str, ...]


class _TooLargeError(Exception):
    pass


def nir_export(network: SpikingNetwork) -> Export:
    exporter, lack = _Exporter(network), f"there is no NIR graph of `{network.name}`"
    if not network.groups:
        return Export(None, (f"{lack}, which is empty",))
    try:
        return Export(exporter.graph(), tuple(exporter.draft.warnings))
    except _TooLargeError:
        reason = (
            f"{lack}: NIR has only dense matrices, which would take {exporter.entries:,} numbers, "
            f"and the limit is {limits.NIR_EXPORTED_ENTRIES:,}"
        )
        return Export(None, (reason,))


def nir_listing(job: NetworkJob) -> Artifacts:
    """For `--emit nir`, which fails if there can be no graph."""
    export = nir_export(job.network)
    if export.data is None:
        hint = "without `--emit nir`, the rest is still built"
        fail(Code.LIMIT_EXCEEDED, job.network.place, export.warnings[0], hint)
    return Artifacts({f"{job.stem}.nir": export.data}, {"warnings": list(export.warnings)})


class _Exporter:
    def __init__(self, network: SpikingNetwork) -> None:
        self._network = network
        self.draft = Draft(frozenset(each.name for each in (*network.groups, *network.connections)))
        self.entries = 0
        self._connections = [x for x in network.connections if self._spikes(x.source.group)]
        self._terminals: dict[int, Terminals] = {}
        self._shown: dict[str, int] = {}  # the nodes that need an Output, and their sizes

    def graph(self) -> bytes:
        network, draft = self._network, self.draft
        self._count(network.size + sum(self._matrix_size(each) for each in self._connections))
        for number, group in enumerate(network.groups):
            if isinstance(group, Population):
                self._population(number, group)
                continue
            draft.input(group.name, group.size)
            if isinstance(group, Poisson):
                what = f"the Poisson sources `{group.name}`"
                draft.warn(what, "they become an input of that name")
            elif isinstance(group, Coincidence):
                what = f"the coincidence detector `{group.name}`"
                then = "its sources become outputs, and its spikes an input of that name"
                draft.warn(what, then)
                for source in group.sources:
                    self._show_spikes(source.group)
        for connection in self._connections:
            self._connection(connection)
        for terminals in self._terminals.values():
            for node, bias in terminals.biases.items():
                draft.add_bias(node, bias)
        self._monitors()
        notes = {metadata.FORMAT_KEY: metadata.FORMAT, metadata.NAME: network.name}
        times = {metadata.STEP: network.step, metadata.DURATION: network.duration}
        return draft.finish(notes | {key: value for key, value in times.items() if value})

    def _spikes(self, number: int) -> bool:
        """A node that cannot spike gives out its voltage instead, which no synapse must hear."""
        group = self._network.groups[number]
        return not isinstance(group, Population) or group.model.firing is not None

    def _count(self, entries: int) -> None:
        self.entries += entries
        if self.entries > limits.NIR_EXPORTED_ENTRIES:
            raise _TooLargeError

    def _matrix_size(self, connection: Connection) -> int:
        """Zero for one that needs no matrix."""
        ends = connection.source, connection.target
        width, height = (self._network.groups[each.group].size for each in ends)
        is_whole = width == height == connection.source.size
        return 0 if is_whole and isinstance(connection.pattern, OneToOne) else width * height

    def _population(self, number: int, population: Population) -> None:
        network, draft = self._network, self.draft
        used = sorted({x.state for x in self._connections if x.target.group == number})
        monitors = (each for each in network.monitors if isinstance(each, StateMonitor))
        watched = {each.state for each in monitors if each.members.group == number}
        try:
            terminals = Primitives(draft, population, network.step).add(used, watched)
        except NoPrimitiveError as reason:
            model, size = population.model, population.size
            what = f"the `{model.name}` neurons of `{population.name}`, as {reason}"
            then = "what their synapses bring becomes outputs, and their spikes an input"
            draft.warn(what, then)
            if model.firing or not used:
                draft.input(population.name, size)
            names = {
                n: draft.output(f"{population.name}_{model.states[n].name}", size) for n in used
            }
            terminals = Terminals({n: (name, np.ones(size)) for n, name in names.items()})
        self._terminals[number] = terminals

    def _connection(self, connection: Connection) -> None:
        draft, name = self.draft, connection.name
        if connection.learning:
            what = f"the plasticity (STDP) of `{name}`"
            draft.warn(what, "its weights stay as they start")
        source = self._network.groups[connection.source.group]
        end, gain = self._terminals[connection.target.group].receivers[connection.state]
        for before, weights, after in self._layers(connection, gain):
            if weights.ndim == 1 and not before.any():
                draft.scale(source.name, name, weights, end)
                continue
            weigh = draft.add(name, (nir.Scale if weights.ndim == 1 else nir.Linear)(weights))
            draft.chain(
                source.name, *self._delay(name, before), weigh, *self._delay(name, after), end
            )

    def _delay(self, connection: str, steps: Reals) -> list[str]:
        if not steps.any():
            return []
        node = nir.Delay(steps * self._network.step)
        return [self.draft.add(self.draft.fresh(f"{connection}_delay"), node)]

    def _layers(self, connection: Connection, gain: Reals) -> Iterator[tuple[Reals, Reals, Reals]]:
        """Delays, weights and delays again. NIR delays a signal, and never a single synapse."""
        synapses = synapses_of(connection, self._network.step)
        pre = synapses.sources() + connection.source.start
        post = synapses.targets + connection.target.start
        weights, delays = synapses.weights / gain[post], synapses.delays
        height, width = len(gain), self._network.groups[connection.source.group].size
        before, after = (
            np.full(x, float(delays.min()) if delays.size else 0.0) for x in (width, height)
        )
        before[pre], after[post] = delays, delays

        def matrix(chosen: slice | NDArray[np.bool_] = slice(None)) -> Reals:
            cells = (post.astype(np.int64) * width + pre)[chosen]
            sums = np.bincount(cells, weights[chosen], height * width)
            return sums.astype(np.float64, copy=False).reshape(height, width)

        if not self._matrix_size(connection):
            yield before, weights, 0 * after
        elif (before[pre] == delays).all():
            yield before, matrix(), 0 * after
        elif (after[post] == delays).all():
            yield 0 * before, matrix(), after
        else:
            distinct = np.unique(delays)
            self._count((len(distinct) - 1) * height * width)
            for delay in distinct:
                yield np.full(width, float(delay)), matrix(delays == delay), 0 * after

    def _show_spikes(self, number: int) -> None:
        group = self._network.groups[number]
        if self._spikes(number):
            self._shown[group.name] = group.size

    def _monitors(self) -> None:
        for monitor in monitors_of(self._network):
            if isinstance(monitor, SpikeMonitor):
                self._show_spikes(monitor.members.group)
            elif isinstance(monitor, StateMonitor):
                cells = self._network.population(monitor.members)
                if node := self._terminals[monitor.members.group].visible.get(monitor.state):
                    self._shown[node] = cells.size
                    continue
                state = f"{cells.name}.{cells.model.states[monitor.state].name}"
                what = f"the monitor of `{state}`"
                self.draft.warn(what, "its neurons give out only spikes")
            else:
                name = self._network.connections[monitor.connection].name
                self.draft.warn(f"the monitor of `{name}`", "no node gives out its weights")
        for node, size in self._shown.items():
            stem = f"{node}_output" if len(self._shown) > 1 else "output"
            self.draft.chain(node, self.draft.output(stem, size))
