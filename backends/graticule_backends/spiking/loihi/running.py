"""Drives the loaded tables from the host, and records what the network monitors."""

from dataclasses import replace

import numpy as np

from graticule_analysis.amounts import amount
from graticule_analysis.spiking.network import SpikingNetwork, WeightMonitor
from graticule_backends.arrays import row_starts
from graticule_backends.spiking.loihi.reader.chip import LoadedChip
from graticule_backends.spiking.recording import Recorder, Recording
from graticule_backends.spiking.stimulus import Stimulus, outside_spikes
from graticule_backends.spiking.synapses import Synapses
from graticule_language.prose import counted


def run_tables(network: SpikingNetwork, chip: LoadedChip, stimulus: Stimulus) -> Recording:
    recorder = Recorder(network, stimulus.steps)
    for now, outside in enumerate(outside_spikes(network, stimulus)):
        for monitor, samples in recorder.states.items():
            watched = monitor.members
            values = chip.populations[watched.group].value(monitor.state)
            samples[now] = values[watched.start : watched.stop]
        fired = chip.step(outside)
        for group in recorder.groups:
            recorder.add_spikes(group, now, fired[group])
    monitored = (each.connection for each in network.monitors if isinstance(each, WeightMonitor))
    recording = recorder.finish({each: _synapses(network, chip, each) for each in monitored})
    traffic, parts = chip.traffic(), chip.energy()
    saturations = {name: count for name, count in chip.saturations().items() if count}
    energy = {"joules": sum(parts.values()), "estimated": True, **parts}
    notes = (
        "Graticule ran the tables in fixed point; none of this has run on the chip",
        f"{counted(traffic['spikes'], 'spike')}, {counted(traffic['between_cores'], 'message')} "
        f"between cores over {counted(traffic['hops'], 'link')}, and "
        f"{counted(traffic['synaptic_events'], 'synaptic event')}; "
        f"an estimated {amount(energy['joules'], 'J')}",
        *(
            f"{counted(count, 'value')} of `{name}` did not fit a word, and saturated; "
            "a state's range can be stated, as in `state v: real[mV] in -500..=50`"
            for name, count in saturations.items()
        ),
    )
    report = {"traffic": traffic, "energy": energy, "saturations": saturations}
    return replace(recording, report=report, notes=notes)


def _synapses(network: SpikingNetwork, chip: LoadedChip, number: int) -> Synapses:
    source, target = network.connections[number].source, network.connections[number].target
    found = chip.watched(number, source.group)
    rows = row_starts(np.bincount(found.sources - source.start, minlength=source.size))
    targets = (found.targets - target.start).astype(np.int32)
    return Synapses(rows, targets, found.weights, found.delays.astype(np.int32))
