"""A population in fixed point: the scale of every value, and the error that this brings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graticule_analysis.amounts import amount
from graticule_analysis.ir.model import COMPARISONS, Op
from graticule_analysis.spiking.model import State
from graticule_analysis.spiking.network import Population, SpikingNetwork
from graticule_backends.arrays import Reals
from graticule_backends.backend import fail, refuse
from graticule_backends.spiking.loihi.dataflow import Program
from graticule_backends.spiking.loihi.dynamics import Dynamics, dynamics_of
from graticule_backends.spiking.loihi.machine import Machine
from graticule_backends.spiking.loihi.outline import drive_of
from graticule_backends.spiking.loihi.scales import as_held, exponent_for, exponents_of, largest
from graticule_backends.spiking.loihi.tracing import MATH
from graticule_backends.spiking.loihi.trials import Trials, evaluate, try_out
from graticule_language.chips.fabric import Operation
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.display import show_unit

_HEADROOM, _STATED_HEADROOM = 4, 2  # a state passes its threshold, and its range, before a reset
_RUNAWAY = 1e30
_NOISE = 1e-12  # of a double
_WORST_ERROR = 1 / 16  # in one step, of the distance over which a state moves
_DOUBTFUL_ERROR, _NOTABLE_DRIFT = 1 / 4, 1 / 20  # of a step's change, and of that distance
_NEEDS = {Op.MUL: Operation.MUL, Op.DIV: Operation.DIV} | dict.fromkeys(MATH, Operation.MATH)
_RANGE_HINT = "state a range that is just wide enough, as in `state v: real[mV] in -90..=30`"


@dataclass(frozen=True, slots=True)
class Microcode:
    dynamics: Dynamics
    bits: int
    states: tuple[int, ...]  # the exponent of each
    exponents: tuple[Sequence[int], ...]  # of each node of each of the programs
    step_errors: tuple[float, ...]  # the most that one step in the trials put each state out
    doubts: tuple[Diagnostic, ...]

    def resolution(self, state: int) -> float:
        """In SI units."""
        return math.ldexp(self.dynamics.units[state], self.states[state])

    def range(self, state: int) -> float:
        return self.resolution(state) * 2.0 ** (self.bits - 1)


def microcode_of(network: SpikingNetwork, group: int, machine: Machine) -> Microcode:
    """Raises ProgramError if fixed point, or the chip, cannot hold the population."""
    population, bits = network.groups[group], machine.state_bits
    assert isinstance(population, Population)
    with np.errstate(all="ignore"):
        dynamics = dynamics_of(population, network.step)
        _refuse_missing_operations(dynamics, machine)
        incoming = (each for each in network.connections if each.target.group == group)
        drives = [
            drive_of(each, network.groups[each.source.group], dynamics.units[each.state])
            for each in incoming
        ]
        trials = try_out(dynamics, drives, network.step, network.duration or 0)
        count = len(population.model.declared_states)
        states = tuple(exponent_for(_range(dynamics, trials, each), bits) for each in range(count))
        if dynamics.clock is not None:
            _refuse_long_run(network, population, bits)
            states += (min(exponent_for(_HEADROOM * trials.run_steps, bits), 0),)
        samples = [
            as_held(np.nan_to_num(values), exponent, bits)
            for values, exponent in zip(trials.states, states, strict=True)
        ]
        ranges = [largest(each, bits) for each in states]
        exponents = tuple(
            exponents_of(
                program,
                states,
                [1] if program is dynamics.threshold else ranges,
                evaluate(program, samples, trials.neurons),
                bits,
                is_stated=all(dynamics.bounds[:count]),
            )
            for program in dynamics.programs
        )
        errors = _errors(dynamics.integrate, exponents[0], samples, trials, bits)
    pairs = zip(errors, states, strict=True)
    worst = tuple(max(float(each.max()), 2.0 ** (exponent - 1)) for (each, _), exponent in pairs)
    doubts = (
        _judged(dynamics, trials, x, worst[x], *errors[x], bits)
        or _coarse_reset(dynamics, trials, x, 2.0 ** states[x], bits)
        for x in range(count)
    )
    return Microcode(dynamics, bits, states, exponents, worst, tuple(filter(None, doubts)))


def in_unit(number: float, state: State) -> str:
    return f"{number:.4g} {show_unit(state.unit)}" if state.unit.powers else f"{number:.4g}"


def _refuse_missing_operations(dynamics: Dynamics, machine: Machine) -> None:
    for node in (node for program in dynamics.programs for node in program.nodes):
        if (needed := _NEEDS.get(node.op)) and needed not in machine.operations:
            population = dynamics.population
            message = f"`{population.name}` needs `{needed}`, which `{machine.name}` does not have"
            refuse(population.place, message, "add it to the chip's `operations`")


def _refuse_long_run(network: SpikingNetwork, population: Population, bits: int) -> None:
    longest = largest(0, bits) * network.step
    if (network.duration or 0) > longest:
        message = (
            f"`{population.name}` reads `t`, which {bits} bits count only to {amount(longest, 's')}"
        )
        refuse(population.place, message, "choose a shorter `duration` or a longer `step`")


def _range(dynamics: Dynamics, trials: Trials, state: int) -> float:
    start = float(np.abs(dynamics.initial[state]).max())
    if bounds := dynamics.bounds[state]:
        return _STATED_HEADROOM * max(start, *map(abs, bounds)) or 1
    if not trials.peaks[state] < _RUNAWAY * max(start, 1):
        message = f"`{_name(dynamics, state)}` grows without bound, so fixed point cannot hold it"
        hint = f"Euler's method may need a shorter `step`; or else {_RANGE_HINT}"
        fail(Code.OVERFLOW, dynamics.population.place, message, hint)
    level = float(np.abs(dynamics.compared.get(state, 0)).max())
    return _HEADROOM * max(start, level, float(trials.peaks[state])) or 1


def _errors(
    program: Program, exponents: Sequence[int], samples: Sequence[Reals], trials: Trials, bits: int
) -> list[tuple[Reals, Reals]]:
    """For each state, the largest error and the largest change of a step, by drive and neuron."""

    def rounded(node: int, values: Reals, exponent: int | None = None) -> Reals:
        exponent = exponents[node] if exponent is None else exponent
        return as_held(values, exponent, bits)

    def rounded_unless_a_test(node: int, values: Reals) -> Reals:
        """A near tie may go either way, which moves an event by a step and is no error of size."""
        return exact[node] if program.nodes[node].op in COMPARISONS else rounded(node, values)

    exact = evaluate(program, samples, trials.neurons)
    held = evaluate(program, samples, trials.neurons, rounded_unless_a_test)
    found = []
    for state, result in enumerate(program.results):
        most = largest(exponents[state], bits)
        wanted = np.clip(exact[result], -most, most)
        gaps = wanted - rounded(result, held[result], exponents[state]), wanted - samples[state]
        error, change = (np.abs(np.nan_to_num(x + 0 * samples[state])).max(axis=0) for x in gaps)
        found.append((error, change))
    return found


def _judged(
    dynamics: Dynamics,
    trials: Trials,
    state: int,
    worst: float,
    errors: Reals,
    changes: Reals,
    bits: int,
) -> Diagnostic | None:
    marks = np.concatenate([dynamics.compared.get(state, []), dynamics.initial[state]])
    span = (state in dynamics.compared and float(np.ptp(marks))) or float(trials.peaks[state])
    name, place = _name(dynamics, state), dynamics.population.place
    if span and worst > _WORST_ERROR * span:
        error, whole = (in_unit(x, dynamics.population.model.states[state]) for x in (worst, span))
        message = f"{bits} bits cannot hold `{name}`: a step may be off by {error} in {whole}"
        refuse(place, message, _RANGE_HINT)
    matters = changes * trials.run_steps > _NOTABLE_DRIFT * span
    if span and (errors > _DOUBTFUL_ERROR * changes)[matters].any():
        share = (errors[matters] / changes[matters]).max()
        message = f"in {bits} bits, rounding may be {share:.0%} of what `{name}` changes in a step"
        hint = f"choose a longer `step`, or {_RANGE_HINT}"
        return Diagnostic.undecided(message, place, hint)
    return None


def _coarse_reset(
    dynamics: Dynamics, trials: Trials, state: int, resolution: float, bits: int
) -> Diagnostic | None:
    """A wide range can swallow what a spike adds to a state, such as one for adaptation."""
    jump, start = (float(np.abs(x[state]).max()) for x in (trials.jumps, dynamics.initial))
    if state in dynamics.compared or not _NOISE * start < jump < resolution / _WORST_ERROR:
        return None
    population = dynamics.population
    least, added = (in_unit(x, population.model.states[state]) for x in (resolution, jump))
    message = (
        f"in {bits} bits, `{_name(dynamics, state)}` is held only to {least}, "
        f"and its reset changes it by {added}"
    )
    return Diagnostic.undecided(message, population.place, _RANGE_HINT)


def _name(dynamics: Dynamics, state: int) -> str:
    population = dynamics.population
    return f"{population.name}.{population.model.states[state].name}"
