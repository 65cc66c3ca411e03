"""Chooses an exponent for every value of a program: a word `n` stands for `n * 2**exponent`."""

import math
from collections.abc import Sequence

import numpy as np

from graticule_analysis.ir.model import Op
from graticule_backends.arrays import Reals
from graticule_backends.spiking.loihi.dataflow import Node, Program

_HEADROOM = 16  # over the largest value seen in the trials
_SMALLEST, _LARGEST = 2.0**-300, 2.0**300


def largest(exponent: int, bits: int) -> float:
    """That a signed word holds."""
    return math.ldexp((1 << (bits - 1)) - 1, exponent)


def exponent_for(size: float, bits: int) -> int:
    """The least at which a signed word holds that much."""
    size = min(max(size, _SMALLEST), _LARGEST)
    return math.ceil(math.log2(size / largest(0, bits)) - 1e-12)


def words(values: Reals, exponent: int, bits: int) -> Reals:
    most = largest(0, bits)
    rounded: Reals = np.floor(np.ldexp(values, -exponent) + 0.5)
    return rounded.clip(-most, most)


def as_held(values: Reals, exponent: int, bits: int) -> Reals:
    """What their words stand for."""
    return np.ldexp(words(values, exponent, bits), exponent)


def exponents_of(
    program: Program,
    states: Sequence[int],
    wanted: Sequence[float],
    seen: Sequence[Reals],
    bits: int,
    is_stated: bool,
) -> list[int]:
    """`wanted` is the largest of each result that can be kept, and `seen` has values in trials.

    `is_stated` says that every state has a declared range, which sums and products then rest on.
    """
    sizes = [largest(each, bits) for each in states]
    for node, values in zip(program.nodes[len(states) :], seen[len(states) :], strict=True):
        likely = _HEADROOM * float(np.abs(values[np.isfinite(values)]).max(initial=0))
        size = _size(node, [sizes[each] for each in node.operands]) or likely
        # The headroom of each factor would otherwise multiply, and take all the bits of a power.
        factors = (program.nodes[each] for each in node.operands)
        if node.op is Op.MUL and not is_stated and all(x.constant is None for x in factors):
            size = min(size, likely or size)
        # A constant 0 has no size, or `max(x, 0)` would lose an `x` that is far below 1.
        sizes.append(size or float(node.constant is None))
    # A value need not be told apart from a smaller one that already saturates all that it feeds.
    useful = [0.0] * len(sizes)
    for result, size in zip(program.results, wanted, strict=True):
        useful[result] = max(useful[result], size)
    for index in reversed(range(len(states), len(sizes))):
        node = program.nodes[index]
        if node.constant is None:
            sizes[index] = min(sizes[index], useful[index])
        for position, operand in enumerate(node.operands):
            needed = _useful(program, node, position, sizes, sizes[index])
            useful[operand] = max(useful[operand], needed)
    own = zip(program.nodes[len(states) :], sizes[len(states) :], strict=True)
    return [*states, *(0 if node.is_whole else exponent_for(size, bits) for node, size in own)]


def _size(node: Node, operands: Sequence[float]) -> float | None:
    """None where the operands' sizes give no useful bound."""
    if node.constant is not None:
        return float(np.abs(node.constant).max())
    match node.op:
        case Op.ADD | Op.SUB:
            return sum(operands)
        case Op.MUL:
            return min(math.prod(operands), _LARGEST)
        case Op.NEG | Op.ABS | Op.MIN | Op.MAX:
            return max(operands)
        case Op.SELECT:
            return max(operands[1:])
        case Op.FLOOR:
            return operands[0] + 1
        case Op.SQRT:
            return math.sqrt(operands[0])
        case Op.SIN | Op.COS:
            return 1
        case Op.ASIN | Op.ACOS | Op.ATAN2:
            return math.pi
    return None


def _useful(program: Program, user: Node, at: int, sizes: Sequence[float], size: float) -> float:
    """Of an operand. Of two that are added, only the larger is cut short, so they cannot cancel."""
    if user.op in (Op.NEG, Op.ABS) or (user.op is Op.SELECT and at):
        return size
    if user.op in (Op.ADD, Op.SUB):
        own, other = sizes[user.operands[at]], sizes[user.operands[1 - at]]
        return size + other if own > other else math.inf
    if user.op is Op.MUL:
        factor = program.nodes[user.operands[1 - at]].constant
        if factor is not None and factor.any():
            return size / float(np.abs(factor[factor != 0]).min())
    return math.inf
