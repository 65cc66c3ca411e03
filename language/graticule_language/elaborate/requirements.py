"""`require` clauses: limits on error, rates, and a system's latency, throughput and energy."""

from collections.abc import Iterable
from fractions import Fraction

from graticule_language.diagnostics import Code, Fix
from graticule_language.elaborate import constants
from graticule_language.elaborate.context import Context
from graticule_language.modules import keyword
from graticule_language.requirements import (
    CLOCK,
    ERROR_MEASURES,
    RATE_MEASURES,
    SAMPLE_RATE,
    ErrorLimit,
    Measure,
    Rate,
    Requirement,
)
from graticule_language.suggestions import closest, question, replacements
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import conjuncts, head_name, measure_name
from graticule_language.types import Direction, Port
from graticule_language.units.built_in import built_in_unit
from graticule_language.units.unit import ONE

_FORMS = "write `latency <= 2[us]`, `throughput >= 1[MHz]` or `energy <= 5[nJ]`"
_ERROR_FORMS = "write `error <= 1[mm]` or `relative_error <= 1e-6`"


def require(context: Context, condition: tree.Expression) -> None:
    for each in conjuncts(condition):
        if isinstance(each, tree.Binary) and each.operator.text in ("<", "<=", ">", ">="):
            _comparison(context, each)
        else:
            _not_checked(context, each, _forms(context))


def _comparison(context: Context, comparison: tree.Binary) -> None:
    subject, bound, operator = comparison.left, comparison.right, comparison.operator.text
    is_ceiling = operator.startswith("<")
    if not measure_name(subject) and measure_name(bound):
        subject, bound, is_ceiling = bound, subject, not is_ceiling
    if (name := measure_name(subject)) is None:
        _unknown_measure(context, comparison)
        return
    if name.text in ERROR_MEASURES and not is_ceiling:
        _not_checked(context, comparison, f"`{name.text}` is limited from above: {_ERROR_FORMS}")
    elif name.text in ERROR_MEASURES:
        _error_limit(context, comparison, subject, bound, name.text)
    elif name.text in RATE_MEASURES:
        _rate(context, comparison, subject, bound, name.text, is_ceiling)
    elif name.text == Measure.THROUGHPUT and not _is_system(context):  # a result for each call
        _rate(context, comparison, subject, bound, SAMPLE_RATE, is_ceiling)
    elif _is_system(context):
        _timing_limit(context, comparison, subject, bound, Measure(name.text), is_ceiling)
    else:
        _not_checked(context, comparison, f"only a system has a `{name.text}`: {_ERROR_FORMS}")


def _is_system(context: Context) -> bool:
    return keyword(context.db, context.declaration) == "system"


def _forms(context: Context) -> str:
    return _FORMS if _is_system(context) else _ERROR_FORMS


def _error_limit(
    context: Context,
    comparison: tree.Binary,
    subject: tree.Expression,
    bound: tree.Expression,
    measure: str,
) -> None:
    """Its unit is checked later, since a result's may be inferred."""
    port, role, is_relative = None, f"a limit on `{measure}`", measure != "error"
    if isinstance(subject, tree.Call) and not _is_system(context):
        message = f"a function's `{measure}` is that of its result, so it takes no argument"
        fix = context.replacement(subject.span, measure)
        context.report(Code.TYPE_MISMATCH, message, subject.span, None, [fix])
        return
    if isinstance(subject, tree.Call) and (port := _port(context, subject)) is None:
        return
    if is_relative:
        plain = constants.in_unit(context, bound, role, ONE)
        found = None if plain is None else (Fraction(repr(plain)), ONE)
    else:
        found = constants.measure(context, bound, role)
    if found is None:
        return
    (value, unit), is_strict = found, "=" not in comparison.operator.text
    if value < 0 or (is_strict and not value):
        context.report(Code.TYPE_MISMATCH, f"{role} must be more than 0", bound.span)
        return
    places = context.place(comparison.span), context.place(bound.span)
    context.error_limits.append(
        ErrorLimit(is_relative, port, value * unit.factor, is_strict, places[0], unit, places[1])
    )


def _timing_limit(
    context: Context,
    comparison: tree.Binary,
    subject: tree.Expression,
    bound: tree.Expression,
    measure: Measure,
    is_ceiling: bool,
) -> None:
    if is_ceiling == (measure is Measure.THROUGHPUT):
        side = "below" if is_ceiling else "above"
        _not_checked(context, comparison, f"`{measure}` is limited from {side}: {_FORMS}")
        return
    port = _port(context, subject) if isinstance(subject, tree.Call) else None
    if limit := _positive(context, bound, measure, measure.unit):
        place, is_strict = context.place(comparison.span), "=" not in comparison.operator.text
        context.requirements.append(Requirement(measure, port, limit, is_strict, place))


def _rate(
    context: Context,
    comparison: tree.Binary,
    subject: tree.Expression,
    bound: tree.Expression,
    measure: str,
    is_ceiling: bool,
) -> None:
    port = None
    if is_ceiling:
        hint = f"`{measure}` is limited from below: write `{measure} >= 50[MHz]`"
        _not_checked(context, comparison, hint)
        return
    if isinstance(subject, tree.Call) and (measure == CLOCK or not _is_system(context)):
        fix = context.replacement(subject.span, measure)
        message = f"there is only one `{measure}` here, so it takes no argument"
        context.report(Code.TYPE_MISMATCH, message, subject.span, None, [fix])
        return
    if isinstance(subject, tree.Call) and (port := _port(context, subject, Direction.IN)) is None:
        return
    if limit := _positive(context, bound, measure, "Hz"):
        place, is_strict = context.place(comparison.span), "=" not in comparison.operator.text
        context.rates.append(Rate(measure, port, limit, is_strict, place))


def _positive(context: Context, bound: tree.Expression, measure: str, unit: str) -> Fraction | None:
    role = f"a limit on `{measure}`"
    limit = constants.in_unit(context, bound, role, built_in_unit(unit))
    if limit is not None and limit <= 0:
        context.report(Code.TYPE_MISMATCH, f"{role} must be more than 0", bound.span)
        return None
    return None if limit is None else Fraction(repr(limit))


def _port(context: Context, call: tree.Call, side: Direction = Direction.OUT) -> str | None:
    what = "output port" if side is Direction.OUT else "input port"
    details = {name: context.edges[each.vertex].detail for name, each in context.locals.items()}
    ports = [
        name
        for name, detail in details.items()
        if isinstance(port := getattr(detail, "type", None), Port) and port.direction is side
    ]
    match call.arguments:
        case (tree.Argument(name=None, value=tree.Name(text=text)),) if text in ports:
            return text
        case (tree.Argument(name=None, value=tree.Name() as name),):
            context.report_unknown(what, name, ports)
        case _:
            message = f"a measure takes the name of one {what}, or nothing for all of them"
            context.report(Code.TYPE_MISMATCH, message, call.span)
    return None


def _unknown_measure(context: Context, comparison: tree.Binary) -> None:
    name = head_name(comparison.left)
    timed = map(str, Measure) if _is_system(context) else ()
    measures = (*timed, *ERROR_MEASURES, *RATE_MEASURES)
    meant = closest(name.text, measures) if name else []
    fixes = replacements(context.place(name.span), meant) if name else ()
    _not_checked(context, comparison, question(meant) or _forms(context), fixes)


def _not_checked(
    context: Context, condition: tree.Expression, hint: str, fixes: Iterable[Fix] = ()
) -> None:
    context.warn_unread("a requirement of this form is not checked", condition.span, hint, fixes)
