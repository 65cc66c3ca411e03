"""Inverses and whole powers."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from operator import add

from graticule_analysis.ir.geometric.elements import Blades, Element
from graticule_analysis.ir.geometric.elimination import solve
from graticule_analysis.ir.geometric.reals import Real
from graticule_analysis.ir.geometric.study import annihilate, is_study
from graticule_analysis.ir.geometric.tables import with_negations
from graticule_language.algebra.clifford import SCALAR, Blade, Product, grade, reverse_sign

Signs = Callable[[Blade], int]

# With more blades than a general element of five dimensions, only the reverse is worth trying.
_CONJUGATED_BLADES = 32


def power(x: Element, exponent: int) -> Element:
    """The exponent is not negative."""
    if exponent == 0:
        return x.context.scalar(1)
    total = x
    for digit in f"{exponent:b}"[1:]:
        total = total.times(total)
        if digit == "1":
            total = total.times(x)
    return total


def versor_inverse(x: Element) -> Element:
    return ~x * (1 / x.scalar_product(~x))


def inverse(x: Element) -> Element:
    if x.context.builder.known(x.spectral_bound().value) == 0:
        return x * math.nan  # its products would cancel, and take the infinities with them
    conjugations = _conjugations_to_scalar(x)
    return _by_elimination(x) if conjugations is None else _by_conjugates(x, conjugations)


def _by_conjugates(x: Element, conjugations: list[Signs]) -> Element:
    """1 / x = y / (x y), for a conjugate y that leaves x y simpler than x."""
    if not conjugations:
        return x.context.scalar(1 / x.scalar)
    conjugate = x.with_signs(conjugations[0])
    simpler = x.times(conjugate)
    if annihilate(simpler.rest, simpler.rest):
        reciprocal = 1 / simpler.scalar
        return conjugate * (-simpler.rest * reciprocal * reciprocal + reciprocal)
    # Each further conjugate squares the size again.
    factor = simpler.range_factor()
    return conjugate * (_by_conjugates(simpler * factor, conjugations[1:]) * factor)


def _conjugations_to_scalar(x: Element) -> list[Signs] | None:
    """Some are found for every element of up to five dimensions."""
    if not x.rest:
        return []
    products: list[tuple[Blades, Signs]] = [
        (x.context.blades_of(Product.GEOMETRIC, x, x.with_signs(signs)), signs)
        for signs in _conjugations(x)
    ]
    for blades, signs in sorted(products, key=lambda product: len(product[0])):
        simpler = x.context.unknown(blades)
        if len(simpler.rest.blades) < len(x.rest.blades) or is_study(simpler):
            following = _conjugations_to_scalar(simpler)
            if following is not None:
                return [signs, *following]
    return None


def _conjugations(x: Element) -> Iterator[Signs]:
    """Changes of sign that leave an invertible x invertible."""
    if is_study(x):
        yield lambda blade: 1 if blade == SCALAR else -1
        return
    yield reverse_sign
    if len(x.blades) > _CONJUGATED_BLADES:
        return
    yield _involution_sign
    yield lambda blade: reverse_sign(blade) * _involution_sign(blade)
    # In odd dimensions the pseudoscalar commutes with everything, and can count as a scalar.
    algebra = x.context.algebra
    centre = {SCALAR, algebra.pseudoscalar}
    others = x.where(lambda blade: blade not in centre)
    if algebra.size % 2 and centre >= set(x.context.blades_of(Product.GEOMETRIC, others, others)):
        yield lambda blade: 1 if blade in centre else -1


def _involution_sign(blade: Blade) -> int:
    return -1 if grade(blade) % 2 else 1


def _by_elimination(x: Element) -> Element:
    """Solves x y = 1. A characteristic polynomial would be cheaper, but loses too many digits."""
    context, builder = x.context, x.context.builder
    blades = x.subalgebra("inverse")
    table = context.table(Product.GEOMETRIC, x.blades, blades)
    # With a null pair, two of x's coefficients can fall in one cell of the matrix.
    cells: defaultdict[tuple[Blade, int], tuple[int, ...]] = defaultdict(tuple)
    for left, right, result in table.entries:
        cells[table.results[result], right] += (left,)
    signed = [Real(builder, value) for value in with_negations(builder, x.row)]
    positions = {parts: at for at, parts in enumerate(dict.fromkeys(cells.values()))}
    values = [reduce(add, (signed[part] for part in parts)).value for parts in positions]
    zero, one = len(values), len(values) + 1
    rows = {blade: [zero] * len(blades) + [one if blade == SCALAR else zero] for blade in blades}
    for (blade, column), parts in cells.items():
        rows[blade][column] = positions[parts]
    solution = solve(builder, [*values, builder.real(0), builder.real(1)], list(rows.values()))
    return Element(context, dict(zip(blades, solution, strict=True)))
