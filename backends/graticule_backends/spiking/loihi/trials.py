"""Finds how large a population's state gets, by trying a few of its neurons under several drives.

A proved bound would have every source spike in every step, and leave no bits for what really
happens. So the ranges are estimates, and a run counts each value that passes one.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graticule_analysis.ir.model import Op
from graticule_backends.arrays import Ints, Reals
from graticule_backends.spiking.loihi.dataflow import Program
from graticule_backends.spiking.loihi.dynamics import Dynamics

_LENGTHS = 192, 384, 768, 1536  # in steps: a trial goes on until it has nearly settled
_SETTLED = 4  # the most by which a peak may be expected to grow after that
_SAMPLES = 8  # neurons, besides those that have a constant's extremes
_ALL_RATE, _ONE_RATE = 100.0, 1000.0  # Hz: of all of a neuron's sources at once, or of just one
_MOST_LATE_STARTS = 16  # of a model that reads `t`, and so may change at any time in a run
_FORCED_EVERY = 64  # steps, so that what only a reset raises is seen to rise
_SHORTEST_RUN = 1.0  # s
# A state that is compared with a threshold is not given room for just any inhibition: only for so
# many times its own size, or its distance from the threshold.
_SIZES, _GAPS = 2, 32
_QUIET, _EXCITED, _INHIBITED, _VOLLEY, _INHIBITING_VOLLEY, _FORCED = range(_DRIVES := 6)

# fmt: off
_ON_ARRAYS: Mapping[Op, Callable[..., Any]] = {
    Op.ADD: np.add, Op.SUB: np.subtract, Op.MUL: np.multiply, Op.DIV: np.divide,
    Op.NEG: np.negative, Op.ABS: np.abs, Op.MIN: np.fmin, Op.MAX: np.fmax, Op.FLOOR: np.floor,
    Op.SQRT: np.sqrt, Op.EXP: np.exp, Op.LOG: np.log, Op.POW: np.power,
    Op.SIN: np.sin, Op.COS: np.cos, Op.TAN: np.tan,
    Op.ASIN: np.arcsin, Op.ACOS: np.arccos, Op.ATAN2: np.arctan2,
    Op.LESS: np.less, Op.LESS_EQUAL: np.less_equal, Op.EQUAL: np.equal, Op.NOT_EQUAL: np.not_equal,
    Op.SELECT: np.where,
}
# fmt: on


@dataclass(frozen=True, slots=True)
class Drive:
    """What one connection brings to a neuron's state, in its unit."""

    state: int
    exciting: float  # the sum of the positive weights
    inhibiting: float
    least: float  # of the weights
    most: float
    rate: float  # the fastest of its sources, where that is known, and else 0


@dataclass(frozen=True, slots=True)
class Trials:
    neurons: Ints
    states: Reals  # by state, step, drive and neuron
    peaks: Reals  # of each state, in a whole run; not finite if it runs away with no input
    run_steps: float
    jumps: Reals  # by state and neuron: what the reset would add to the first state


def evaluate(
    program: Program,
    states: Sequence[Reals],
    neurons: Ints,
    rounded: Callable[[int, Reals], Reals] | None = None,
) -> list[Reals]:
    """Every node's value, in doubles."""
    values: list[Reals] = []
    for index, node in enumerate(program.nodes):
        if node.constant is not None:
            value = node.constant[neurons] if len(node.constant) > 1 else node.constant
        elif node.op is Op.LOAD:
            value = states[index]
        else:
            value = _ON_ARRAYS[node.op](*[values[each] for each in node.operands])
            value = value.astype(np.float64, copy=False)
        values.append(rounded(index, value) if rounded else value)
    return values


def try_out(dynamics: Dynamics, drives: Sequence[Drive], step: float, duration: float) -> Trials:
    run_steps = max(max(duration, _SHORTEST_RUN) / step, _LENGTHS[-1])
    neurons, start = _starts(dynamics, run_steps)
    steady, volley = _inputs(len(dynamics.initial), drives, step)
    state = np.repeat(start[:, None], _DRIVES, axis=1)
    jumps = (_results(dynamics.reset, start, neurons) if dynamics.reset else start) - start
    # Forced spikes go on where real ones would stop, so a reset that multiplies is held to a line.
    forced = (np.abs(start) + np.abs(jumps)).max(axis=1) * run_steps / _FORCED_EVERY
    is_raised = np.abs(jumps).max(axis=1) > 0
    lowest, highest = _limits(dynamics, drives, np.where(is_raised, forced, np.inf))
    history: list[Reals] = []
    for length in _LENGTHS if dynamics.clock is None else _LENGTHS[-1:]:
        for count in range(len(history), length):
            history.append(state)
            arriving = steady + volley * (count == 0)
            state = _stepped(dynamics, state, neurons, arriving, count, highest)
            state = np.minimum(np.maximum(state, lowest), highest)
        states = np.stack(history, axis=1)
        sizes = np.abs(states)
        sizes[:, :, _QUIET + 1 :] = np.nan_to_num(sizes[:, :, _QUIET + 1 :], posinf=0)
        foreseen = np.minimum(_foreseen(sizes, run_steps), np.maximum(highest, -lowest))
        peaks = foreseen.max(axis=(1, 2), initial=0)
        if not (peaks > _SETTLED * sizes.max(axis=(1, 2, 3), initial=0)).any():
            break
    for each in _held_back(dynamics):  # past its level, it matters only that it stays there
        states[each] = np.minimum(states[each], dynamics.compared[each].max())
    return Trials(neurons, states, peaks, run_steps, jumps)


