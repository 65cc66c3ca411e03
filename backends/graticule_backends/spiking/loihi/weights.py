"""A connection in fixed point. Each synapse holds a small int, and the connection their scale."""

import math
from dataclasses import dataclass

import numpy as np

from graticule_analysis.spiking.network import Connection, Stdp
from graticule_backends.arrays import Ints, Reals
from graticule_backends.spiking.loihi.machine import Machine
from graticule_backends.spiking.loihi.microcode import Microcode
from graticule_backends.spiking.loihi.scales import as_held, exponent_for, words
from graticule_backends.spiking.values import compact, repeated
from graticule_language import limits

DISTORTION = 0.1
_MOST_SEARCHED = 256  # distinct weights, and scales for them
_MOST_IMPULSES = 64  # that a trace has room for


@dataclass(frozen=True, slots=True)
class Word:
    value: int
    exponent: int

    @staticmethod
    def of(number: float, bits: int, room: float = 1) -> "Word":
        exponent = exponent_for(room * abs(number) or 1, bits)
        return Word(int(words(np.array(number), exponent, bits)), exponent)

    def __float__(self) -> float:
        return math.ldexp(self.value, self.exponent)


@dataclass(frozen=True, slots=True)
class Trace:
    impulse: Word  # in steps of the weight; the trace has its exponent
    decays: list[int]  # over 1, 2, 4 and so on steps, as fractions of `2**(state_bits - 1)`


@dataclass(frozen=True, slots=True)
class Learning:
    lowest: int
    highest: int
    pre: Trace
    post: Trace


@dataclass(frozen=True, slots=True)
class Weights:
    held: Ints
    bits: int
    gain: Word  # what a weight of 1 adds to the state, in the state's unit
    learning: Learning | None
    largest: float  # this and the error are in SI units
    error: float  # the most by which what one spike adds is off
    nonzero: int  # weights, as they were given
    lost: int  # weights that are not zero, but add nothing
    distorted: int  # weights that are off by over `DISTORTION` of themselves, with those lost


def weights_of(
    connection: Connection, given: Reals, target: Microcode, machine: Machine, step: float
) -> Weights:
    unit, rule = target.dynamics.units[connection.state], connection.learning
    wanted = compact(given) / unit
    ends = [wanted.min(initial=0), wanted.max(initial=0)]
    ends += [rule.lowest / unit, rule.highest / unit] if rule else []
    bits = machine.learning_bits if rule else machine.weight_bits
    # As in Lava, weights that are all of one sign spend no bit on it.
    most = (1 << (bits - int(min(ends) < 0 < max(ends)))) - 1
    largest = float(np.abs(ends).max())
    levels = most if rule else _best_levels(wanted, largest, most)
    gain = Word.of(largest / levels or 1, machine.state_bits)
    held = np.clip(np.rint(wanted / float(gain)), -most, most)
    exponent = target.states[connection.state]
    added = as_held(held * float(gain), exponent, machine.state_bits)
    errors = np.abs(added - wanted)
    return Weights(
        repeated(held.astype(np.int64), len(given)),
        bits,
        gain,
        _learning(rule, float(gain) * unit, most, machine.state_bits, step) if rule else None,
        largest * unit,
        float(errors.max(initial=0)) * unit,
        int(np.count_nonzero(given)),
        int(repeated((added == 0) & (wanted != 0), len(given)).sum()),
        int(repeated(errors > DISTORTION * np.abs(wanted), len(given)).sum()),
    )


def _best_levels(weights: Reals, largest: float, most: int) -> int:
    """How many steps the largest weight should be. With fewer, round numbers may all be exact."""
    if not largest or len(np.unique(weights[: 16 * _MOST_SEARCHED])) > _MOST_SEARCHED:
        return most
    shares = np.unique(weights) / largest
    if len(shares) > _MOST_SEARCHED:
        return most
    levels = np.array([*range(1, min(most, _MOST_SEARCHED)), most])[:, None]
    errors = np.abs(np.rint(shares * levels) / levels - shares).max(axis=1)
    return int(levels[np.argmin(errors.round(12)), 0])


def _learning(rule: Stdp, gain: float, most: int, bits: int, step: float) -> Learning:
    def trace(impulse: float, time_constant: float) -> Trace:
        room = min(1 + time_constant / step, _MOST_IMPULSES)
        decays = np.exp(
            -(2.0 ** np.arange(limits.NETWORK_STEPS.bit_length())) * step / time_constant
        )
        fractions = np.rint(np.ldexp(decays, bits - 1)).astype(np.int64)
        return Trace(Word.of(impulse / gain, bits, room), fractions[fractions > 0].tolist())

    lowest, highest = (min(max(round(x / gain), -most), most) for x in (rule.lowest, rule.highest))
    pre, post = trace(rule.a_plus, rule.tau_plus), trace(rule.a_minus, rule.tau_minus)
    return Learning(lowest, highest, pre, post)
