"""What a network would take of a spiking chip, and its scales, with no synapse listed."""

import math
from collections.abc import Iterator

import numpy as np

from graticule_analysis.amounts import amount
from graticule_backends.backend import Description
from graticule_backends.spiking.loihi.fit import Fit, sums
from graticule_backends.spiking.loihi.footprint import BITS, SYNAPSES, Footprint
from graticule_backends.spiking.loihi.microcode import Microcode, in_unit
from graticule_backends.spiking.loihi.scales import as_held
from graticule_language.prose import counted


def description(fit: Fit) -> Description:
    footprint, machine = fit.footprint, fit.footprint.machine
    cores = f"{'about ' * fit.is_random}{fit.cores:,} of {counted(machine.cores, 'core')}"
    parts = {
        each.dynamics.population.name: tuple(_state_lines(each))
        for each in footprint.microcode.values()
    }
    data = {
        "cores": fit.cores,
        "neurons": footprint.neurons,
        "synapses": round(fit.totals[SYNAPSES]),
        "bytes": math.ceil(fit.totals[BITS] / 8),
        "expected": fit.is_random,
        "limits": limits(footprint),
        "quantisation": {"populations": populations(footprint)},
    }
    lines = (
        f"Needs {cores}: {sums(machine, fit.totals, fit.is_random)}",
        *(line for own in parts.values() for line in own),
    )
    return Description(data, lines, parts)


def limits(footprint: Footprint) -> dict[str, int]:
    machine = footprint.machine
    return {
        "cores": machine.cores,
        "neurons": machine.core_neurons,
        "synapses": machine.core_synapses,
        "bytes": machine.memory,
    }


def populations(footprint: Footprint) -> dict[str, object]:
    return {x.dynamics.population.name: _population(x) for x in footprint.microcode.values()}


def _population(microcode: Microcode) -> dict[str, object]:
    dynamics = microcode.dynamics
    states = {
        state.name: {
            "resolution": microcode.resolution(index),
            "range": microcode.range(index),
            "range_from": "declaration" if state.bounds else "trials",
            "step_error": microcode.step_errors[index] * dynamics.units[index],
        }
        for index, state in enumerate(dynamics.population.model.declared_states)
    }
    errors = [
        np.abs(as_held(values, exponent, microcode.bits) / values - 1)
        for program, exponents in zip(dynamics.programs, microcode.exponents, strict=True)
        for node, exponent in zip(program.nodes, exponents, strict=True)
        if node.constant is not None and len(values := node.constant[node.constant != 0])
    ]
    found = {"states": states, "constant_error": float(max(map(np.max, errors), default=0))}
    clock = dynamics.clock
    return found if clock is None else {**found, "longest_run": microcode.range(clock)}


def _state_lines(microcode: Microcode) -> Iterator[str]:
    population = microcode.dynamics.population
    for index, state in enumerate(population.model.declared_states):
        least = 2.0 ** microcode.states[index]
        figures = least * 2 ** (microcode.bits - 1), least, microcode.step_errors[index]
        most, resolution, error = (in_unit(each, state) for each in figures)
        yield (
            f"`{population.name}.{state.name}`: within ±{most}, to {resolution}; "
            f"a step is off by up to {error} (estimated)"
        )
    if (clock := population.model.clock) is not None:
        yield f"`{population.name}` counts `t` exactly, up to {amount(microcode.range(clock), 's')}"
