"""Values that an input port may be given: within its type's ranges, and true to its facts."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, islice
from typing import NamedTuple

from graticule_analysis.ir.arithmetic import as_kind, format_of
from graticule_analysis.ir.interpreter import Row
from graticule_language.algebra.clifford import Blade
from graticule_language.algebra.versors import versor_equations_at
from graticule_language.types import (
    Array,
    Bool,
    Bounds,
    Cell,
    Int,
    Number,
    Quantity,
    Scalar,
    Struct,
    Tuple,
    Type,
    cell_of,
    is_int,
    scalar_count,
    scalars,
)

_MOST_SAMPLES = 64
_TOLERANCE = 1e-12


class NoValue(Exception):
    """None of the simple values satisfies a type's facts."""


class Domain(NamedTuple):
    """What one number of a token may be, whatever the others are. Both ends are included."""

    kind: Cell
    low: float
    high: float

    @staticmethod
    def of(kind: Cell, bounds: Bounds | None) -> "Domain":
        held = format_of(kind)
        low, high = -1e30, 1e30
        if bounds and is_int(kind):
            low, high = bounds.whole
        elif bounds:
            low = bounds.low
            high = bounds.high if bounds.inclusive else math.nextafter(bounds.high, -math.inf)
        return Domain(kind, max(held.lowest, low), min(held.highest, high))

    def nearest(self, number: float) -> Number:
        if self.kind is Scalar.BOOL:
            return number > 0
        return as_kind(max(self.low, min(self.high, number)), self.kind)


def domains(token: Type) -> list[Domain | None]:
    """For each number of the token's row. None if it cannot be chosen on its own."""
    match token:
        case Bool():
            return [Domain(Scalar.BOOL, 0, 1)]
        case Int(bounds=bounds):
            return [Domain.of(cell_of(token), bounds)]
        case Quantity(bounds=bounds) if not _is_constrained(token):
            return [Domain.of(cell_of(token), bounds)] * scalar_count(token)
        case Tuple(items, is_optional=False) | Struct(items=items):
            return [each for item in items for each in domains(item)]
        case Array(element, length):
            return domains(element) * length
    return [None] * scalar_count(token)


def sample(token: Type, draw: Callable[[], float]) -> Row:
    """The row that is nearest to some drawn numbers. Raises NoValue."""
    match token:
        case Tuple((_, inner), is_optional=True):
            if draw() > 0:
                return (True, *sample(inner, draw))
            return (False, *(as_kind(0, kind) for kind in scalars(inner)))
        case Tuple(items) | Struct(items=items):
            return tuple(each for item in items for each in sample(item, draw))
        case Array(element, length):
            return tuple(each for _ in range(length) for each in sample(element, draw))
        case Quantity() if _is_constrained(token):
            if not (rows := [row for row in _simple_rows(token) if _holds(token, row)]):
                raise NoValue
            return rows[int(draw()) % len(rows)]
    return tuple(domain.nearest(draw()) for domain in domains(token) if domain)


def _is_constrained(quantity: Quantity) -> bool:
    """A fact that only keeps a coefficient out of storage holds of any row."""
    fixed = {blade for blade, _ in quantity.form.fixed}
    return any(
        fact.is_versor or any(not fixed.issuperset(each.variables) for each in fact.polynomials)
        for fact in quantity.form.facts
    )


def _simple_rows(quantity: Quantity) -> Iterator[Row]:
    """Those of length 0 or 1, with at most two coefficients."""
    cells = range(scalar_count(quantity))
    singles = ({cell: sign} for cell in cells for sign in (1.0, -1.0))
    pairs = ({a: 0.6, b: 0.8} for a, b in combinations(cells, 2))
    for values in ({}, *islice(singles, _MOST_SAMPLES), *islice(pairs, _MOST_SAMPLES)):
        yield tuple(values.get(cell, 0.0) for cell in cells)


def _holds(quantity: Quantity, row: Row) -> bool:
    form, domain = quantity.form, Domain.of(Scalar.REAL, quantity.bounds)
    values: dict[Blade, float] = {blade: float(value) for blade, value in form.fixed}
    values.update(
        (blade, sign * cell) for (blade, sign), cell in zip(form.stored, row, strict=True)
    )
    equations = (
        polynomial
        for fact in form.facts
        for polynomial in (versor_equations_at(values) if fact.is_versor else fact.polynomials)
    )
    residues = (
        sum(float(factor) * math.prod(cells) for factor, cells in polynomial.terms_at(values))
        for polynomial in equations
    )
    return all(domain.low <= cell <= domain.high for cell in row) and all(
        abs(residue) < _TOLERANCE for residue in residues
    )
