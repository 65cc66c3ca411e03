"""Arithmetic to a hundred digits, in which what cancels comes out as exactly zero.

It only suggests: nothing is taken to hold because of it.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from math import prod
from typing import Any

from graticule_analysis.checks.grades.ideal import simplest
from graticule_analysis.checks.grades.term import Blades, Op, Table, summands
from graticule_language.algebra.clifford import SCALAR, Blade
from graticule_language.algebra.polynomial import Polynomial, Rational

Values = dict[Blade, Decimal]
"""The non-zero coefficients."""

ZERO, ONE = Decimal(0), Decimal(1)
_DIGITS = 100
_CANCELLED_DIGITS = 70  # a sum this much smaller than its parts is zero
_LARGEST_EXPONENT = 400  # of a number worth turning into a fraction
_LARGEST_ARGUMENT = 10**9  # of a series
_CONSTANT_DIGITS = 12
_SERIES_TERMS = 24
_SERIES_RADIUS = Decimal("0.001")


def precisely() -> AbstractContextManager[Context]:
    """The functions below expect this context, in which overflow is a value and not an error."""
    return localcontext(Context(prec=_DIGITS, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[]))


def decimal(value: Rational) -> Decimal:
    return (
        Decimal(value) if isinstance(value, int) else Decimal(value.numerator) / value.denominator
    )


def decimals(point: Mapping[Blade, Rational]) -> Values:
    return {blade: decimal(value) for blade, value in point.items()}


def is_moderate(value: Decimal) -> bool:
    return value.is_finite() and abs(value.adjusted()) <= _LARGEST_EXPONENT


def rounded(value: Decimal, digits: int) -> Fraction:
    return Fraction(Context(prec=digits).plus(value))


def evident_constant(value: Decimal) -> Rational | None:
    """A short decimal at a typical point is unlikely to be an accident."""
    short = Context(prec=_CONSTANT_DIGITS).plus(value) if is_moderate(value) else None
    return None if short is None or total([value, -short]) else simplest(Fraction(short))


def total(parts: Sequence[Decimal]) -> Decimal:
    if len(parts) == 1:
        return parts[0]
    result = sum(parts, ZERO)
    if result and result.adjusted() + _CANCELLED_DIGITS < max(map(Decimal.adjusted, parts)):
        return ZERO
    return result


def step(op: Op, data: Any, operands: Sequence[Values], blades: Blades) -> Values:
    return {
        blade: value
        for blade, parts in summands(op, data, operands, blades).items()
        if (value := total([prod(values, start=decimal(factor)) for factor, values in parts]))
    }


def residue(equation: Polynomial, values: Values) -> Decimal:
    parts = [
        part
        for monomial, factor in equation.terms.items()
        if (part := prod([values.get(blade, ZERO) for blade in monomial], start=decimal(factor)))
    ]
    return total(parts)


def satisfies(values: Values, equations: Iterable[Polynomial]) -> bool:
    return not any(residue(equation, values) for equation in equations)


def real_function(op: Op, data: Any, value: Decimal) -> Decimal | None:
    """None outside the function's domain. A sine is taken of the angle itself."""
    if not is_moderate(value):
        return None
    match op:
        case Op.RECIPROCAL:
            result = ONE / value
        case Op.ROOT:
            result = value.sqrt()
        case Op.ABSOLUTE:
            result = abs(value)
        case Op.LOGARITHM:
            result = value.ln()
        case Op.POWER:
            result = value ** decimal(data)
        case _:
            turn = exponential({1: value}, _COMPLEX)
            return None if turn is None else turn.get(int(op is Op.SINE), ZERO)
    return result if result.is_finite() else None


_COMPLEX = Table.of([(0, 0, 0, 1), (0, 1, 1, 1), (1, 0, 1, 1), (1, 1, 0, -1)])


def exponential(values: Values, table: Table) -> Values | None:
    """By scaling and squaring. The table multiplies any two powers of the value."""
    size = sum(map(abs, values.values()), ZERO)
    if not size < _LARGEST_ARGUMENT:
        return None
    halvings = int(size / _SERIES_RADIUS).bit_length()
    result: Values = {SCALAR: ONE}
    for order in range(_SERIES_TERMS, 0, -1):
        part = {blade: value / (order << halvings) for blade, value in values.items()}
        result = step(Op.PRODUCT, table, (result, part), table.results)
        result[SCALAR] = result.get(SCALAR, ZERO) + ONE
    for _ in range(halvings):
        result = step(Op.PRODUCT, table, (result, result), table.results)
    return result
