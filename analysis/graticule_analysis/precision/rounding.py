"""What rounding to each format does to a range, and the most that it can lose there."""

import math
from functools import lru_cache
from math import inf

from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.intervals import TINY, Interval, around, between
from graticule_language.formats import FLOAT64, Fixed, Float, Format, Posit, Precise, RealFormat

_POSIT_EXPONENT_BITS = 2
# Where a posit has no exponent bits left, its neighbours are 16 times apart, and 4 rounds to 16.
_POSIT_WORST_RELATIVE = 3.0


@lru_cache(maxsize=1024)
def limits(format_: Format) -> Interval:
    return around(format_.lowest, format_.highest)


@lru_cache(maxsize=1024)
def finest(format_: Format) -> float:
    """A power of two of which every value is a multiple."""
    match format_:
        case Float():
            return math.ldexp(1, 1 - format_.bias - format_.fraction_bits)
        case Posit():
            return 1 / format_.highest
        case Fixed():
            return float(format_.step)
    return 1.0


def rounded_range(format_: RealFormat, exact: Interval) -> Interval:
    """Rounding keeps order, so the ends stay the ends."""
    if format_ == FLOAT64:
        return exact
    if not isinstance(format_, Float):
        exact = iv.clamped(exact, limits(format_))
    low, high = _rounded(format_, exact.low, -inf), _rounded(format_, exact.high, inf)
    # Fixed point is not symmetric about zero.
    least = min(_rounded(format_, exact.clearance, -inf), -_rounded(format_, -exact.clearance, inf))
    if exact.least and not isinstance(format_, Fixed):
        least = max(TINY, least)
    largest = limits(format_).high
    high = high if isinstance(format_, Float) else min(high, largest)
    return between(min(low, largest), max(high, -largest), min(least, largest))


def _rounded(format_: RealFormat, end: float, outwards: float) -> float:
    result = format_.round(end)
    return math.nextafter(result, outwards) if isinstance(result, Precise) else result


def half_gap(format_: RealFormat, size: float) -> float:
    """The most that a number no larger than `size` moves, if the format's range covers it."""
    if not size:
        return 0.0
    if isinstance(format_, Fixed):
        return finest(format_) / 2
    if size == inf:
        return inf
    scale = _scale(math.nextafter(size, 0) or size)  # a power of two is itself exact
    if isinstance(format_, Float):
        return max(TINY, math.ldexp(1, max(scale, 1 - format_.bias) - format_.fraction_bits - 1))
    digits = _posit_digits(format_, scale)
    gap = math.ldexp(1, scale - digits - 1) if digits >= 0 else _POSIT_WORST_RELATIVE * size
    return max(gap, finest(format_))


def absolute_loss(format_: RealFormat, exact: Interval, quantum: float) -> float:
    """`quantum` is a power of two of which the exact result is a multiple, or zero."""
    if exact.is_point and format_.round(exact.low) == exact.low:
        return 0.0
    gap, ends = half_gap(format_, exact.magnitude), limits(format_)
    if quantum >= 2 * gap and not isinstance(format_, Posit):
        gap = 0.0
    if -ends.low > exact.magnitude and exact.high < ends.high:
        return gap
    if isinstance(format_, Float):
        return gap if ends.covers(exact) else inf
    # The largest value of a wide fixed-point format is not a double, and lies just below its limit.
    inner = math.nextafter(ends.high, 0) if isinstance(format_.highest, Precise) else ends.high
    return max(gap, iv.add_up(exact.high, -inner), iv.add_up(ends.low, -exact.low))


def relative_loss(format_: RealFormat, exact: Interval) -> float:
    """Of a float, unless it overflows or underflows where the range leaves that open."""
    ends, least = limits(format_), exact.clearance
    if isinstance(format_, Float):
        if exact.is_finite and not ends.covers(exact):
            return inf
        usual = math.ldexp(1, -format_.fraction_bits - 1)
        return max(usual, iv.divide_up(half_gap(format_, least), least))
    if isinstance(format_, Fixed) or least < finest(format_) or not ends.covers(exact):
        return inf
    digits = min(_posit_digits(format_, _scale(size)) for size in (least, exact.magnitude))
    return math.ldexp(1, -digits - 1) if digits >= 0 else _POSIT_WORST_RELATIVE


def _scale(size: float) -> int:
    return math.frexp(size)[1] - 1


def _posit_digits(format_: Posit, scale: int) -> int:
    """The fraction bits at that scale; negative where even exponent bits are lost."""
    regime = scale >> _POSIT_EXPONENT_BITS
    return format_.bits - 1 - (regime + 2 if regime >= 0 else 1 - regime) - _POSIT_EXPONENT_BITS
