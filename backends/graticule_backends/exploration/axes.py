"""An axis of a plot: its unit, its ticks, and where a value lies along it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.amounts import prefixed
from graticule_backends.svg import round_step

_STEPS = 5  # at most, before the ends are rounded outwards
_MARGIN = 0.06
_LOGARITHMIC_FROM = 50.0  # the greatest value over the least


@dataclass(frozen=True, slots=True)
class Axis:
    title: str
    unit: float  # in SI units
    ticks: tuple[float, ...]  # in that unit, from one end to the other
    is_logarithmic: bool

    def share(self, value: float) -> float:
        """0 at the first tick and 1 at the last, for a value in SI units."""
        low, at, high = self.ticks[0], value / self.unit, self.ticks[-1]
        if self.is_logarithmic:
            return math.log(at / low) / math.log(high / low)
        return (at - low) / (high - low)


def prefixed_axis(name: str, symbol: str, values: Sequence[float]) -> Axis:
    typical = min(values) if _is_wide(values) else max(values)
    digits, prefix = prefixed(typical, symbol)
    unit = 10.0 ** round(math.log10(typical / float(digits))) if typical else 1.0
    return axis(name, prefix + symbol, unit, values)


def axis(name: str, symbol: str, unit: float, values: Sequence[float]) -> Axis:
    low, high = min(values) / unit, max(values) / unit
    if _is_wide(values):
        first, last = math.floor(math.log10(low) - _MARGIN), math.ceil(math.log10(high) + _MARGIN)
        stride = math.ceil((last - first) / _STEPS)
        ticks = tuple(10.0**power for power in range(first, last + stride, stride))
        return Axis(f"{name} ({symbol}, log scale)", unit, ticks, True)
    margin = _MARGIN * (max(high - low, high / 1000) if high > low else high or 1.0)
    low, high = max(low - margin, 0.0), high + margin
    step = round_step(high - low, _STEPS)
    ticks = tuple(n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1))
    return Axis(f"{name} ({symbol})", unit, ticks, False)


def _is_wide(values: Sequence[float]) -> bool:
    return 0 < min(values) * _LOGARITHMIC_FROM <= max(values)
