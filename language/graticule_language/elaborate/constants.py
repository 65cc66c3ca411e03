"""Values that elaboration itself needs: lengths, bounds, settings and facts."""

import math
from dataclasses import replace
from fractions import Fraction

from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.display import describe_unit, show_type, show_unit
from graticule_language.elaborate import expressions
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.results import Constant, Evaluator
from graticule_language.hypergraph import Edge, Hypergraph, Region, Rule, Vertex
from graticule_language.prose import quoted
from graticule_language.syntax import tree
from graticule_language.types import Int, Quantity
from graticule_language.units.unit import ONE, TURNS_HINT, Unit, confuses_turns, conversion

_RUN_TIME_RULES = (
    *(Rule.PARAMETER, Rule.VARIABLE, Rule.CARRY, Rule.RECV, Rule.CHANNEL),
    *(Rule.STATE, Rule.CLOCK),
)
_LARGEST_DENOMINATOR = 1000


def part(context: Context, result: Vertex, subject: Vertex | None = None) -> Hypergraph | None:
    """The edges that `result` depends on, or None if one is known only when the program runs."""
    found = {result}
    edges: dict[Vertex, Edge] = {}
    nested: set[Vertex] = set()
    pending = [result]
    while pending:
        vertex = pending.pop()
        edge = context.edges[vertex]
        if edge.rule is Rule.ERROR:  # its mistake is reported, and what it reads is no second one
            edge = replace(edge, sources=())
        edges[vertex] = edge
        if edge.rule in _RUN_TIME_RULES and vertex != subject:
            return None
        inner = [each for region in edge.regions for each in region.edges]
        nested.update(inner)
        fresh = {*edge.sources, *inner} - found
        found |= fresh
        pending.extend(fresh)
    if any(context.rule(vertex) is Rule.COUNTER for vertex in found - nested):
        return None
    edges = {vertex: edges[vertex] for vertex in sorted(found)}
    body = Region((), tuple(vertex for vertex in edges if vertex not in nested), (result,))
    return Hypergraph(context.declaration, edges, body)


def evaluator(context: Context) -> Evaluator:
    return context.db.tool(Evaluator)  # type: ignore[type-abstract]


def exponent(context: Context, vertex: Vertex) -> Fraction | None:
    """The value of an exponent, if it is a constant and a simple fraction."""
    literal = context.edges[vertex].literal
    if literal:
        value = None if literal.unit else literal.value
    else:
        graph = part(context, vertex)
        constant = graph and evaluator(context).constant(context.db, graph, True)
        number = _number(constant) if isinstance(constant, Constant) else None
        value = number[0] if number and number[1] == ONE else None
    if value is None:
        return None
    simple = value.limit_denominator(_LARGEST_DENOMINATOR)
    return simple if abs(simple - value) <= abs(value) / 10**15 else None


def integer(context: Context, expression: tree.Expression, role: str) -> int | None:
    vertex = _detached(context, expression)
    literal = context.edges[vertex].literal
    if literal and literal.kind == "whole" and not literal.unit:
        return int(literal.value)
    constant = _evaluate(context, vertex, role, as_real=False)
    if constant is None:
        return None
    if isinstance(constant.type, Int):
        return int(constant.row[0])
    context.report(
        Code.TYPE_MISMATCH,
        f"{role} must be an int, but {_quote(context, vertex)} is {show_type(constant.type)}",
        expression.span,
        "`div(a, b)` divides ints, and `floor(x)` converts a real",
    )
    return None


def count(
    context: Context, expression: tree.Expression, role: str, least: int, most: int
) -> int | None:
    value = integer(context, expression, role)
    if value is None or least <= value <= most:
        return value
    if value < least:
        message = f"{role} must be at least {least}, but it is {value}"
        context.report_size(Code.TYPE_MISMATCH, message, expression.span)
    else:
        message = f"{role} is {value:,}, and the limit is {most:,}"
        context.report_size(Code.LIMIT_EXCEEDED, message, expression.span)
    return None


def index_range(context: Context, bounds: tree.Range, role: str, most: int) -> range | None:
    low = integer(context, bounds.low, f"the start of {role}")
    high = integer(context, bounds.high, f"the end of {role}")
    if low is None or high is None:
        return None
    stop = high + bounds.inclusive
    if stop <= low:
        context.report_size(Code.TYPE_MISMATCH, f"{role} is empty", bounds.span)
    elif stop - low > most or max(abs(low), abs(stop)) >= 2**31:
        message = f"{role} runs from {low:,} to {stop:,}, and the limit is {most:,} values"
        context.report_size(Code.LIMIT_EXCEEDED, message, bounds.span)
    else:
        return range(low, stop)
    return None


