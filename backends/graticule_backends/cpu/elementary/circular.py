"""The circular functions and their inverses."""

import math
from fractions import Fraction

from graticule_backends.cpu.elementary.reals import Pair, Real
from graticule_backends.cpu.writer import Operand, Routine

_PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494459")
_REDUCED_SQUARE = Fraction(2, 3)  # just over (π / 4)²
_ZERO, _QUARTER = Fraction(0), Fraction(1, 4)
# Past these, three parts of π are too few to reduce an angle.
_LARGEST_ANGLES = {"float": 2.0**17, "double": 2.0**40}


def sin(x: Real) -> Real:
    quadrant, sine, cosine = _within_a_quadrant(abs(x))
    size = sine.rounded().unless(quadrant.has_bit(0), cosine.rounded())
    return _or_from_library("sin", x, _odd(size.unless(quadrant.has_bit(1), -size), x))


def cos(x: Real) -> Real:
    quadrant, sine, cosine = _within_a_quadrant(abs(x))
    size = cosine.rounded().unless(quadrant.has_bit(0), -sine.rounded())
    return _or_from_library("cos", x, size.unless(quadrant.has_bit(1), -size))


def tan(x: Real) -> Real:
    quadrant, *both = _within_a_quadrant(abs(x))
    sine, cosine = (each.normalised() for each in both)
    is_turned = quadrant.has_bit(0)
    size = (sine.unless(is_turned, cosine) / cosine.unless(is_turned, sine)).rounded()
    return _or_from_library("tan", x, _odd(size.unless(is_turned, -size), x))


def asin(x: Real) -> Real:
    is_large = abs(x) > 0.5
    quarters, multiple = x.like(0).unless(is_large, 1), x.like(1).unless(is_large, -2)
    return _from_small_arcsine(x, quarters, multiple).intrinsic("copysign", x)


def acos(x: Real) -> Real:
    quarters = x.like(1).unless(x > 0.5, 0).unless(x < -0.5, 2)
    return _from_small_arcsine(x, quarters, _odd(x.like(-1).unless(abs(x) > 0.5, 2), x))


def atan2(y: Real, x: Real) -> Real:
    is_steep = abs(y) > abs(x)
    short, long = abs(y).unless(is_steep, abs(x)), abs(x).unless(is_steep, abs(y))
    # Two zeros and two infinities have no quotient.
    are_equal = short.equals(long)
    is_near_diagonal = (short + short > long) | (are_equal & (long > 0))
    scale = x.like(1).unless(long > 1, 0.5)
    rise = short.unless(is_near_diagonal, (short - long) * scale)
    run = long.unless(is_near_diagonal, short.fma(scale, long * scale))
    slope = (rise / run).unless(are_equal, 0)
    eighths = x.like(0).unless(is_near_diagonal, 1)
    for is_mirrored, total in ((is_steep, 2), (x.has_sign, 4)):
        eighths = eighths.unless(is_mirrored, total - eighths)
        slope = slope.unless(is_mirrored, -slope)
    square = slope * slope
    tail = square.series(lambda n: Fraction((-1) ** (n + 1), 2 * n + 3), _ZERO, _QUARTER, 2)
    high, low = x.format.parts(_PI / 4, 2)
    angle = Pair.product(eighths, x.like(high)) + Pair(slope, (slope * square) * tail)
    return angle.plus(eighths * low).rounded().intrinsic("copysign", y)


def _odd(value: Real, x: Real) -> Real:
    """Extends a function of |x| to an odd one."""
    return value.on_bits("xor", x.on_bits("and", x.like(-0.0)))


def _within_a_quadrant(x: Real) -> tuple[Real, Pair, Pair]:
    """A real that ends in the bits of the quarter turns, and the sine and cosine of the rest."""
    quarters, quadrant = x.nearest_whole(2 / math.pi)
    first, second, third = x.format.parts(-_PI / 2, 3)
    middle = Pair.product(quarters, x.like(second))
    rest = Pair.sum(quarters.fma(first, x), middle.high).plus(quarters.fma(third, middle.low))
    r, square = rest.high, rest.high * rest.high

    def series(order: int) -> Real:
        def term(n: int) -> Fraction:
            return Fraction((-1) ** (n + order // 2), math.factorial(2 * n + order))

        return square.series(term, _ZERO, _REDUCED_SQUARE, 2)

    # The low part is not always far smaller, but then both are tiny.
    even = square.fma(series(4), -0.5)
    sine = Pair(r, (r * square).fma(series(3), rest.low))
    cosine = Pair(x.like(1), square.fma(even, -(r * rest.low)))
    return quadrant, sine, cosine


def _or_from_library(name: str, x: Real, ordinary: Real) -> Real:
    """Only the lanes with a huge angle take the C library's result."""

    def write(helper: Routine) -> Operand:
        return Real(helper, helper.parameters[0]).intrinsic(name).operand

    routine, is_huge = x.routine, abs(x) > _LARGEST_ANGLES[x.operand.kind.element]
    result = routine.variable(x.operand.kind, ordinary.operand)
    with routine.when(routine.any(is_huge.operand)):
        exact = routine.call_helper(f"huge.{name}", "cold noinline", write, x.operand)
        routine.assign(result, routine.select(is_huge.operand, exact, ordinary.operand))
    return Real(routine, routine.read(result))


def _from_small_arcsine(x: Real, quarters: Real, multiple: Real) -> Real:
    """Quarter turns, plus a multiple of the arcsine of |x| or, past ½, of √((1 - |x|) / 2)."""
    size = abs(x)
    square = (size * size).unless(size > 0.5, size.fma(-0.5, 0.5))
    lead = multiple * size.unless(size > 0.5, square.intrinsic("sqrt"))
    tail = square.series(
        lambda n: Fraction(math.comb(2 * n + 2, n + 1), 4 ** (n + 1) * (2 * n + 3)),
        _ZERO,
        _QUARTER,
        2,
    )
    high, low = x.format.parts(_PI / 2, 2)
    return Pair.sum(quarters * high, lead).plus((lead * square).fma(tail, quarters * low)).rounded()
