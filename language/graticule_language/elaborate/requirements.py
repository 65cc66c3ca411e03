"""A system's `require` clauses: limits on its latency, throughput and energy."""

from fractions import Fraction

from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.elaborate import constants
from graticule_language.elaborate.context import Context
from graticule_language.requirements import Measure, Requirement, head_name, measure_name
from graticule_language.suggestions import closest, question, replacements
from graticule_language.syntax import tree
from graticule_language.types import Direction, Port
from graticule_language.units.built_in import built_in_unit

_FORMS = "write `latency <= 2[us]`, `throughput >= 1[MHz]` or `energy <= 5[nJ]`"


def require(context: Context, condition: tree.Expression) -> None:
    match condition:
        case tree.Parenthesised(inner=inner):
            require(context, inner)
        case tree.Binary(operator=tree.Name(text="and")):
            require(context, condition.left)
            require(context, condition.right)
        case tree.Binary(operator=tree.Name(text="<" | "<=" | ">" | ">=")):
            _comparison(context, condition)
        case _:
            _not_checked(context, condition, _FORMS)


def _comparison(context: Context, comparison: tree.Binary) -> None:
    subject, bound, operator = comparison.left, comparison.right, comparison.operator.text
    is_ceiling = operator.startswith("<")
    if not measure_name(subject) and measure_name(bound):
        subject, bound, is_ceiling = bound, subject, not is_ceiling
    if (name := measure_name(subject)) is None:
        _unknown_measure(context, comparison)
        return
    measure = Measure(name.text)
    if is_ceiling == (measure is Measure.THROUGHPUT):
        side = "below" if is_ceiling else "above"
        _not_checked(context, comparison, f"`{measure}` is limited from {side}: {_FORMS}")
        return
    port = _port(context, subject) if isinstance(subject, tree.Call) else None
    role = f"a limit on `{measure}`"
    limit = constants.in_unit(context, bound, role, built_in_unit(measure.unit))
    if limit is not None and limit <= 0:
        context.report(Code.TYPE_MISMATCH, f"{role} must be more than 0", bound.span)
    elif limit is not None:
        place, is_strict = context.place(comparison.span), "=" not in operator
        context.requirements.append(
            Requirement(measure, port, Fraction(repr(limit)), is_strict, place)
        )


def _port(context: Context, call: tree.Call) -> str | None:
    details = {name: context.edges[each.vertex].detail for name, each in context.locals.items()}
    outputs = [
        name
        for name, detail in details.items()
        if isinstance(port := getattr(detail, "type", None), Port)
        and port.direction is Direction.OUT
    ]
    match call.arguments:
        case (tree.Argument(name=None, value=tree.Name(text=text)),) if text in outputs:
            return text
        case (tree.Argument(name=None, value=tree.Name() as name),):
            context.report_unknown("output port", name, outputs)
        case _:
            message = "a measure takes the name of one output port, or nothing for all of them"
            context.report(Code.TYPE_MISMATCH, message, call.span)
    return None


def _unknown_measure(context: Context, comparison: tree.Binary) -> None:
    name = head_name(comparison.left)
    meant = closest(name.text, map(str, Measure)) if name else []
    _not_checked(context, comparison, question(meant) or _FORMS, name, meant)


def _not_checked(
    context: Context,
    condition: tree.Expression,
    hint: str,
    misspelt: tree.Name | None = None,
    meant: list[str] | None = None,
) -> None:
    context.diagnostics.append(
        Diagnostic(
            Code.UNDECIDED,
            "a requirement of this form is not checked",
            context.place(condition.span),
            hint=hint,
            fixes=replacements(context.place(misspelt.span), meant or ()) if misspelt else (),
            severity=Severity.WARNING,
        )
    )
