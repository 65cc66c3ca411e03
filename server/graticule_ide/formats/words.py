"""Formats, ranges and errors in a few words."""

import math
from collections.abc import Iterable, Sequence

from graticule_analysis.precision.bounds import Bound
from graticule_ide.signatures import Reader
from graticule_language.prose import abridged
from graticule_language.types import Cell, Quantity, Scalar, Type, leaves

_MOST_LISTED = 4


def format_names(kinds: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(x.value if isinstance(x, Scalar) else x.name for x in kinds))


def few(items: Sequence[str]) -> str:
    return abridged(items, _MOST_LISTED)


def formats_text(kinds: Iterable[Cell]) -> str:
    return few([f"`{each}`" for each in format_names(kinds)])


def unit_of(reader: Reader, type_: Type) -> str | None:
    """Empty for a plain number, and None where the cells are not all in one unit."""
    reals = [each for each in leaves(type_) if isinstance(each, Quantity)]
    units = {
        reader.unit(unit) if (unit := each.unit / algebra.blade_unit(blade)).plain.powers else ""
        for each in reals
        for algebra in (each.form.algebra,)
        for blade, _ in each.form.stored
    }
    return None if len(units) > 1 else next(iter(units), "")


def upper(number: float) -> str:
    """To two digits, and never less than the number, since it is a bound."""
    text = f"{number:.2g}"
    if float(text) < number:
        text = f"{float(text) + 10.0 ** (math.floor(math.log10(number)) - 1):.2g}"
    return text


def upper_in(number: float, unit: str | None) -> str:
    """The unit is as `unit_of` gives it."""
    return upper(number) + (" in each number's unit" if unit is None else f" {unit}".rstrip())


def span(bounds: Sequence[Bound]) -> tuple[float, float]:
    return min(x.range.low for x in bounds), max(x.range.high for x in bounds)


def error_text(bounds: Sequence[Bound], unit: str | None) -> str:
    error = max(each.error for each in bounds)
    relative = max(each.relative for each in bounds)
    if not error:
        return "none"
    parts = []
    if math.isfinite(error):
        parts.append(f"at most {upper_in(error, unit)}")
    if relative < 1:
        parts.append(
            f"{upper(relative)} relative" if parts else f"at most {upper(relative)} relative"
        )
    if parts:
        return ", or ".join(parts)
    return (
        f"no bound is proved{for_want_of(frozenset().union(*(each.unranged for each in bounds)))}"
    )


def for_want_of(unranged: frozenset[str]) -> str:
    names = [f"`{each}`" for each in sorted(unranged)]
    return f", as {few(names)} {'have' if names[1:] else 'has'} no range" if names else ""


def finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None
