"""Bounds on ints that hold on every run, whatever the inputs. They decide which checks stay."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graticule_analysis.ir.arithmetic import INT_BITS, INT_MAX, INT_MIN
from graticule_analysis.ir.model import Op


class Interval(NamedTuple):
    """Both ends included."""

    low: int
    high: int


ANY_INT = Interval(INT_MIN, INT_MAX)


def hull(intervals: Iterable[Interval]) -> Interval:
    lows, highs = zip(*intervals, strict=True)
    return Interval(min(lows), max(highs))


def interval_of(op: Op, operands: Sequence[Interval]) -> Interval:
    """Bounds the result of an operation on ints. One that might wrap could be anything."""
    low, high = _unwrapped(op, operands[0], operands[-1])
    return Interval(low, high) if low >= INT_MIN and high <= INT_MAX else ANY_INT


def decide(op: Op, a: Interval, b: Interval) -> bool | None:
    """The outcome of a comparison, if it is the same throughout the intervals."""
    match op:
        case Op.LESS if a.high < b.low or a.low >= b.high:
            return a.high < b.low
        case Op.LESS_EQUAL if a.high <= b.low or a.low > b.high:
            return a.high <= b.low
        case Op.EQUAL | Op.NOT_EQUAL if a.high < b.low or b.high < a.low:
            return op is Op.NOT_EQUAL
    return None


def ordered(op: Op, a: Interval, b: Interval) -> tuple[Interval, Interval] | None:
    """What is left of each once a LESS or a LESS_EQUAL has held. None if it cannot."""
    gap = int(op is Op.LESS)
    if a.low + gap > b.high:
        return None
    return Interval(a.low, min(a.high, b.high - gap)), Interval(max(b.low, a.low + gap), b.high)


def _unwrapped(op: Op, a: Interval, b: Interval) -> tuple[int, int]:
    match op:
        case Op.ADD:
            return a.low + b.low, a.high + b.high
        case Op.SUB:
            return a.low - b.high, a.high - b.low
        case Op.NEG:
            return -a.high, -a.low
        case Op.ABS:
            return max(0, a.low, -a.high), max(a.high, -a.low)
        case Op.MUL:
            return _extremes([x * y for x in a for y in b])
        case Op.FLOOR_DIV if b.low > 0:
            return _extremes([x // y for x in a for y in b])
        case Op.MOD:
            return min(0, b.low + 1), max(0, b.high - 1)
        case Op.MIN:
            return min(a.low, b.low), min(a.high, b.high)
        case Op.MAX:
            return max(a.low, b.low), max(a.high, b.high)
        case Op.CAST:
            return a
        case Op.SELECT:
            return _extremes([*a, *b])
    return _of_bits(op, a, b)


def _of_bits(op: Op, a: Interval, b: Interval) -> tuple[int, int]:
    is_count = b.low >= 0 and b.high < INT_BITS
    match op:
        case Op.BIT_AND if a.low >= 0 or b.low >= 0:
            return 0, min(mask.high for mask in (a, b) if mask.low >= 0)
        case Op.BIT_OR | Op.BIT_XOR if a.low >= 0 and b.low >= 0:
            return 0, (1 << max(a.high, b.high).bit_length()) - 1
        case Op.SHIFT_LEFT if is_count:
            return _extremes([x << count for x in a for count in b])
        case Op.SHIFT_RIGHT if is_count:
            return _extremes([x >> count for x in a for count in b])
        case Op.SHIFT_RIGHT_UNSIGNED if is_count:
            return 0, (a.high if a.low >= 0 else (1 << INT_BITS) - 1) >> b.low
    return ANY_INT


def _extremes(values: Sequence[int]) -> tuple[int, int]:
    return min(values), max(values)
