"""Lowers EXACT_SUM and EXACT_DOT: one quire for each coefficient of the result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import cast

from graticule_analysis.ir import control
from graticule_analysis.ir.model import Op, Quire, Value
from graticule_analysis.ir.scalarize.arrays import Arrays
from graticule_analysis.ir.scalarize.values import (
    Coefficients,
    Lowered,
    as_coefficients,
    fitted,
)
from graticule_language.algebra.clifford import SCALAR, Blade, Product
from graticule_language.types import Array, Quantity, cell_of

# A sign, and the coefficient that is taken from each factor.
_Term = tuple[int, tuple[Blade, ...]]


def exact_total(
    arrays: Arrays, types: Sequence[Array], operands: Sequence[Lowered], result: Quantity
) -> Coefficients:
    code, kind = arrays.code, cell_of(result)
    terms = _terms([cast("Quantity", each.element) for each in types], result)

    def add(index: Value, quires: Sequence[Value]) -> Sequence[Value]:
        factors = [
            as_coefficients(arrays.element(type_, array, index))
            for type_, array in zip(types, operands, strict=True)
        ]
        following = []
        for quire, parts in zip(quires, terms.values(), strict=True):
            for sign, blades in parts:
                first, *rest = (
                    factor.get(blade) or code.constant(0, kind)
                    for factor, blade in zip(factors, blades, strict=True)
                )
                signed = first if sign > 0 else code.emit(Op.NEG, first)
                quire = code.emit(Op.ACCUMULATE, quire, signed, *rest)
            following.append(quire)
        return following

    quires: Sequence[Value] = [code.constant(0, Quire(kind))] * len(terms)
    if all(map(arrays.storage.is_large, types)):
        quires = control.count(code, code.integer(0), code.integer(types[0].length), quires, add)
    else:
        for position in range(types[0].length):
            quires = add(code.integer(position), quires)
    totals = {blade: code.cast(quire, kind) for blade, quire in zip(terms, quires, strict=True)}
    return fitted(code, result.form, totals, kind)


def _terms(elements: Sequence[Quantity], result: Quantity) -> Mapping[Blade, Sequence[_Term]]:
    blades = [each.form.blades or (SCALAR,) for each in elements]
    found: dict[Blade, list[_Term]] = defaultdict(list)
    if len(elements) == 1:
        found.update((blade, [(1, (blade,))]) for blade in blades[0])
    else:
        algebra = max((each.form.algebra for each in elements), key=lambda each: each.size)
        for left, right, blade, sign in algebra.table(Product.GEOMETRIC, *blades):
            found[blade].append((sign, (left, right)))
    return {blade: found[blade] for blade in result.form.blades if found[blade]}
