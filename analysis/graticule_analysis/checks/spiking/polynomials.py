"""Formulas as sums of products of unknowns, each known only to lie in a range.

Powers may be negative, so `rest / tau` over `1 / tau` is `rest`, however widely `tau` ranges.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from graticule_analysis.ir import arithmetic
from graticule_analysis.ir.model import Op
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.intervals import EVERYTHING, Interval
from graticule_analysis.spiking.formulas import Formula, value_of
from graticule_analysis.spiking.network import Values
from graticule_analysis.spiking.values import extremes

_MOST_TERMS = 64
_HIGHEST_POWER = 16
_FURTHEST_DRAW = 8.6  # deviations: Box and Muller's method goes no further on 53 bits


@dataclass(frozen=True, slots=True, eq=False)
class Unknown:
    range: Interval
    number: int = -1  # a parameter's or a state's position; it orders factors


Product = tuple[tuple[Unknown, int], ...]
Polynomial = Mapping[Product, Interval]


def range_of(values: Values) -> Interval:
    """Holds every value that can be drawn."""
    return iv.between(*extremes(values, _FURTHEST_DRAW))


def unknown(span: Interval, number: int = -1) -> Polynomial:
    return _constant(span) if span.is_point else {((Unknown(span, number), 1),): iv.ONE}


def expanded(formula: Formula, given: Sequence[Polynomial]) -> Polynomial:
    return _polynomial(value_of(formula, given, _apply))


def total_of(spans: Iterable[Interval]) -> Interval:
    return reduce(iv.add, spans, iv.ZERO)


def bounds(polynomial: Polynomial) -> Interval:
    terms = (
        scaled(factor, ((x.range, n) for x, n in product)) for product, factor in polynomial.items()
    )
    total = total_of(terms)
    return total if total.low <= total.high else EVERYTHING


def scaled(factor: Interval, powers: Iterable[tuple[Interval, int]]) -> Interval:
    for base, exponent in powers:
        power = iv.absolute(base) if exponent % 2 == 0 else base
        power = reduce(iv.multiply, [power] * abs(exponent))
        factor = iv.multiply(factor, power) if exponent > 0 else iv.divide(factor, power)
    return factor


def quotient(a: Polynomial, b: Polynomial) -> Polynomial:
    divisor = bounds(b)
    if divisor.low <= 0 <= divisor.high:
        return unknown(EVERYTHING)
    if len(b) > 1:
        return _product(a, unknown(iv.divide(iv.ONE, divisor)))
    ((product, factor),) = b.items()
    return _product(a, {tuple((x, -n) for x, n in product): iv.divide(iv.ONE, factor)})


def _constant(span: Interval) -> Polynomial:
    return {(): span} if span.low or span.high else {}


def _polynomial(value: Any) -> Polynomial:
    if isinstance(value, Mapping):
        return value
    return _constant(iv.point(float(value))) if math.isfinite(value) else unknown(EVERYTHING)


def _apply(op: Op, operands: Sequence[Any]) -> Any:
    """What is constant stays a number, and is worked out as a run would."""
    if not any(isinstance(each, Mapping) for each in operands):
        return arithmetic.evaluate(op, operands)
    a, b = _polynomial(operands[0]), _polynomial(operands[-1])
    match op:
        case Op.ADD:
            return _sum([*a.items(), *b.items()])
        case Op.SUB:
            return _sum([*a.items(), *((product, iv.negate(x)) for product, x in b.items())])
        case Op.NEG:
            return {product: iv.negate(factor) for product, factor in a.items()}
        case Op.MUL:
            return _product(a, b)
        case Op.DIV:
            return quotient(a, b)
    return unknown(EVERYTHING)


def _sum(terms: Iterable[tuple[Product, Interval]]) -> Polynomial:
    total: dict[Product, Interval] = {}
    for product, factor in terms:
        total[product] = iv.add(total.get(product, iv.ZERO), factor)
    return total if len(total) <= _MOST_TERMS else unknown(bounds(total))


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    terms = [(_joined(p, q), iv.multiply(x, y)) for p, x in a.items() for q, y in b.items()]
    if any(abs(n) > _HIGHEST_POWER for product, _ in terms for _, n in product):
        return unknown(iv.multiply(bounds(a), bounds(b)))
    return _sum(terms)


def _joined(a: Product, b: Product) -> Product:
    powers = dict(a)
    for each, exponent in b:
        powers[each] = powers.get(each, 0) + exponent
    return tuple(sorted(((x, n) for x, n in powers.items() if n), key=lambda x: x[0].number))


def parameters_of(values: Iterable[Values]) -> list[Any]:
    """As `expanded` takes them."""
    spans = (range_of(each) for each in values)
    return [x.low if x.is_point else unknown(x, number) for number, x in enumerate(spans)]
