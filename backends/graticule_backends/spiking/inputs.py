"""Checks the spike times and the duration that a run is given, and turns them into steps."""

from collections.abc import Mapping
from typing import NoReturn

import numpy as np

from graticule_analysis.spiking.network import Input, SpikingNetwork
from graticule_backends.arrays import Reals
from graticule_backends.backend import fail
from graticule_backends.errors import UsageError
from graticule_backends.running.values import describe, names_of
from graticule_backends.spiking.clock import run_steps, whole_steps
from graticule_backends.spiking.stimulus import Spikes, Stimulus
from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.prose import counted, quoted
from graticule_language.suggestions import look_alike


def ports_of(network: SpikingNetwork) -> dict[int, Input]:
    return {number: x for number, x in enumerate(network.groups) if isinstance(x, Input)}


def stimulus_of(
    network: SpikingNetwork, data: object, duration: float | None
) -> tuple[Stimulus, list[str]]:
    """With notes on what went unused. `data` has, for each port, the seconds of each source.

    Raises ProgramError or UsageError.
    """
    steps, ports = _steps(network, duration), ports_of(network)
    given = _by_port(network, {} if data is None else data)
    inputs, notes = {}, []
    for number, port in ports.items():
        if port.name not in given:
            inputs[number] = Spikes(np.empty(0, np.int32), np.empty(0, np.int32))
            notes.append(f"no spikes were given for the input `{port.name}`, so it was silent")
            continue
        trains = _trains(port, given[port.name])
        moments = whole_steps(np.concatenate(trains), network.step).astype(np.int64)
        members = np.repeat(np.arange(port.size), [len(each) for each in trains])
        in_time = moments < steps
        keys = np.unique((moments * port.size + members)[in_time])
        inputs[number] = Spikes(*(each.astype(np.int32) for each in np.divmod(keys, port.size)))
        if late := np.count_nonzero(~in_time):
            spikes = f"{counted(int(late), 'spike')} of `{port.name}`"
            notes.append(f"{spikes} came after the run's end, at {steps * network.step:g} s")
        if merged := np.count_nonzero(in_time) - len(keys):
            spikes = f"{counted(int(merged), 'spike')} of `{port.name}`"
            notes.append(f"{spikes} went unused, since a source spikes at most once in a step")
    return Stimulus(steps, inputs), notes


def _steps(network: SpikingNetwork, duration: float | None) -> int:
    seconds = network.duration if duration is None else duration
    if seconds is None:
        raise UsageError(
            f"`{network.name}` does not say how long to run; "
            "give a duration, such as `--duration 1s`, or write `duration = 1[s];` in it"
        )
    if not seconds / network.step <= limits.NETWORK_STEPS:
        length = f"{seconds:g} s in steps of {network.step:g} s"
        message = f"a run has at most {limits.NETWORK_STEPS:,} steps, and {length} is more"
        fail(Code.LIMIT_EXCEEDED, network.place, message, "shorten the run, or lengthen the `step`")
    return max(1, run_steps(seconds, network.step))


def _by_port(network: SpikingNetwork, data: object) -> Mapping[str, object]:
    ports = [each.name for each in ports_of(network).values()]
    hint = f"the inputs of `{network.name}` are {names_of(ports)}"
    if not isinstance(data, Mapping):
        message = f"the input should be an object of spike times by port, but is {describe(data)}"
        fail(Code.TYPE_MISMATCH, network.place, message, hint)
    for name in data:
        if name not in ports:
            hint = look_alike(str(name), ports) or hint
            message = f"the input has {quoted(str(name))}, which is not a port of `{network.name}`"
            fail(Code.UNKNOWN_NAME, network.place, message, hint)
    return data


def _trains(port: Input, data: object) -> list[Reals]:
    if not isinstance(data, list):
        _refuse(port, port.name, f"should be a list, but is {describe(data)}")
    if port.size == 1 and not any(isinstance(each, list | np.ndarray) for each in data):
        return [_times(port, port.name, data)]
    if len(data) != port.size:
        problem = f"has {counted(len(data), 'item')}, for {counted(port.size, 'source')}"
        _refuse(port, port.name, problem)
    return [_times(port, f"{port.name}[{index}]", each) for index, each in enumerate(data)]


def _times(port: Input, path: str, data: object) -> Reals:
    if not isinstance(data, list | np.ndarray):
        _refuse(port, path, f"should be a list of times, but is {describe(data)}")
    for index, time in enumerate(data if isinstance(data, list) else ()):
        if isinstance(time, bool) or not isinstance(time, int | float):
            _refuse(port, f"{path}[{index}]", f"should be a number, but is {describe(time)}")
    try:
        times = np.asarray(data, np.float64)
    except OverflowError:
        _refuse(port, path, "has a time that is too large", Code.OUT_OF_RANGE)
    for index in np.flatnonzero(~np.isfinite(times) | (times < 0))[:1]:
        problem = f"is {times[index]:g}, but a time is 0 or more, and finite"
        _refuse(port, f"{path}[{index}]", problem, Code.OUT_OF_RANGE)
    return times


def _refuse(port: Input, path: str, problem: str, code: Code = Code.TYPE_MISMATCH) -> NoReturn:
    trains = ", ".join(["[0.01, 0.02]", "[]", "..."][: port.size])
    hint = f'give each source a list of times in seconds, as in {{"{port.name}": [{trains}]}}'
    fail(code, port.place, f"the input `{path}` {problem}", hint)
