"""The helper for each operation that is not one of a processor's own."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from graticule_analysis.ir.arithmetic import CONVERSIONS, NumberFormat, format_of
from graticule_analysis.ir.model import ELEMENTARY, Kind, Op, Operation, Quire, kind_of
from graticule_backends.soft import doubles, fixed, integers, posits, quires
from graticule_backends.soft.conversions import (
    as_double,
    converted,
    held,
    is_hardware,
    rounded,
    title,
)
from graticule_backends.soft.terms import Helper, Sort, Statement, Term, library, parameters
from graticule_language.formats import FLOAT64, Fixed, Float, Format, Integer, Posit, RealFormat
from graticule_language.types import Scalar

_BASIC: Mapping[Op, Callable[[Term, Term], Term]] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: operator.truediv,
}
_Body = tuple[Term, Sequence[Statement]]


def helper_for(operation: Operation, number: NumberFormat) -> Helper | None:
    """Of an arithmetic operation. None if it is a plain one on the machine types that hold it."""
    op, kinds = operation.op, [kind_of(each) for each in (*operation.operands, *operation.results)]
    if op is Op.SELECT or (op is not Op.CAST and all(_is_plain(each, number) for each in kinds)):
        return None
    first, *others = (format_of(each, number) for each in kinds)
    if isinstance(kinds[0], Quire):
        assert isinstance(first, RealFormat)
        if op is Op.ACCUMULATE:
            return _accumulator(first, tuple(others[:-1]))
        return _quire_rounder(first, others[0])
    if isinstance(first, Float) and (
        op is Op.NEG or op in integers.COMPARISONS or (op in _BASIC and is_hardware(first))
    ):
        return None
    return arithmetic_helper(op, (first, *others[:-1]), others[-1])


@cache
def arithmetic_helper(op: Op, formats: tuple[Format, ...], result: Format) -> Helper:
    """The result's format is ignored for a comparison."""
    operands = parameters(map(held, formats))
    titles = list(map(title, formats if op in integers.COMPARISONS else (*formats, result)))
    name = "_".join([op.name.lower(), *(titles if len(set(titles)) > 1 else titles[:1])])
    return Helper(name, operands, *_body(op, operands, formats, result))


def _is_plain(kind: Kind, number: NumberFormat) -> bool:
    return isinstance(kind, Scalar) and (kind is not Scalar.REAL or is_hardware(number))


def _body(op: Op, operands: Sequence[Term], formats: Sequence[Format], result: Format) -> _Body:
    a, b, of = operands[0], operands[-1], formats[0]
    if op in CONVERSIONS:
        return converted(a, of, result), ()
    if isinstance(of, Integer):
        return integers.compute(op, a, b, of), ()
    if op in ELEMENTARY:
        return _elementary(op, list(map(as_double, operands, formats)), result), ()
    if not isinstance(of, Fixed):
        return _on_reals(op, a, b, of), ()
    assert isinstance(formats[-1], Fixed)
    numbers = fixed.Number(a, of), fixed.Number(b, formats[-1])
    if op in integers.COMPARISONS:
        return fixed.compare(op, *numbers), ()
    assert isinstance(result, Fixed)
    return fixed.compute(op, *numbers, result)


def _on_reals(op: Op, a: Term, b: Term, of: Float | Posit) -> Term:
    if op in integers.COMPARISONS:
        # NaR is below every other posit, and equal to itself.
        return integers.COMPARISONS[op](*(x.unless(doubles.is_nan(x), -math.inf) for x in (a, b)))
    match op, of:
        case Op.NEG, _:
            return 0 - a
        case Op.ABS, _:
            return library("fabs", a.to(Sort.DOUBLE)).to(a.sort)
        case Op.MIN | Op.MAX, _:
            return a.unless((b < a if op is Op.MIN else b > a) | doubles.is_nan(a), b)
        case Op.MUL, Posit():
            return rounded(posits.product(a, b, of), of)
        case Op.DIV, Posit():
            return rounded(posits.quotient(a, b, of), of)
        case Op.SQRT, Posit():
            return rounded(posits.root(a, of), of)
        case Op.SQRT, _:
            return rounded(library("sqrt", a.to(Sort.DOUBLE)).to(a.sort), of)
    return rounded(_BASIC[op](a, b), of)


def _elementary(op: Op, operands: Sequence[Term], result: Format) -> Term:
    """By the C library, in doubles, as the interpreter does it."""
    value = library(op.name.lower(), *operands).named("result")
    if isinstance(result, Posit):
        is_defined = ~doubles.is_nan(operands[0] + operands[-1])
        if op in (Op.EXP, Op.POW):
            size = library("fabs", value).at_most(result.highest).at_least(1 / result.highest)
            in_range = library("copysign", size, value)
            value = in_range if op is Op.EXP else in_range.unless(operands[0].equals(0), value)
        value = value.unless(~is_defined, math.nan)
    return converted(value, FLOAT64, result)


@cache
def _accumulator(of: RealFormat, formats: tuple[Format, ...]) -> Helper:
    factors = parameters(map(held, formats))
    if isinstance(of, Fixed):
        pairs = zip(factors, formats, strict=True)
        numbers = [fixed.Number(factor, each) for factor, each in pairs if isinstance(each, Fixed)]
        statements = quires.add_fixed(numbers, of)
    else:
        a, b, *_ = (*map(as_double, factors, formats), doubles.double(1))
        statements = quires.add_doubles(a, b, of)
    name = "_".join(["quire_add", *map(title, formats if {of} == set(formats) else (of, *formats))])
    return Helper(name, [quires.CELLS, *factors], None, list(statements))


@cache
def _quire_rounder(of: RealFormat, result: Format) -> Helper:
    name = "_".join(["quire_round", *dict.fromkeys(map(title, (of, result)))])
    if isinstance(result, Fixed):
        return Helper(name, [quires.CELLS], quires.to_fixed(of, result))
    total, statements = quires.to_double(of, is_final=result == FLOAT64)
    return Helper(name, [quires.CELLS], converted(total, FLOAT64, result), statements)
