"""Chooses how each multivector operation is computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.model import Op, Value
from graticule_language.algebra.clifford import SCALAR, Algebra, Blade, Product, reverse_sign
from graticule_language.query import Database
from graticule_language.types import Form


@dataclass(frozen=True)
class Multivector:
    """Coefficients on blades with ascending indices. Absent ones are zero."""

    form: Form
    coefficients: Mapping[Blade, Value]


def expand(
    db: Database,
    builder: Builder,
    op: Op,
    attribute: Any,
    operands: Sequence[Multivector],
    result: Form,
    optimise: bool,
) -> dict[Blade, Value]:
    algebra = max((result.algebra, *(x.form.algebra for x in operands)), key=lambda a: a.size)
    factors = [dict(x.coefficients) for x in operands]

    def reverse(x: dict[Blade, Value]) -> dict[Blade, Value]:
        return {b: v if reverse_sign(b) > 0 else builder.emit(Op.NEG, v) for b, v in x.items()}

    if op is Op.NORM:
        square = _product(builder, algebra, Product.GEOMETRIC, factors[0], reverse(factors[0]))
        if SCALAR not in square:
            return {}
        return {SCALAR: builder.emit(Op.SQRT, builder.emit(Op.ABS, square[SCALAR]))}
    if op is Op.SANDWICH:
        attribute, factors = Product.GEOMETRIC, [*factors, reverse(factors[0])]
    elif op is not Op.PRODUCT:
        raise NotImplementedError(op)
    total = factors[0]
    for factor in factors[1:]:
        total = _product(builder, algebra, attribute, total, factor)
    return {blade: total[blade] for blade in result.blades if blade in total}


def _product(
    builder: Builder,
    algebra: Algebra,
    product: Product,
    left: dict[Blade, Value],
    right: dict[Blade, Value],
) -> dict[Blade, Value]:
    total: dict[Blade, Value] = {}
    for first, second, blade, sign in algebra.table(product, left, right):
        term = builder.emit(Op.MUL, left[first], right[second])
        if blade in total:
            total[blade] = builder.emit(Op.ADD if sign > 0 else Op.SUB, total[blade], term)
        else:
            total[blade] = term if sign > 0 else builder.emit(Op.NEG, term)
    return total
