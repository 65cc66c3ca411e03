"""Derives short polynomials from Taylor series, in exact arithmetic."""

from collections.abc import Callable
from fractions import Fraction
from itertools import zip_longest


def economised(
    term: Callable[[int], Fraction], low: Fraction, high: Fraction, tolerance: Fraction
) -> list[Fraction]:
    """The coefficients of a polynomial within about `tolerance` of a series on an interval.

    A term is dropped by subtracting the Chebyshev polynomial that it leads, which strays less from
    zero than any other does. The terms must fall at least geometrically.
    """
    reach, coefficients = max(-low, high), [term(0)]
    while abs(term(len(coefficients))) * reach ** len(coefficients) > tolerance / 16:
        coefficients.append(term(len(coefficients)))
    for chebyshev in reversed(_chebyshev(len(coefficients), low, high)[1:]):
        multiple = coefficients[-1] / chebyshev[-1]
        tolerance -= abs(multiple)
        if tolerance < 0:
            break
        pairs = zip(coefficients[:-1], chebyshev, strict=False)
        coefficients = [own - multiple * other for own, other in pairs]
    return coefficients


def _chebyshev(count: int, low: Fraction, high: Fraction) -> list[list[Fraction]]:
    """The first polynomials, moved from [-1, 1] to the interval."""
    scale, shift = 2 / (high - low), (low + high) / (low - high)
    zero = Fraction(0)
    found = [[Fraction(1)], [shift, scale]]
    while len(found) < count:
        columns = zip_longest([zero, *found[-1]], found[-1], found[-2], fillvalue=zero)
        found.append([2 * (scale * raised + shift * last) - old for raised, last, old in columns])
    return found[:count]
