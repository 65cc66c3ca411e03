"""What each scalar operation computes, in every format. Nothing here raises."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, TypeGuard

from graticule_analysis.ir import rounding
from graticule_analysis.ir.model import COMPARISONS, Kind, Op, Operation, Quire, kind_of
from graticule_analysis.ir.rounding import Computation
from graticule_language.formats import FLOAT32 as FLOAT32
from graticule_language.formats import FLOAT64 as FLOAT64
from graticule_language.formats import INT32, Fixed, Format, Integer, Posit, RealFormat, exact
from graticule_language.packed import Packed
from graticule_language.types import Number, Scalar

INT_BITS = INT32.bits
INT_MIN = INT32.lowest
INT_MAX = INT32.highest
_INT_MASK = (1 << INT_BITS) - 1

NumberFormat = RealFormat
"""What `real` is."""


def wrap(value: int) -> int:
    return ((value - INT_MIN) & _INT_MASK) + INT_MIN


def format_of(kind: Kind, number: NumberFormat = FLOAT64) -> Format:
    """Of an int or a real, or of a quire's terms."""
    if isinstance(kind, Quire):
        return format_of(kind.of, number)
    if isinstance(kind, Scalar):
        return number if kind is Scalar.REAL else INT32
    return kind


def as_kind(value: Number, kind: Kind, number: NumberFormat = FLOAT64) -> Number:
    """The value as a cell of that kind holds it."""
    match kind:
        case Scalar.REAL:
            return number.round(value)
        case Scalar.INT:
            return wrap(int(value))
        case Scalar.BOOL:
            return bool(value)
        case Quire():
            return int(value)  # which is 0
    return kind.round(value)


def is_ready(
    row: Sequence[Number], pattern: Sequence[Kind], number: NumberFormat
) -> TypeGuard[Packed]:
    """Whether a table is packed just as such cells hold it, so that it need not be walked."""
    return isinstance(row, Packed) and all(
        kind is not Scalar.BOOL
        and format_of(kind, number) == (FLOAT64 if row.code == "d" else INT32)
        for kind in pattern
    )


def result_kind(op: Op, kind: Kind) -> Kind:
    """The kind of an operation's result, unless it is given, from that of its last operand."""
    return _RESULT_KINDS.get(op, kind)


def computation_of(operation: Operation, number: NumberFormat = FLOAT64) -> Computation:
    kind, result = kind_of(operation.operands[-1]), kind_of(operation.results[0])
    return computation(operation.op, kind, number, result)


def computation(
    op: Op, kind: Kind, number: NumberFormat = FLOAT64, result: Kind | None = None
) -> Computation:
    """The function that `op` is when its last operand has that kind."""
    own = format_of(kind, number)
    if op in COMPARISONS and isinstance(own, Posit | Fixed):
        return rounding.compared(_ON_ANY[op], own)
    if op in _ON_ANY:
        return _ON_ANY[op]
    if op is Op.ACCUMULATE:
        return _accumulate
    target = format_of(result or result_kind(op, kind), number)
    if op is Op.CAST or op is Op.TO_REAL:
        return target.round
    if isinstance(target, Integer):
        return partial(_floor, target) if op is Op.FLOOR else _on_ints(op, target)
    return rounding.rounded(op, _ON_DOUBLES[op], target)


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


def _floor(target: Integer, value: float) -> int:
    if not math.isfinite(value):
        return 0 if math.isnan(value) else target.highest if value > 0 else target.lowest
    whole = math.floor(value if type(value) is float else exact(value))
    return max(target.lowest, min(target.highest, whole))


def _accumulate(quire: Fraction | float, a: float, b: float = 1.0) -> Fraction | float:
    """A quire is a fraction until a term is not finite."""
    if not (math.isfinite(a) and math.isfinite(b)):
        return (quire if isinstance(quire, float) else 0.0) + a * b
    return quire if isinstance(quire, float) else quire + exact(a) * exact(b)


def _on_ints(op: Op, target: Integer) -> Computation:
    bits, lowest, mask = target.bits, target.lowest, (1 << target.bits) - 1
    compute: Callable[..., Any] = _ON_INTS[op]
    if op in (Op.NEG, Op.ABS):
        return lambda a: ((compute(a) - lowest) & mask) + lowest
    if op in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT, Op.SHIFT_RIGHT_UNSIGNED):
        kept = mask if op is Op.SHIFT_RIGHT_UNSIGNED else -1
        return lambda a, count: target.round(
            compute(a & kept, count if 0 <= count < bits else bits)
        )
    return lambda a, b: ((compute(a, b) - lowest) & mask) + lowest


_RESULT_KINDS: Mapping[Op, Scalar] = {
    Op.TO_REAL: Scalar.REAL,
    Op.FLOOR: Scalar.INT,
    **dict.fromkeys(COMPARISONS, Scalar.BOOL),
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

_ON_DOUBLES: Mapping[Op, Computation] = {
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
}

# Before they wrap.
_ON_INTS: Mapping[Op, Computation] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.NEG: operator.neg,
    Op.ABS: abs,
    Op.MIN: min,
    Op.MAX: max,
    # A check has stopped the run before a divisor of zero gets here.
    Op.FLOOR_DIV: lambda a, b: a // b if b else 0,
    Op.MOD: lambda a, b: a % b if b else 0,
    Op.BIT_AND: operator.and_,
    Op.BIT_OR: operator.or_,
    Op.BIT_XOR: operator.xor,
    Op.SHIFT_LEFT: operator.lshift,
    Op.SHIFT_RIGHT: operator.rshift,
    Op.SHIFT_RIGHT_UNSIGNED: operator.rshift,
}

CONVERSIONS = frozenset((Op.TO_REAL, Op.FLOOR, Op.CAST))

ARITHMETIC = frozenset((*_ON_ANY, *_ON_DOUBLES, *_ON_INTS, *CONVERSIONS, Op.ACCUMULATE))
"""The operations whose one result depends on nothing but their scalar operands."""
