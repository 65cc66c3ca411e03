"""Whether an input meets what its type lets the compiler assume."""

import math
from collections.abc import Mapping

from graticule_language.algebra.clifford import Blade
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.algebra.versors import versor_equations_at
from graticule_language.types import Bounds, Fact

# An input may have been typed to six significant digits, or to six decimal places.
RELATIVE_ERROR = 1e-5
_ABSOLUTE_ERROR = 1e-6


def within(bounds: Bounds, value: float) -> bool:
    return bounds.low <= value and (
        value <= bounds.high if bounds.inclusive else value < bounds.high
    )


def agrees(given: float, exact: float) -> bool:
    return math.isclose(given, exact, rel_tol=RELATIVE_ERROR)


def violation(fact: Fact, coefficients: Mapping[Blade, float]) -> float | None:
    """By how much the fact is missed, if rounding the coefficients cannot explain that."""
    for polynomial in versor_equations_at(coefficients) if fact.is_versor else fact.polynomials:
        residue, tolerance = _evaluate(polynomial, coefficients)
        if not math.isfinite(residue) or abs(residue) > tolerance:
            return abs(residue)
    return None


def _evaluate(polynomial: Polynomial, coefficients: Mapping[Blade, float]) -> tuple[float, float]:
    """The value, and the most by which the errors of the coefficients can have moved it."""
    values = {blade: coefficients.get(blade, 0.0) for blade in polynomial.variables}
    # A value that is tiny throughout was not typed to six decimal places.
    floor = _ABSOLUTE_ERROR * min(1.0, max(map(abs, values.values()), default=0.0))
    residue = tolerance = 0.0
    for monomial, coefficient in polynomial.terms.items():
        factors = [values[blade] for blade in monomial]
        term = float(coefficient) * math.prod(factors)
        largest = math.prod(abs(factor) * (1 + RELATIVE_ERROR) + floor for factor in factors)
        residue += term
        tolerance += abs(float(coefficient)) * largest - abs(term)
    return residue, tolerance
