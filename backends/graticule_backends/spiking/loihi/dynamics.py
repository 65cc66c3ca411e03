"""A population's three programs, in doubles, on states that are in their declared units.

The time `t` is in steps instead, so that counting it adds up no rounding.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graticule_analysis.ir.model import Op
from graticule_analysis.spiking.network import Population
from graticule_backends.arrays import Reals
from graticule_backends.backend import fail
from graticule_backends.spiking.clock import Steps
from graticule_backends.spiking.loihi.dataflow import Builder, Program, Symbol
from graticule_backends.spiking.loihi.tracing import trace
from graticule_backends.spiking.propagator import Propagator, propagator
from graticule_backends.spiking.values import Neurons, compact
from graticule_language.diagnostics import Code


@dataclass(frozen=True, slots=True)
class Dynamics:
    population: Population
    units: tuple[float, ...]  # of each state, in SI units
    initial: Reals  # by state and neuron
    bounds: tuple[tuple[float, float] | None, ...]
    pauses: Steps  # the refractory time, for all or for each
    integrate: Program
    threshold: Program | None
    reset: Program | None
    compared: Mapping[int, Reals]  # for a state that fires above a level, its levels and resets

    @property
    def clock(self) -> int | None:
        return self.population.model.clock

    @property
    def programs(self) -> list[Program]:
        return [each for each in (self.integrate, self.threshold, self.reset) if each]

    @property
    def constants(self) -> list[Reals]:
        nodes = (node for program in self.programs for node in program.nodes)
        return [node.constant for node in nodes if node.constant is not None]


def dynamics_of(population: Population, step: float) -> Dynamics:
    """Raises ProgramError."""
    neurons, model = Neurons.of(population), population.model
    parameters = [compact(each) for each in neurons.parameters]
    units = tuple(float(state.unit.factor) for state in model.declared_states)
    units += (step,) * (model.clock is not None)
    builder = Builder(units, model.place)
    if exact := propagator(neurons, step):
        changes = _exact_changes(builder, exact)
    else:
        rates = trace(builder, model.rates, [*parameters, *builder.states])
        changes = [builder.apply(Op.MUL, rate, np.array([step])) for rate in rates]
    states = zip(builder.states, changes, strict=True)
    integrate = builder.finish([builder.apply(Op.ADD, *each) for each in states], units)
    threshold = reset = None
    compared = _compared(neurons, units)
    if model.firing:
        declared = builder.states[: model.clock]
        clocks = builder.states[len(declared) :]
        # These see the time at which the step began, though integrating has moved it on.
        began = (builder.apply(Op.ADD, each, np.array([-step])) for each in clocks)
        arguments: list[Symbol] = [*parameters, *declared, *began]
        threshold = builder.finish(trace(builder, model.firing.threshold, arguments), [1.0])
        after = trace(builder, model.firing.reset, arguments)[: len(declared)]
        reset = builder.finish([*after, *clocks], units)
        compared = compared or _compared_in_part(threshold, reset)
    found = Dynamics(
        population,
        units,
        np.reshape(neurons.initial(), (len(units), population.size)) / np.array(units)[:, None],
        tuple(
            state.bounds and (state.bounds[0] / unit, state.bounds[1] / unit)
            for state, unit in zip(model.states, units, strict=True)
        ),
        compact(neurons.refractory_steps(step)),
        integrate,
        threshold,
        reset,
        compared,
    )
    if not all(np.isfinite(each).all() for each in (found.initial, *found.constants)):
        message = f"a constant of `{population.name}` is not finite, so fixed point cannot hold it"
        fail(Code.OVERFLOW, population.place, message, "look for a parameter that is 0 and divides")
    return found


def _exact_changes(builder: Builder, exact: Propagator) -> list[Symbol]:
    """A step's change is small beside the state, so it is summed apart, at a finer scale."""
    changes = []
    for row, (factors, offset) in enumerate(zip(exact.factors, exact.offsets, strict=True)):
        change: Symbol = compact(offset)
        for column, (factor, state) in enumerate(zip(factors, builder.states, strict=True)):
            term = builder.apply(Op.MUL, state, compact(factor) - (row == column))
            change = builder.apply(Op.ADD, change, term)
        changes.append(change)
    return changes


def _compared(neurons: Neurons, units: Sequence[float]) -> dict[int, Reals]:
    model = neurons.population.model
    firing = model.firing
    if firing is None or firing.crossing is None or firing.crossing.state == model.clock:
        return {}
    state, marks = firing.crossing.state, [firing.crossing.level]
    if (reset := firing.resets[state]) and all(each == 0.0 for each in reset.factors):
        marks.append(reset.constant)
    return {state: np.concatenate([compact(neurons.value(each)) for each in marks]) / units[state]}


def _compared_in_part(threshold: Program, reset: Program) -> dict[int, Reals]:
    """As `v` is in `v > level and t - last > pause`, if the reset sets it to a constant."""
    found = {}
    for node in threshold.nodes:
        if node.op in (Op.LESS, Op.LESS_EQUAL) and (state := node.operands[1]) < len(reset.results):
            level = threshold.nodes[node.operands[0]].constant
            after = reset.nodes[reset.results[state]].constant
            if level is not None and after is not None:
                found[state] = np.concatenate([level, after])
    return found
