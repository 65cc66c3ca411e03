"""Writes ranges, and the source that an operation comes from."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from math import isinf

from graticule_analysis.precision.intervals import Interval
from graticule_language.display import show_unit
from graticule_language.units.unit import ONE, Unit

_DIGITS = 4
_NOISE_DIGITS = 12  # beyond these, an end shows only that the analysis rounds outwards
_WHOLE_UP_TO = 1e15


def show_number(number: float, rounding: str = ROUND_CEILING, digits: int = _DIGITS) -> str:
    if isinf(number):
        return "∞" if number > 0 else "-∞"
    if number.is_integer() and abs(number) < _WHOLE_UP_TO:
        return str(int(number))
    near = Decimal(f"{number:.{max(digits, _NOISE_DIGITS)}g}")
    return f"{float(Context(digits, rounding).plus(near)):.{max(digits, 6)}g}"


def show_range(values: Interval, digits: int = _DIGITS) -> str:
    low, high = (
        show_number(values.low, ROUND_FLOOR, digits),
        show_number(values.high, digits=digits),
    )
    return low if low == high else f"{low}..={high}"


def with_unit(text: str, unit: Unit) -> str:
    return text if unit == ONE else f"{text} {show_unit(unit)}"
