"""What each scalar operation computes. Results are IEEE 754's; nothing here raises."""

import math
import operator
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from graticule_analysis.ir.model import Op
from graticule_language.types import Number, Scalar

INT_BITS = 32
INT_MIN = -(1 << INT_BITS - 1)
INT_MAX = (1 << INT_BITS - 1) - 1
_INT_MASK = (1 << INT_BITS) - 1
_SINGLE = struct.Struct("<f")

Computation = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class NumberFormat:
    """What `real` is. Its values are held in doubles, and each operation rounds once."""

    name: str
    round: Callable[[float], float]


def _to_single(value: float) -> float:
    try:
        return float(_SINGLE.unpack(_SINGLE.pack(value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


FLOAT64 = NumberFormat("float64", float)
FLOAT32 = NumberFormat("float32", _to_single)


def wrap(value: int) -> int:
    return ((value - INT_MIN) & _INT_MASK) + INT_MIN


def nearest_double(number: Fraction | int) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def as_kind(value: Number, kind: Scalar, number: NumberFormat = FLOAT64) -> Number:
    """The value as a cell of that kind holds it."""
    match kind:
        case Scalar.REAL:
            return number.round(value)
        case Scalar.INT:
            return wrap(int(value))
        case Scalar.BOOL:
            return bool(value)


def result_kind(op: Op, kind: Scalar) -> Scalar:
    """The kind of an operation's result, given that of its last operand."""
    return _RESULT_KINDS.get(op, kind)


def computation(op: Op, kind: Scalar, number: NumberFormat = FLOAT64) -> Computation:
    """The function that `op` is when its last operand has that kind."""
    if op in _ON_ANY:
        return _ON_ANY[op]
    exact = (_ON_REALS if kind is Scalar.REAL else _ON_INTS)[op]
    if number is FLOAT64 or result_kind(op, kind) is not Scalar.REAL:
        return exact
    rounded = number.round
    return lambda *operands: rounded(exact(*operands))


def evaluate(op: Op, operands: Sequence[Number], number: NumberFormat = FLOAT64) -> Number:
    """Applies `op` to floats, ints or bools, whose Python types give their kinds."""
    kind = Scalar.REAL if isinstance(operands[-1], float) else Scalar.INT
    result: Number = computation(op, kind, number)(*operands)
    return result


def _divide(dividend: float, divisor: float) -> float:
    if divisor:
        return dividend / divisor
    return dividend * math.copysign(math.inf, divisor)


def _nan_outside_domain(function: Callable[[float], float]) -> Callable[[float], float]:
    def total(value: float) -> float:
        try:
            return function(value)
        except ValueError:
            return math.nan

    return total


def _exp(value: float) -> float:
    try:
        return math.exp(value)
    except OverflowError:
        return math.inf


def _log(value: float) -> float:
    if value > 0:
        return math.log(value)
    return -math.inf if value == 0 else math.nan


def _power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        if base < 0 and not exponent.is_integer():
            return math.nan
        return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf


def _floor(value: float) -> int:
    return 0 if math.isnan(value) else math.floor(max(INT_MIN, min(INT_MAX, value)))


def _shift_count(count: int) -> int:
    return count if 0 <= count < INT_BITS else INT_BITS


_RESULT_KINDS: Mapping[Op, Scalar] = {
    Op.TO_REAL: Scalar.REAL,
    Op.FLOOR: Scalar.INT,
    Op.EQUAL: Scalar.BOOL,
    Op.NOT_EQUAL: Scalar.BOOL,
    Op.LESS: Scalar.BOOL,
    Op.LESS_EQUAL: Scalar.BOOL,
}

_ON_ANY: Mapping[Op, Computation] = {
    Op.EQUAL: operator.eq,
    Op.NOT_EQUAL: operator.ne,
    Op.LESS: operator.lt,
    Op.LESS_EQUAL: operator.le,
    Op.NOT: operator.not_,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.SELECT: lambda condition, if_true, if_false: if_true if condition else if_false,
}

_ON_REALS: Mapping[Op, Computation] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.NEG: operator.neg,
    Op.DIV: _divide,
    Op.ABS: abs,
    Op.MIN: lambda a, b: b if b < a or math.isnan(a) else a,
    Op.MAX: lambda a, b: b if b > a or math.isnan(a) else a,
    Op.SQRT: _nan_outside_domain(math.sqrt),
    Op.EXP: _exp,
    Op.LOG: _log,
    Op.SIN: _nan_outside_domain(math.sin),
    Op.COS: _nan_outside_domain(math.cos),
    Op.TAN: _nan_outside_domain(math.tan),
    Op.ASIN: _nan_outside_domain(math.asin),
    Op.ACOS: _nan_outside_domain(math.acos),
    Op.ATAN2: math.atan2,
    Op.POW: _power,
    Op.FLOOR: _floor,
}

_ON_INTS: Mapping[Op, Computation] = {
    Op.ADD: lambda a, b: wrap(a + b),
    Op.SUB: lambda a, b: wrap(a - b),
    Op.MUL: lambda a, b: wrap(a * b),
    Op.NEG: lambda a: wrap(-a),
    Op.ABS: lambda a: wrap(abs(a)),
    Op.MIN: min,
    Op.MAX: max,
    Op.TO_REAL: float,
    # A check has stopped the run before a divisor of zero gets here.
    Op.FLOOR_DIV: lambda a, b: wrap(a // b) if b else 0,
    Op.MOD: lambda a, b: a % b if b else 0,
    Op.BIT_AND: operator.and_,
    Op.BIT_OR: operator.or_,
    Op.BIT_XOR: operator.xor,
    Op.SHIFT_LEFT: lambda a, count: wrap(a << _shift_count(count)),
    Op.SHIFT_RIGHT: lambda a, count: a >> _shift_count(count),
    Op.SHIFT_RIGHT_UNSIGNED: lambda a, count: wrap((a & _INT_MASK) >> _shift_count(count)),
}

ARITHMETIC = frozenset((*_ON_ANY, *_ON_REALS, *_ON_INTS))
"""The operations whose one result depends on nothing but their scalar operands."""
