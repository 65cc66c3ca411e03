"""The quadratic equations of versors: multiples of products of vectors, and limits of those.

They are the relations between the Pfaffians of a skew matrix, and do not depend on the metric.
"""

from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

from graticule_language.algebra.clifford import SCALAR, Blade, grade
from graticule_language.algebra.polynomial import Monomial, Polynomial


def versor_equations(blades: Collection[Blade]) -> tuple[Polynomial, ...]:
    """A value with no other blades is a versor exactly if all of these are zero."""
    pairs = (
        (first ^ vector, second ^ vector)
        for first, second in combinations(sorted(blades), 2)
        for vector in _vectors(first ^ second)
    )
    return _relations(pairs, blades)


def versor_equations_at(
    coefficients: Mapping[Blade, float] | Mapping[Blade, Fraction | int] | Mapping[Blade, Decimal],
) -> tuple[Polynomial, ...]:
    """The few that decide it for this value.

    Its largest coefficient and those two vectors away settle each other one, by one equation.
    """
    pivot = max(sorted(coefficients), key=lambda b: abs(float(coefficients[b])), default=SCALAR)
    steps = [blade ^ pivot for blade in coefficients if grade(blade ^ pivot) in (0, 2)]
    others = {blade ^ step for blade in coefficients for step in steps} - {pivot}
    firsts = ((other, _vectors(pivot ^ other)[0]) for other in sorted(others))
    return _relations(((pivot ^ first, other ^ first) for other, first in firsts), coefficients)


def _relations(
    pairs: Iterable[tuple[Blade, Blade]], blades: Collection[Blade]
) -> tuple[Polynomial, ...]:
    relations = (_relation(*pair, blades) for pair in dict.fromkeys(pairs))
    return tuple(dict.fromkeys(filter(None, relations)))


def _relation(first: Blade, second: Blade, blades: Collection[Blade]) -> Polynomial:
    """The alternating sum over the ways to move one vector from either blade to the other."""
    terms: dict[Monomial, int] = {}
    for position, vector in enumerate(_vectors(first ^ second)):
        monomial = tuple(sorted((first ^ vector, second ^ vector)))
        if all(blade in blades for blade in monomial):
            terms[monomial] = terms.get(monomial, 0) + (-1) ** position
    relation = Polynomial(terms)
    return -relation if relation and relation.terms[min(relation.terms)] < 0 else relation


def _vectors(blade: Blade) -> list[Blade]:
    return [1 << at for at in range(blade.bit_length()) if blade >> at & 1]
