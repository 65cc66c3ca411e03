"""Judges a limit on error against the bounds of a result or of an output's token."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf, isinf

from graticule_analysis.checks.findings import unjudged
from graticule_analysis.checks.precision.wording import show_number, with_unit
from graticule_analysis.precision.bounds import GROWING, MAYBE_NAN, UNSETTLED, Bound, contributions
from graticule_language.diagnostics import Code, Diagnostic, Fix, Label, Severity
from graticule_language.display import describe_unit, show_unit
from graticule_language.formats import nearest_double
from graticule_language.modules import source_at
from graticule_language.prose import listed, quoted
from graticule_language.query import Database
from graticule_language.requirements import ErrorLimit
from graticule_language.types import Array, Int, Quantity, Struct, Tuple, Type
from graticule_language.units.unit import ONE, Unit

WITHOUT_CHIP = "with `real` as float64"
_NAMED_CAUSES = 3
_LEAST_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Shortfall:
    """The number that comes nearest to a limit, or goes furthest beyond it."""

    error: float  # in `unit`, as is `allowed`
    allowed: Fraction
    bound: Bound | None  # None if the limit binds no number
    unit: Unit
    is_met: bool

    @property
    def ratio(self) -> float:
        allowed = nearest_double(self.allowed)
        return self.error / allowed if allowed else inf if self.error else 0.0


def worst(limit: ErrorLimit, type_: Type, row: Sequence[Bound]) -> Shortfall:
    unit = ONE if limit.is_relative else limit.unit
    error, culprit = 0.0, None
    cells = {
        (id(bound), id(own)): (bound, own) for bound, own in zip(row, units_of(type_), strict=False)
    }
    for bound, own in cells.values():
        if own is not None and _binds(limit, own):
            scale = nearest_double(own.factor / unit.factor)
            found = bound.relative if limit.is_relative else bound.error * scale
            if culprit is None or found > error:
                error, culprit = found, bound
    allowed = limit.limit / unit.factor
    is_met = error < allowed if limit.is_strict else error <= allowed
    return Shortfall(error, allowed, culprit, unit, is_met)


def goal(limits: Sequence[ErrorLimit], type_: Type) -> Callable[[Sequence[Bound]], float]:
    """For `analyse`, which then subdivides only until the limits are met."""
    return lambda row: max((worst(each, type_, row).ratio for each in limits), default=0.0)


def _binds(limit: ErrorLimit, unit: Unit) -> bool:
    return limit.is_relative or not limit.limit or unit.dimension == limit.unit.dimension


def units_of(type_: Type) -> list[Unit | None]:
    """Of each cell in a row; None for a bool."""
    match type_:
        case Array(element, length):
            return units_of(element) * length
        case Tuple(items) | Struct(items=items):
            return [unit for item in items for unit in units_of(item)]
        case Quantity(unit, form):
            return [unit / form.algebra.blade_unit(blade) for blade, _ in form.stored]
    return [ONE if isinstance(type_, Int) else None]


def wrong_unit(
    db: Database, limit: ErrorLimit, types: Sequence[Type], subject: str
) -> Diagnostic | None:
    """`types` are those of all that it may bind. It is still judged after a mere warning."""
    units = list(
        dict.fromkeys(unit for each in types for unit in units_of(each) if unit is not None)
    )
    if bound := [each for each in units if _binds(limit, each)]:
        is_bare = limit.limit and limit.unit == ONE and not limit.is_relative
        is_doubtful = is_bare and all(each.factor != 1 for each in bound)
        return _bare_beside(db, limit, bound, subject) if is_doubtful else None
    if not units:
        return Diagnostic(Code.TYPE_MISMATCH, f"{subject} has no number to limit", limit.place)
    written = source_at(db, limit.limit_place)
    message = (
        f"the error of {subject} is {listed(map(describe_unit, units), 'or')}, "
        f"but {quoted(written)} is {describe_unit(limit.unit)}"
    )
    fixes = _with_units(limit, written, units)
    hint = "any unit of that dimension will do, and `relative_error` takes a plain number"
    return Diagnostic(Code.DIMENSION_MISMATCH, message, limit.limit_place, hint=hint, fixes=fixes)


def _bare_beside(
    db: Database, limit: ErrorLimit, units: Sequence[Unit], subject: str
) -> Diagnostic:
    written = source_at(db, limit.limit_place)
    message = (
        f"{quoted(written)} is a plain number, or radians, "
        f"and is not taken in [{show_unit(units[0])}] as {subject} is"
    )
    hint, fixes = "give the limit its unit", _with_units(limit, written, units)
    return Diagnostic(
        Code.DIMENSION_MISMATCH, message, limit.limit_place, (), hint, fixes, Severity.WARNING
    )


def _with_units(limit: ErrorLimit, written: str, units: Sequence[Unit]) -> tuple[Fix, ...]:
    if limit.unit != ONE or not written[0].isdigit() or " " in written:
        return ()
    texts = (f"{written}[{show_unit(each)}]" for each in units)
    return tuple(Fix.replacing(f"Write `{x}`", limit.limit_place, x) for x in texts)


def verdict(
    db: Database, limit: ErrorLimit, type_: Type, row: Sequence[Bound], where: str
) -> Diagnostic | None:
    """`where` says how the numbers are held: "in float64"."""
    found = worst(limit, type_, row)
    if found.is_met or found.bound is None:
        return None
    if isinf(found.error):
        return unjudged(limit.place, *_why_unbounded(db, found.bound, where))
    measure = "relative error" if limit.is_relative else "error"
    subject = f"the {measure} of `{limit.port}`" if limit.port else f"the {measure}"
    reached = with_unit(show_number(found.error), found.unit)
    allowed = with_unit(show_number(nearest_double(found.allowed)), found.unit)
    message = f"{where}, {subject} may reach {reached}, but {allowed} is required"
    causes = list(_causes(db, found.bound))
    if causes:
        message += f": most comes from {listed(text for text, _ in causes)}"
    hint = "use a wider format for those, narrow the ranges of the inputs, or allow more"
    labels = tuple(label for _, label in causes)
    return Diagnostic(Code.UNMET_REQUIREMENT, message, limit.place, labels, hint)


def _causes(db: Database, bound: Bound) -> Iterator[tuple[str, Label]]:
    ranked = contributions(bound)[:_NAMED_CAUSES] if bound.error < inf else []
    for rank, (origin, amount) in enumerate(ranked):
        if (share := amount / bound.error) >= _LEAST_SHARE or not rank:
            text = f"{quoted(source_at(db, origin.place))} ({share:.0%})"
            yield text, Label(origin.place, f"rounding here makes {share:.0%} of the bound")


def _why_unbounded(db: Database, bound: Bound, where: str) -> tuple[str, str]:
    if bound.unranged:
        names = [f"`{each}`" for each in sorted(bound.unranged)]
        verb = "has" if len(names) == 1 else "have"
        return (
            f"{listed(names)} {verb} no range",
            "declare one after the type, as in `real in 0..=10`",
        )
    if bound.error < inf:
        return (
            "the exact value may be zero, or too near it for a relative error to have a bound",
            "limit `error` instead, or narrow the ranges",
        )
    culprits = [quoted(source_at(db, origin.place)) for origin, _ in contributions(bound)[:1]]
    at = f" at {culprits[0]}" if culprits else ""
    if bound.marks & (UNSETTLED | GROWING):
        return (
            f"{where}, no bound was found for the state of a loop",
            "a sum that never ends gathers error without end; let it decay, or start it afresh",
        )
    if bound.marks & MAYBE_NAN:
        return (
            f"{where}, the value may be undefined{at}",
            "narrow the ranges, or guard it with `if`",
        )
    return f"{where}, the error has no bound{at}", "narrow the ranges of the inputs"
