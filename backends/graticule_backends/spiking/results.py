"""A recording as people and programs read it: times in seconds, and the rest in declared units."""

import json
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graticule_analysis.amounts import amount
from graticule_analysis.spiking.network import Slice, SpikingNetwork, StateMonitor
from graticule_backends.arrays import Reals, rows_of
from graticule_backends.spiking.recording import Recording
from graticule_backends.spiking.stimulus import Spikes
from graticule_backends.spiking.values import CHUNK
from graticule_language.display import show_unit
from graticule_language.prose import counted
from graticule_language.units.unit import Unit

_MOST_EXACT = 2**53


def slice_name(network: SpikingNetwork, members: Slice) -> str:
    group = network.groups[members.group]
    if members.size == group.size:
        return group.name
    end = f"..{members.stop}" if members.size > 1 else ""
    return f"{group.name}[{members.start}{end}]"


def state_name(network: SpikingNetwork, monitor: StateMonitor) -> str:
    state = network.population(monitor.members).model.states[monitor.state]
    return f"{slice_name(network, monitor.members)}.{state.name}"


def state_unit(network: SpikingNetwork, members: Slice, state: int) -> Unit:
    return network.population(members).model.states[state].unit


def in_unit(values: Reals, unit: Unit) -> Reals:
    return _times(values - float(unit.offset), 1 / unit.factor)


def seconds(steps: NDArray[Any] | int, step: float) -> Reals:
    """Step 3 of 0.1 ms is at 0.0003 s, and not at 0.00030000000000000003."""
    return _times(np.asarray(steps, np.float64), Fraction(f"{step:.15g}"))


def _times(values: Reals, factor: Fraction) -> Reals:
    above, below = factor.as_integer_ratio()
    with np.errstate(over="ignore"):
        return values * above / below if max(above, below) < _MOST_EXACT else values * float(factor)


def result_of(recording: Recording) -> dict[str, Any]:
    """What `run` prints, with arrays in place of lists of numbers."""
    network, step = recording.network, recording.network.step
    states, weights = {}, {}
    for monitor, samples in recording.states.items():
        unit = state_unit(network, monitor.members, monitor.state)
        values = in_unit(samples, unit).T
        states[state_name(network, monitor)] = {"unit": show_unit(unit), "values": values}
    for watched, synapses in recording.synapses.items():
        connection = network.connections[watched.connection]
        unit = state_unit(network, connection.target, connection.state)
        weights[connection.name] = {
            "unit": show_unit(unit),
            "sources": synapses.sources(),
            "targets": synapses.targets,
            "values": _times(synapses.weights, 1 / unit.factor),
        }
    return {
        "step": float(seconds(1, step)),
        "duration": float(seconds(recording.steps, step)),
        "spikes": {
            slice_name(network, monitor.members): _trains(spikes, monitor.members.size, step)
            for monitor, spikes in recording.spikes.items()
        },
        "states": states,
        "weights": weights,
        **recording.report,
    }


def _trains(spikes: Spikes, size: int, step: float) -> list[Reals]:
    starts, order = rows_of(spikes.members, size)
    return np.split(seconds(spikes.steps[order], step), starts[1:-1])


def json_pieces(value: object) -> Iterator[str]:
    """A piece at a time, since a list of Python's floats takes several times an array's memory."""
    if isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' * bool(index)}{json.dumps(str(key))}: "
            yield from json_pieces(item)
        yield "}"
    elif isinstance(value, np.ndarray) and value.ndim == 1:
        yield "["
        for start in range(0, len(value), CHUNK):
            yield ", " * bool(start) + json.dumps(value[start : start + CHUNK].tolist())[1:-1]
        yield "]"
    elif isinstance(value, list | np.ndarray):
        yield "["
        for index, item in enumerate(value):
            yield ", " * bool(index)
            yield from json_pieces(item)
        yield "]"
    else:
        yield json.dumps(value)


def csv_pieces(recording: Recording, delimiter: str) -> Iterator[str]:
    """A row a spike, in order of time. One that two monitors saw is there once."""
    network, parts = recording.network, [np.empty((3, 0), np.int32)]
    covered: dict[int, NDArray[np.bool_]] = {}
    for monitor, spikes in recording.spikes.items():
        watched = monitor.members
        seen = covered.setdefault(watched.group, np.zeros(network.groups[watched.group].size, bool))
        members = spikes.members + watched.start
        part = np.stack([members, np.full_like(members, watched.group), spikes.steps])
        parts.append(part[:, ~seen[members]])
        seen[watched.start : watched.stop] = True
    table = np.concatenate(parts, axis=1)
    order, names = np.lexsort(table), [each.name for each in network.groups]
    yield delimiter.join(["group", "neuron", "time [s]"]) + "\n"
    for start in range(0, len(order), CHUNK):
        members, groups, steps = table[:, order[start : start + CHUNK]]
        rows = zip(
            groups.tolist(), members.tolist(), seconds(steps, network.step).tolist(), strict=True
        )
        yield "".join(f"{names[x]}{delimiter}{y}{delimiter}{time!r}\n" for x, y, time in rows)


def activity(recording: Recording, members: Slice, spikes: Spikes) -> str:
    count = len(spikes.steps)
    rate = count / members.size / (recording.steps * recording.network.step)
    each = " a neuron" if members.size > 1 else ""
    return counted(count, "spike") + (f", {amount(rate, 'Hz')}{each}" if count else "")