def _foreseen(sizes: Reals, run_steps: float) -> Reals:
    """What is still growing is taken to slow down as it has, or else to go on in a line."""
    third = sizes.shape[1] // 3
    first, second, last = (sizes[:, : count * third].max(axis=1) for count in (1, 2, 3))
    earlier, later = second - first, last - second
    thirds = np.where(later < earlier, later / (earlier - later), np.inf)
    peaks: Reals = last + later * np.minimum(thirds, run_steps / third - 3)
    return peaks


def _stepped(
    dynamics: Dynamics, old: Reals, neurons: Ints, arriving: Reals, count: int, highest: Reals
) -> Reals:
    state = _results(dynamics.integrate, old, neurons)
    if dynamics.threshold is None or dynamics.reset is None:
        return state + arriving
    fires = np.repeat(_results(dynamics.threshold, state, neurons) != 0, len(state), axis=0)
    state += arriving
    if count % _FORCED_EVERY == 0:
        fires[[each not in dynamics.compared for each in range(len(state))], _FORCED] = True
    if not fires.any():
        return state
    # An overshoot saturates before the reset can read it.
    return np.where(fires, _results(dynamics.reset, np.minimum(state, highest), neurons), state)


def _results(program: Program, state: Reals, neurons: Ints) -> Reals:
    values = evaluate(program, list(state), neurons)
    found = np.empty((len(program.results), *state.shape[1:]))
    for row, node in enumerate(program.results):
        found[row] = values[node]
    return found


def _starts(dynamics: Dynamics, run_steps: float) -> tuple[Ints, Reals]:
    """The neuron of each trial, and its first state."""
    neurons = _samples(dynamics)
    if dynamics.clock is None:
        return neurons, dynamics.initial[:, neurons]
    count = min(math.ceil(run_steps / _LENGTHS[-1]), _MOST_LATE_STARTS)
    neurons = np.concatenate([neurons, np.resize(neurons, count)])
    start = dynamics.initial[:, neurons]
    start[dynamics.clock, -count:] = np.linspace(run_steps - _LENGTHS[-1], 0, count).round()
    return neurons, start


def _held_back(dynamics: Dynamics) -> Iterable[int]:
    """States that may pass their level, and run away, before the rest of the threshold holds."""
    firing = dynamics.population.model.firing
    return dynamics.compared if firing and firing.crossing is None else ()


def _samples(dynamics: Dynamics) -> Ints:
    size = dynamics.initial.shape[1]
    varied = [x for x in (*dynamics.initial, *dynamics.constants) if x.min() < x.max()]
    spread = np.linspace(0, size - 1, _SAMPLES if varied else 1).astype(np.int64)
    return np.array(sorted({*spread, *map(np.argmin, varied), *map(np.argmax, varied)}))


def _inputs(states: int, drives: Sequence[Drive], step: float) -> tuple[Reals, Reals]:
    """What each state gets under each drive in every step, and in the first."""
    steady, volley = np.zeros((2, states, _DRIVES, 1))
    for each in drives:
        everyone, one = (min(1, max(rate, each.rate) * step) for rate in (_ALL_RATE, _ONE_RATE))
        steady[each.state, _EXCITED] += max(each.exciting * everyone, each.most * one)
        steady[each.state, _INHIBITED] += min(each.inhibiting * everyone, each.least * one)
        volley[each.state, _VOLLEY] += max(each.exciting, each.most)
        volley[each.state, _INHIBITING_VOLLEY] += min(each.inhibiting, each.least)
    return steady, volley


def _limits(dynamics: Dynamics, drives: Sequence[Drive], forced: Reals) -> tuple[Reals, Reals]:
    highest = np.full((len(dynamics.initial), _DRIVES, 1), np.inf)
    highest[:, _FORCED, 0] = forced
    for state, levels in dynamics.compared.items():
        marks = np.concatenate([levels, dynamics.initial[state]])
        if room := max(_SIZES * np.abs(marks).max(), _GAPS * np.ptp(marks)):
            weights = (max(each.most, -each.least) for each in drives if each.state == state)
            highest[state, _QUIET + 1 :] = max([room, *weights])
    for state in _held_back(dynamics):
        highest[state, _QUIET] = highest[state, _EXCITED]
    lowest = -highest
    for state, bounds in enumerate(dynamics.bounds):
        if bounds:
            lowest[state], highest[state] = bounds
    return lowest, highest
