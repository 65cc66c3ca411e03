"""Arithmetic on single terms of polynomials."""

from fractions import Fraction

from graticule_language.algebra.polynomial import Monomial, Polynomial, Rational

Terms = dict[Monomial, Rational]


def ratio(numerator: Rational, denominator: Rational) -> Rational:
    """An int wherever it can be, since those are many times faster than fractions."""
    whole, rest = divmod(numerator, denominator)
    return Fraction(numerator, denominator) if rest else whole


def magnitude(weight: Rational) -> Rational:
    return -weight if weight < 0 else weight


def times(left: Monomial, right: Monomial) -> Monomial:
    return tuple(sorted(left + right))


def without(monomial: Monomial, divisor: Monomial) -> Monomial:
    rest = list(monomial)
    for variable in divisor:
        rest.remove(variable)
    return tuple(rest)


def split_common(left: Monomial, right: Monomial) -> tuple[Monomial, Monomial, Monomial]:
    """The greatest common divisor, and what it leaves of each."""
    common, first, second = [], [], list(right)
    for variable in left:
        if variable in second:
            second.remove(variable)
            common.append(variable)
        else:
            first.append(variable)
    return tuple(common), tuple(first), tuple(second)


def is_simple(polynomial: Polynomial) -> bool:
    """Whether it is a constant or a multiple of one variable."""
    return len(polynomial.terms) <= 1 and polynomial.degree <= 1
