"""Writes a mapped network as two files, which hold all that is needed to run it."""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graticule_analysis.spiking.network import Coincidence, WeightMonitor
from graticule_backends.arrays import Ints, ranks_within, rows_of
from graticule_backends.spiking.clock import whole_steps
from graticule_backends.spiking.loihi.dataflow import Program
from graticule_backends.spiking.loihi.footprint import ACCUMULATOR_BITS
from graticule_backends.spiking.loihi.mapping import Mapped
from graticule_backends.spiking.loihi.microcode import Microcode
from graticule_backends.spiking.loihi.scales import words

_VERSION = 1
_ENERGIES = "neuron", "synapse", "learning", "spike", "link"
_INTS = np.uint8, np.int8, np.uint16, np.int16, np.int32, np.int64


def tables_of(mapped: Mapped) -> tuple[bytes, bytes]:
    """The neurons' parameters, as JSON, and the routes and synapses, as NumPy arrays."""
    cores = mapped.partition.cores
    _, order = rows_of(cores, len(mapped.loads))
    slots = np.empty_like(cores)
    slots[order] = ranks_within(cores[order])
    routing = io.BytesIO()
    arrays: dict[str, Any] = {name: _narrow(each) for name, each in _routing(mapped, slots).items()}
    np.savez(routing, **arrays)
    return _text(_parameters(mapped, slots)).encode(), routing.getvalue()


def _parameters(mapped: Mapped, slots: Ints) -> dict[str, Any]:
    footprint = mapped.footprint
    network, machine = footprint.network, footprint.machine
    groups, bundles = [], _connections(mapped)
    for number, group in enumerate(network.groups):
        first = footprint.firsts[number]
        row: dict[str, object] = {"name": group.name, "first": first, "size": group.size}
        if number in footprint.microcode:
            row |= {"kind": "population", **_population(footprint.microcode[number])}
        elif isinstance(group, Coincidence):
            window = int(whole_steps(group.window, network.step))
            row |= {"kind": "coincidence", "needed": group.needed, "window": window}
            bundles.append({"name": group.name, "target": number})
        else:
            row["kind"] = "host"
        if first < footprint.neurons:
            own = slice(first, first + group.size)
            row |= {"core": mapped.partition.cores[own].tolist(), "slot": slots[own].tolist()}
        groups.append(row)
    return {
        "version": _VERSION,
        "network": network.name,
        "chip": machine.name,
        "step": network.step,
        "state_bits": machine.state_bits,
        "accumulator_bits": ACCUMULATOR_BITS,
        "energies": {name: getattr(machine, f"{name}_energy") for name in _ENERGIES},
        "cores": mapped.placement.addresses.tolist(),
        "groups": groups,
        "bundles": bundles,
    }


def _connections(mapped: Mapped) -> list[dict[str, object]]:
    footprint = mapped.footprint
    return [
        {
            "name": connection.name,
            "target": connection.target.group,
            "state": connection.state,
            "weight_bits": weights.bits,
            "gain": asdict(weights.gain),
            "depth": footprint.depth(connection),
            "learning": weights.learning and asdict(weights.learning),
        }
        for connection, weights in zip(footprint.network.connections, mapped.weights, strict=True)
    ]


def _population(microcode: Microcode) -> dict[str, object]:
    dynamics, bits = microcode.dynamics, microcode.bits
    states = [
        {
            "name": state.name,
            "unit": dynamics.units[index],
            "exponent": microcode.states[index],
            "frozen": state.frozen,
            "initial": _shared(words(dynamics.initial[index], microcode.states[index], bits)),
        }
        for index, state in enumerate(dynamics.population.model.states)
    ]
    programs = zip(dynamics.programs, microcode.exponents, strict=True)
    listings = (_program(program, exponents, len(states), bits) for program, exponents in programs)
    named = dict(zip(("integrate", "threshold", "reset"), listings, strict=False))
    return {"states": states, "refractory": _shared(dynamics.pauses), **named}


def _program(program: Program, exponents: Sequence[int], states: int, bits: int) -> object:
    code = []
    for node, exponent in zip(program.nodes[states:], exponents[states:], strict=True):
        line: dict[str, object] = {"op": node.op.name.lower(), "exponent": exponent}
        if node.constant is None:
            code.append({**line, "operands": list(node.operands)})
        else:
            code.append({**line, "value": _shared(words(node.constant, exponent, bits))})
    return {"code": code, "results": list(program.results)}


def _shared(values: NDArray[Any]) -> object:
    """One int if all the neurons have the same, and else a list."""
    ints = values.astype(np.int64)
    return int(ints[0]) if (ints == ints[0]).all() else ints.tolist()


def _routing(mapped: Mapped, slots: Ints) -> dict[str, NDArray[Any]]:
    footprint, axons, wires = mapped.footprint, mapped.axons, mapped.wires
    network = footprint.network
    route_starts, routes = rows_of(axons.sources, network.size)
    core_starts = np.searchsorted(axons.cores, np.arange(len(mapped.loads) + 1))
    ends, hops = axons.cores[routes], np.zeros(len(routes), np.int64)
    origins = np.repeat(mapped.partition.cores, np.diff(route_starts[: footprint.neurons + 1]))
    hops[: len(origins)] = mapped.placement.hops[origins, ends[: len(origins)]]
    found = {
        "version": np.array(_VERSION),
        "route_start": route_starts,
        "route_core": ends,
        "route_axon": routes - core_starts[ends],
        "route_hops": hops,
        "core_start": core_starts,
        "axon_start": axons.starts,
        "synapse_slot": slots[wires.targets[axons.order]],
        "synapse_bundle": wires.bundles[axons.order],
        "synapse_weight": wires.weights[axons.order],
        "synapse_delay": wires.delays[axons.order],
    }
    for monitor in network.monitors:
        if isinstance(monitor, WeightMonitor):
            own = np.flatnonzero(found["synapse_bundle"] == monitor.connection)
            found[f"watched_{monitor.connection}"] = own[np.argsort(axons.order[own])]
    return found


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    least, most = values.min(initial=0), values.max(initial=0)
    kind = next(x for x in _INTS if np.iinfo(x).min <= least and most <= np.iinfo(x).max)
    return values.astype(np.dtype(kind).newbyteorder("<"))


def _text(value: object, indent: str = "") -> str:
    """JSON with each instruction, and each list of numbers, on one line."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    is_nested = any(
        isinstance(x, dict) or (isinstance(x, list) and x and isinstance(x[0], dict)) for x in parts
    )
    if not is_nested:
        return json.dumps(value)
    inner = indent + "  "
    names = [f"{json.dumps(key)}: " for key in value] if isinstance(value, dict) else None
    lines = (inner + (names[at] if names else "") + _text(x, inner) for at, x in enumerate(parts))
    opening, closing = "{}" if names else "[]"
    return f"{opening}\n" + ",\n".join(lines) + f"\n{indent}{closing}" + "\n" * (not indent)
