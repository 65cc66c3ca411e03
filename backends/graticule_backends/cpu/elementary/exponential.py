"""`exp`, `log` and powers."""

import math
from fractions import Fraction

from graticule_backends.cpu.elementary.reals import Pair, Real

_LN2 = Fraction("0.6931471805599453094172321214581765680755")
_REDUCED_EXPONENT = Fraction(7, 20)  # just over ln(2) / 2
_REDUCED_SQUARE = Fraction(1, 33)  # of (m - 1) / (m + 1), for m within a factor of √2 of 1


def exp(x: Real) -> Real:
    return _exp(Pair(x, x.like(-0.0)))


def log(x: Real) -> Real:
    twos, mantissa = _split(x)
    excess = mantissa - 1
    ratio = excess / (mantissa + 1)
    square = ratio * ratio
    tail = square.series(lambda n: Fraction(2, 2 * n + 3), Fraction(0), _REDUCED_SQUARE, -1)
    # log(m) = 2 atanh(ratio), and 2 ratio = excess - ratio excess, whose first term is exact.
    high, low = x.format.parts(_LN2, 2)
    correction = ratio.fma(square.fma(tail, -excess), twos * low)
    return _with_limits_of_log(twos.fma(high, excess) + correction, x)


def power(base: Real, exponent: Real) -> Real:
    """Accurate enough that a result which can be represented is exact."""
    size = abs(base)
    logarithm = _precise_log(size)
    product = Pair.product(_with_limits_of_log(logarithm.high, size), exponent)
    low = logarithm.low.fma(exponent, product.low)
    is_in_range = abs(product.high) < _saturating_exponent(base)
    result = _exp(Pair(product.high, base.like(0).unless(is_in_range, low)))
    result = result.unless(size.equals(1) & exponent.equals(exponent), 1)
    whole, half = exponent.intrinsic("trunc"), exponent * 0.5
    is_odd = whole.equals(exponent) & half.intrinsic("trunc").compare("one", half)
    has_no_root = (base < 0) & (size < math.inf) & whole.compare("one", exponent)
    result = result.unless(is_odd & base.has_sign, -result).unless(has_no_root, math.nan)
    return result.unless(base.equals(1) | exponent.equals(0), 1)


def _saturating_exponent(x: Real) -> float:
    """Past this, `exp` is infinite or zero."""
    return (x.format.bias + x.format.fraction_bits + 2) * math.log(2)


def _exp(argument: Pair) -> Real:
    x, limit = argument.high, _saturating_exponent(argument.high)
    x = x.unless(x > limit, limit).unless(x < -limit, -limit)
    twos, _ = x.nearest_whole(1 / math.log(2))
    high, low = x.format.parts(_LN2, 2)
    rest = Pair.sum(twos.fma(-high, x), twos.fma(-low, argument.low))
    r = rest.high
    tail = r.series(
        lambda n: Fraction(1, math.factorial(n + 2)), -_REDUCED_EXPONENT, _REDUCED_EXPONENT, 2
    )
    small = (r * r).fma(tail, rest.low.fma(r, rest.low))
    near_one = Pair.sum(x.like(1), r).plus(small).rounded()
    # In two steps, since the whole power of two may be out of range when the result is not.
    half, _ = twos.nearest_whole(0.5)
    return near_one * _two_to_the(half) * _two_to_the(twos - half)


def _two_to_the(whole: Real) -> Real:
    bits = whole.format.fraction_bits
    return (whole + ((1 << bits) + whole.format.bias)).on_bits("shl", bits)


def _split(x: Real) -> tuple[Real, Real]:
    """The n and the m within a factor of √2 of 1 for which a positive x is 2^n m."""
    bits, bias = x.format.fraction_bits, x.format.bias
    is_subnormal = x < 2.0 ** (1 - bias)
    x = x.unless(is_subnormal, x * 2**bits)
    least = x.like(math.sqrt(0.5))
    moved = x.on_bits("add", x.like(1).on_bits("sub", least))
    biased = moved.on_bits("lshr", bits).on_bits("or", x.like(2**bits))
    twos = biased - x.like(2**bits + bias).unless(is_subnormal, 2**bits + bias + bits)
    return twos, moved.on_bits("and", (1 << bits) - 1).on_bits("add", least)


def _precise_log(x: Real) -> Pair:
    """A power multiplies the error here by up to the greatest exponent."""
    twos, mantissa = _split(x)
    ratio = Pair(mantissa - 1, x.like(0)) / Pair.sum(x.like(1), mantissa)
    square = ratio * ratio
    z = square.rounded()
    tail = z.series(lambda n: Fraction(2, 2 * n + 5), Fraction(0), _REDUCED_SQUARE, 3)
    two_thirds, ln2 = (
        Pair(*map(x.like, x.format.parts(exact, 2))) for exact in (Fraction(2, 3), _LN2)
    )
    odd_terms = ratio * square * (two_thirds + Pair.product(z, tail))
    of_mantissa = Pair(ratio.high * 2, ratio.low * 2) + odd_terms
    return (Pair.product(twos, ln2.high).plus(twos * ln2.low) + of_mantissa).normalised()


def _with_limits_of_log(ordinary: Real, x: Real) -> Real:
    at_the_ends = ordinary.unless(x.equals(math.inf), x).unless(x.equals(0), -math.inf)
    return at_the_ends.unless(x.compare("ult", 0), math.nan)
