"""A design's figures, for the build's report and for hover."""

from collections.abc import Iterator, Mapping

from graticule_analysis.amounts import amount
from graticule_backends.backend import Description
from graticule_backends.fpga.cadence import Cadence
from graticule_backends.fpga.design import Design
from graticule_backends.fpga.device import BLOCK_RAM, DSP, FLIP_FLOPS, LUTS, NOUNS, usage_of
from graticule_backends.fpga.names import module_names, port_names
from graticule_backends.fpga.operations import bits_of
from graticule_backends.fpga.streams import Stream
from graticule_language.prose import counted


def description(design: Design) -> Description:
    topology, pace = design.topology, design.pace
    usage = usage_of(design.top, design.device)
    data: dict[str, object] = {"top": module_names(design.top)[design.top], "clock_hz": pace.clock}
    data |= usage
    data["available"] = dict(design.device.limits)
    data["ports"] = [_port(design, at) for at, each in enumerate(topology.channels) if each.side]
    data["checks"] = [each.message for each in design.checks]
    size = _size(usage, design.device.limits)
    if topology.is_function:
        (cadence,) = pace.cadences
        rate = amount(pace.clock / cadence.interval, "Hz")
        speed = f"{_speed(cadence)}: {rate} at a clock of {amount(pace.clock, 'Hz')}"
        return Description(data | _timing(cadence), (speed, size))
    nodes, parts = {}, dict[str, tuple[str, ...]]()
    usages = design.usages()
    for node, instance, cadence in zip(
        topology.nodes, design.instances, pace.cadences, strict=True
    ):
        nodes[node.name] = _timing(cadence) | usages[instance.module]
        parts[node.name] = _speed(cadence), _size(usages[instance.module], {})
    depths = {
        x.stream.name: design.depths[at] for at, x in enumerate(topology.channels) if not x.side
    }
    for name, depth in depths.items():
        parts[name] = (
            f"A ready/valid FIFO of depth {depth}" if depth else "A ready/valid handshake",
        )
    data |= {"nodes": nodes, "fifos": depths}
    return Description(data, (*_rates(design), size), parts)


def _timing(cadence: Cadence) -> dict[str, object]:
    """In cycles."""
    return {
        "form": "pipeline" if cadence.pipeline else "state machine",
        "latency": cadence.pipeline or cadence.interval - 1,
        "interval": cadence.interval,
    }


def _speed(cadence: Cadence) -> str:
    timing = _timing(cadence)
    bound = "at most " * any(each.may_be_shorter for each in cadence.traces)
    return (
        f"A {timing['form']}, with a latency of {bound}{timing['latency']:,} and an interval of "
        f"{bound}{counted(cadence.interval, 'cycle')}"
    )


def _size(usage: Mapping[str, float], limits: Mapping[str, int]) -> str:
    def share(resource: str) -> str:
        if resource in limits:
            return f"{usage[resource]:,} of {limits[resource]:,} {NOUNS[resource]}s"
        return f"{usage[resource]:,} {NOUNS[resource]}{'s' * (usage[resource] != 1)}"

    return (
        f"Estimated: {share(DSP)}, {share(BLOCK_RAM)}; roughly {share(FLIP_FLOPS)}, {share(LUTS)}"
    )


def _interval(design: Design, channel: int) -> float | None:
    """Cycles a token, unless that depends on data."""
    pace = design.pace
    cycles = pace.periods.get(channel) if pace.periods and not pace.skipped else None
    return None if cycles is None else round(float(cycles), 3)


def _rates(design: Design) -> Iterator[str]:
    clock, channels = design.pace.clock, design.topology.channels
    yield f"{counted(len(design.instances), 'node')} at a clock of {amount(clock, 'Hz')}"
    slowest: dict[str, float] = {}
    for number, channel in enumerate(channels):
        if channel.side and (cycles := _interval(design, number)):
            slowest[channel.family] = max(cycles, slowest.get(channel.family, 0))
    for name, cycles in slowest.items():
        yield f"`{name}` has an estimated interval of {cycles:g}: {amount(clock / cycles, 'Hz')}"


def _port(design: Design, channel: int) -> dict[str, object]:
    stream: Stream = design.topology.channels[channel].stream
    cells = zip(stream.cells, stream.kinds, stream.offsets, strict=False)
    return {
        "name": stream.name,
        "direction": stream.direction.value,
        "tdata": port_names(design.top)[f"{stream.name}_tdata"],
        "bits": stream.width,
        "beats": stream.beats,
        "interval": _interval(design, channel),
        "cells": [
            {
                "name": name,
                "format": note,
                "low_bit": low * (not stream.is_serial),
                "bits": bits_of(kind),
            }
            for (name, note), kind, low in cells
        ],
    }
