"""A type's declared range, and the ways in which it may not mean what it seems to."""

from dataclasses import replace
from typing import NamedTuple

from graticule_language.diagnostics import Code
from graticule_language.display import show_type, show_unit
from graticule_language.elaborate import constants
from graticule_language.elaborate.context import Context
from graticule_language.formats import INT32
from graticule_language.prose import quoted
from graticule_language.syntax import tree
from graticule_language.types import UNKNOWN, Bounds, Int, Quantity, Type
from graticule_language.units.unit import ONE, Periodic, Unit, conversion


class _End(NamedTuple):
    node: tree.Expression
    value: float  # in the type's unit
    written: Unit


def with_range(context: Context, leaf: Type, node: tree.RangedType) -> Type:
    if not isinstance(leaf, Int | Quantity):
        message = f"only numbers have a range, and this is {show_type(leaf)}"
        context.report(Code.TYPE_MISMATCH, message, node.span)
        return UNKNOWN
    unit = leaf.unit if isinstance(leaf, Quantity) else ONE
    low, high = (_end(context, each, unit) for each in (node.range.low, node.range.high))
    if low is None or high is None:
        return UNKNOWN
    for end, other in ((low, high), (high, low)):
        if end.written == ONE:
            _check_bare(context, end, unit, other)
    bounds = Bounds(low.value, high.value, node.range.inclusive)
    if bounds.high < bounds.low or (bounds.high == bounds.low and not bounds.inclusive):
        context.report(Code.TYPE_MISMATCH, "this range is empty", node.range.span)
        return UNKNOWN
    if reason := _why_unreachable(leaf, bounds):
        message = f"no {show_type(leaf)} is in this range: {reason}"
        context.warn(Code.OUT_OF_RANGE, message, node.range.span)
    return replace(leaf, bounds=bounds)


def _end(context: Context, node: tree.Expression, unit: Unit) -> _End | None:
    """A bare number is already in the type's unit."""
    role = "a range's bound"
    if (found := constants.measure(context, node, role)) is None:
        return None
    amount, written = found
    value = constants.converted(
        context, node, role, (amount, unit) if written == ONE else found, unit
    )
    return None if value is None else _End(node, value, written)


def _check_bare(context: Context, end: _End, unit: Unit, other: _End) -> None:
    # The unit of a ratio such as `WINDOW / STEP` was never meant for the other end.
    has_unit = other.written != ONE and (unit != ONE or constants.is_number(other.node))
    factor, offset = conversion(other.written if has_unit else unit, unit)
    if offset or (end.value and factor != 1):
        _warn_of_one_unit(context, end.node, unit, other.written)
    elif unit.periodic >= Periodic.ANGLE and unit.factor != 1 and _counts_radians(end.node):
        _warn_of_radians(context, end.node, unit)


def _warn_of_one_unit(context: Context, end: tree.Expression, unit: Unit, other: Unit) -> None:
    source = end.span.of(context.text)
    choices = [each for each in (other, unit) if each != ONE and constants.is_number(end)]
    context.warn(
        Code.DIMENSION_MISMATCH,
        f"{quoted(source)} is taken in the type's own unit, and not in [{show_unit(other)}] "
        "like the other end",
        end.span,
        "give both ends a unit, or neither",
        [context.replacement(end.span, f"{source}[{show_unit(each)}]") for each in choices],
    )


def _counts_radians(end: tree.Expression) -> bool:
    """`x * 180 / pi` does not."""

    def has_pi(node: tree.Node) -> bool:
        return any(isinstance(each, tree.Name) and each.text == "pi" for each in node.walk())

    quotients = (x for x in end.walk() if isinstance(x, tree.Binary) and x.operator.text == "/")
    return has_pi(end) and not any(has_pi(each.right) for each in quotients)


def _warn_of_radians(context: Context, end: tree.Expression, unit: Unit) -> None:
    message = (
        f"{quoted(end.span.of(context.text))} is taken in [{show_unit(unit)}], "
        "the type's own unit, and not in radians"
    )
    hint = "give the bound its unit, as in `180[deg]` or `pi * 1[rad]`"
    context.warn(Code.DIMENSION_MISMATCH, message, end.span, hint)


def _why_unreachable(leaf: Int | Quantity, bounds: Bounds) -> str | None:
    low, high = bounds.whole if isinstance(leaf, Int) else (bounds.low, bounds.high)
    format_ = leaf.format or (INT32 if isinstance(leaf, Int) else None)
    if high < low:
        return "it holds no whole number"
    if format_ and (low > format_.highest or high < format_.lowest):
        return f"the type runs from {format_.lowest:.10g} to {format_.highest:.10g}"
    return None