def measure(
    context: Context, expression: tree.Expression, role: str
) -> tuple[Fraction, Unit] | None:
    """A constant real, with its unit."""
    vertex = _detached(context, expression)
    if literal := context.edges[vertex].literal:
        return literal.value, literal.unit or ONE
    constant = _evaluate(context, vertex, role, as_real=True)
    number = constant and _number(constant)
    if constant and not number:
        message = f"{role} must be a finite real, which {_quote(context, vertex)} is not"
        context.report(Code.TYPE_MISMATCH, message, expression.span)
    return number or None


def in_unit(context: Context, expression: tree.Expression, role: str, unit: Unit) -> float | None:
    """A constant real converted to `unit`."""
    found = measure(context, expression, role)
    return None if found is None else converted(context, expression, role, found, unit)


def converted(
    context: Context,
    expression: tree.Expression,
    role: str,
    amount: tuple[Fraction, Unit],
    unit: Unit,
) -> float | None:
    """What `measure` found for the expression, in `unit`."""
    value, written = amount
    if written != ONE or value:
        if written.dimension != unit.dimension:
            _report_wrong_unit(context, expression, role, written, unit)
            return None
        is_stated = is_number(expression) or isinstance(expression, tree.Name)
        if value and is_stated and confuses_turns(written, unit):
            message = (
                f"{quoted(expression.span.of(context.text))} is used as [{show_unit(unit)}], "
                "which may be wrong by 2π"
            )
            context.warn(Code.DIMENSION_MISMATCH, message, expression.span, TURNS_HINT)
        factor, offset = conversion(written, unit)
        value = value * factor + offset
    if abs(value) >= 2**1023:
        context.report(Code.LIMIT_EXCEEDED, f"{role} is too large for a real", expression.span)
        return None
    return float(value)


def is_number(expression: tree.Expression) -> bool:
    """Whether it is one literal, perhaps with a sign."""
    signless = expression.operand if isinstance(expression, tree.Unary) else expression
    return isinstance(signless, tree.Number)


def of_any_type(
    context: Context, expression: tree.Expression, role: str, as_real: bool = False
) -> Constant | None:
    return _evaluate(context, _detached(context, expression), role, as_real)


def _report_wrong_unit(
    context: Context, expression: tree.Expression, role: str, written: Unit, unit: Unit
) -> None:
    source = expression.span.of(context.text)
    is_bare = isinstance(expression, tree.Number) and written == ONE
    context.report(
        Code.DIMENSION_MISMATCH,
        f"{role} must be {describe_unit(unit)}, but {quoted(source)} is {describe_unit(written)}",
        expression.span,
        "any unit of that dimension will do",
        [context.replacement(expression.span, f"{source}[{show_unit(unit)}]")] if is_bare else [],
    )


def _detached(context: Context, expression: tree.Expression) -> Vertex:
    """Its edges join the graph, for checks and hovers, but no region: they never run."""
    with context.region():
        return expressions.expression(context, expression)


def _evaluate(context: Context, vertex: Vertex, role: str, as_real: bool) -> Constant | None:
    graph = part(context, vertex)
    if graph is None:
        context.report(
            Code.TYPE_MISMATCH,
            f"{role} must be a constant, but {_quote(context, vertex)} is known only at run time",
            context.edges[vertex].span,
            "sizes are static: use numbers, `const`s, and functions of those",
        )
        return None
    result = evaluator(context).constant(context.db, graph, as_real)
    if isinstance(result, Constant):
        return result
    context.is_whole = False
    if isinstance(result, Diagnostic):
        context.diagnostics.append(result)
    return None


def _number(constant: Constant) -> tuple[Fraction, Unit] | None:
    match constant.type:
        case Int():
            return Fraction(constant.row[0]), ONE
        case Quantity(unit, form) if form.is_real and math.isfinite(sum(constant.row)):
            # The shortest decimal that reads back as the float is what the user meant.
            return Fraction(repr(float(sum(constant.row)))), unit
    return None


def _quote(context: Context, vertex: Vertex) -> str:
    return quoted(context.edges[vertex].span.of(context.text))
