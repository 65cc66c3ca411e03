"""Words the hazards that declared ranges show, each with a hint, and a fix where there is one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from graticule_analysis.checks.precision.wording import show_range, with_unit
from graticule_analysis.ir.model import Op
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.bounds import GROWING, Bound
from graticule_analysis.precision.claims import Inlined
from graticule_analysis.precision.elementary import DOMAINS
from graticule_analysis.precision.hazards import Hazard, Risk
from graticule_analysis.precision.inputs import declared_range
from graticule_analysis.precision.intervals import Interval
from graticule_analysis.precision.rounding import limits
from graticule_language.diagnostics import Code, Diagnostic, Fix, Label, Severity
from graticule_language.display import show_type, show_unit
from graticule_language.elaborate.declarations import elaborate
from graticule_language.formats import INT32, Integer
from graticule_language.hypergraph import Edge, Parameter, Rule
from graticule_language.modules import source_at
from graticule_language.places import Place
from graticule_language.prose import quoted
from graticule_language.query import Database
from graticule_language.types import Int, Quantity
from graticule_language.units.unit import ONE, Unit

Key = tuple[Place, Risk, Int | Quantity | None]
"""Tells when two analyses have found the same thing."""

_OVERFLOWS = {Risk.OVERFLOW: "overflow", Risk.SATURATION: "saturate", Risk.WRAP: "wrap"}
_CLAMPED_RULES = {Op.SQRT: Rule.SQRT, Op.ASIN: Rule.ANGLE, Op.ACOS: Rule.ANGLE}
_WIDEN = "widen that range, or keep the value inside it; what follows does not rely on it"
_ALL_DIGITS = 17


def key(hazard: Hazard) -> Key:
    return hazard.operation.origin.place, hazard.kind, hazard.stated


def call_of(hazard: Hazard) -> Place | None:
    origin = hazard.operation.origin
    return origin.call if isinstance(origin, Inlined) else None


def first_causes(hazards: Iterable[Hazard]) -> Iterator[Hazard]:
    """One for each expression, and none inside a call whose argument is already at fault."""
    seen: list[Place] = []
    for hazard in hazards:
        call = call_of(hazard)
        place = call or hazard.operation.origin.place
        near = (x for x in seen if x.declaration == place.declaration)
        if not any(x == place or (call and call.span.covers(x.span)) for x in near):
            seen.append(place)
            yield hazard


def warning(db: Database, hazard: Hazard, sources: tuple[Label, ...]) -> Diagnostic:
    """`sources` mark the declared ranges. It stands at the call, if the cause is inside one."""
    place = hazard.operation.origin.place
    describe = {Risk.DIVISION: _division, Risk.DOMAIN: _domain, Risk.LEFT_RANGE: _left_range}
    found = describe.get(hazard.kind, _overflow)(db, hazard, quoted(source_at(db, place)))
    found = replace(found, labels=sources, severity=Severity.WARNING)
    call = call_of(hazard)
    return moved(found, call, f"in {quoted(source_at(db, call))}") if call else found


def moved(found: Diagnostic, place: Place, lead: str) -> Diagnostic:
    labels = (Label(found.place, "it happens here"), *found.labels)
    return replace(found, message=f"{lead}, {found.message}", place=place, labels=labels, fixes=())


def _unit(type_: object) -> Unit:
    return type_.unit if isinstance(type_, Quantity) else ONE


def _overflow(_: Database, hazard: Hazard, text: str) -> Diagnostic:
    name = "int" if hazard.format == INT32 else hazard.format.name
    values, held = hazard.subject.range, limits(hazard.format)
    message = (
        f"{text} may {_OVERFLOWS[hazard.kind]}: it can be {_beside(values, held)}, "
        f"but `{name}` holds {show_range(held)}"
    )
    hint = "narrow the ranges, use a wider format, or declare it in a larger unit"
    if hazard.subject.marks & GROWING:
        message = f"{text} may {_OVERFLOWS[hazard.kind]}: a loop adds to it beyond any `{name}`"
        hint = "start it afresh now and then, cap it with `min`, or use a wider format"
    elif isinstance(hazard.format, Integer):
        hint = "narrow the ranges, or use a wider integer"
        if values.magnitude < 2.0**63 and not hazard.subject.range.covers(iv.widened(held, 1)):
            bits = max(int(values.high), ~int(values.low)).bit_length() + 1
            hint += f": `int<{bits}>` holds this"
    return Diagnostic(Code.OVERFLOW, message, hazard.operation.origin.place, hint=hint)


def _beside(values: Interval, allowed: Interval) -> str:
    """With enough digits to show that it is not within what is allowed."""
    text = show_range(values)
    ends = zip(
        text.split("..=")[::-1], show_range(allowed).split("..=")[::-1], (1, 0), strict=False
    )
    is_hidden = all(a == b or allowed.covers(iv.point(values[end])) for a, b, end in ends)
    return show_range(values, _ALL_DIGITS) if is_hidden else text


def _division(_: Database, hazard: Hazard, text: str) -> Diagnostic:
    divisor = hazard.subject
    message = f"{text} may divide by zero: the divisor can be {show_range(divisor.range)}"
    hint = "narrow the ranges, or test the divisor with an `if` first"
    if divisor.ideal.clearance:
        message = (
            f"{text} may divide by zero: the divisor can round to it in `{hazard.format.name}`"
        )
        hint = "give the divisor more fraction bits, or a smaller unit"
    return Diagnostic(Code.UNDEFINED_VALUE, message, hazard.operation.origin.place, hint=hint)


def _domain(db: Database, hazard: Hazard, text: str) -> Diagnostic:
    op, place = hazard.operation.op, hazard.operation.origin.place
    domain = DOMAINS.get(op, iv.NOT_NEGATIVE)
    action = {
        Op.SQRT: "take the root of a negative number",
        Op.LOG: "take the logarithm of a number that is not positive",
        Op.POW: "raise a negative number to a fractional power",
    }.get(op, f"take the `{op.name.lower()}` of a number beyond ±1")
    message = f"{text} may {action}: that can be {_beside(hazard.subject.range, domain)}"
    fixes: tuple[Fix, ...] = ()
    edge = _edge_at(db, place, _CLAMPED_RULES[op]) if op in _CLAMPED_RULES else None
    type_ = hazard.operation.origin.type
    if edge and isinstance(type_, Quantity) and type_.form.is_real:
        argument = elaborate(db, place.declaration).graph.place(edge.sources[0])
        ends = ("0", None) if op is Op.SQRT else ("-1", "1")
        fixes = (_clamp(db, argument, *ends),)
    hint = "narrow the ranges, test it with an `if` first, or clamp it with `min` and `max`"
    return Diagnostic(Code.UNDEFINED_VALUE, message, place, hint=hint, fixes=fixes)


def _left_range(db: Database, hazard: Hazard, text: str) -> Diagnostic:
    stated, place = hazard.stated, hazard.operation.origin.place
    assert stated is not None
    allowed = declared_range(stated) or iv.EVERYTHING
    values = iv.meet(hazard.subject.range, hazard.subject.ideal) or hazard.subject.ideal
    is_whole_value = stated == hazard.operation.origin.type and (
        isinstance(stated, Int) or stated.form.is_real
    )
    subject = text if is_whole_value else f"a number in {text}"
    if _edge_at(db, place, Rule.UPDATE, Rule.SEND):
        subject = f"what goes into {text}" if _edge_at(db, place, Rule.UPDATE) else "what is sent"
    message = _leaves(subject, stated, hazard.subject)
    fixes: tuple[Fix, ...] = ()
    is_closed = isinstance(stated, Int) or (stated.bounds and stated.bounds.inclusive)
    is_expression = not _edge_at(db, place, Rule.UPDATE, Rule.SEND, Rule.RECV, Rule.STRUCT)
    if is_whole_value and is_closed and is_expression and not values.is_point:
        unit = "" if _unit(stated) == ONE else f"[{show_unit(_unit(stated))}]"
        low, high = (f"{end!r}".removesuffix(".0") + unit for end in allowed[:2])
        ends = (
            low if values.low < allowed.low else None,
            high if values.high > allowed.high else None,
        )
        fixes = (_clamp(db, place, *ends),)
    return Diagnostic(Code.OUT_OF_RANGE, message, place, hint=_WIDEN, fixes=fixes)


def port_left(
    channel: str, place: Place, port: Parameter, stated: Int | Quantity, bound: Bound
) -> Diagnostic:
    """Of a channel that passes through a port of a nested system."""
    message = _leaves(f"what `{channel}` carries", stated, bound) + f", the type of `{port.name}`"
    labels = (Label(port.type_place, "declared here"),)
    return Diagnostic(Code.OUT_OF_RANGE, message, place, labels, _WIDEN, severity=Severity.WARNING)


def _leaves(subject: str, stated: Int | Quantity, bound: Bound) -> str:
    values = iv.meet(bound.range, bound.ideal) or bound.ideal
    reached = with_unit(_beside(values, declared_range(stated) or iv.EVERYTHING), _unit(stated))
    return f"{subject} can be {reached}, which leaves the range of `{show_type(stated)}`"


def _edge_at(db: Database, place: Place, *rules: Rule) -> Edge | None:
    edges = elaborate(db, place.declaration).graph.with_rule(*rules)
    return next((edge for _, edge in edges if edge.span == place.span), None)


def _clamp(db: Database, place: Place, low: str | None, high: str | None) -> Fix:
    text = source_at(db, place)
    text = f"max({text}, {low})" if low else text
    text = f"min({text}, {high})" if high else text
    return Fix.replacing(f"Clamp it: {quoted(text)}", place, text)
