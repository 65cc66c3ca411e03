"""The ranges and limits on error of one function, or of a kernel on its own."""

from collections.abc import Iterator

from graticule_analysis.checks.findings import unjudged
from graticule_analysis.checks.precision import has_range, involves_range, limits, marking, warnings
from graticule_analysis.ir.model import Function
from graticule_analysis.ir.scalarize.forecasts import LeastWork
from graticule_analysis.lowering.functions import structured, structured_kernel
from graticule_analysis.precision.analysis import analyse
from graticule_analysis.precision.hazards import Hazard
from graticule_analysis.precision.state import Subject
from graticule_analysis.saturation.results import Instance
from graticule_analysis.systems.network import BoundKernel
from graticule_language.diagnostics import Diagnostic, Label, has_errors
from graticule_language.display import show_type
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import Rule
from graticule_language.modules import keyword
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.types import Port

WARNING_STEPS = 2500
"""Less than a limit on error is given, since nobody asked for a warning."""
_LONGEST_CODE = 20_000


def is_too_long(code: Function) -> bool:
    """To look for warnings in while the user types."""
    return sum(1 for _ in code.body.walk()) > _LONGEST_CODE


def routine_diagnostics(db: Database, declaration: Declaration) -> tuple[Diagnostic, ...]:
    graph = elaborate(db, declaration).graph
    callees = dict.fromkeys(edge.detail.declaration for _, edge in graph.with_rule(Rule.CALL))
    hazards = shown_hazards(db, declaration)
    is_inside = any(map(warnings.call_of, hazards))
    known = {key for each in callees if is_inside for key in reported(db, each)}
    news = warnings.first_causes(each for each in hazards if warnings.key(each) not in known)
    sources = declared_inputs(db, declaration)
    return (*(warnings.warning(db, each, sources) for each in news), *_judged(db, declaration))


def declared_inputs(db: Database, declaration: Declaration) -> tuple[Label, ...]:
    header = definition(db, declaration)
    parameters = header.parameters if isinstance(header, Header) else ()
    typed = ((x, x.type.token if isinstance(x.type, Port) else x.type) for x in parameters)
    return tuple(
        Label(each.type_place, f"`{each.name}` is `{show_type(type_)}`")
        for each, type_ in typed
        if type_ and has_range(type_)
    )


@query
def reported(db: Database, declaration: Declaration) -> frozenset[warnings.Key]:
    """What it is warned of itself, which its users then need not be."""
    return frozenset(map(warnings.key, shown_hazards(db, declaration)))


@query
def shown_hazards(db: Database, declaration: Declaration) -> tuple[Hazard, ...]:
    function = _on_its_own(db, declaration) if involves_range(db, declaration) else None
    if function is None or LeastWork().of(function.body) > _LONGEST_CODE:
        return ()
    code = marking.with_claims(db, function)
    if not isinstance(code, Function) or is_too_long(code):
        return ()
    found = analyse(Subject(code), None, WARNING_STEPS, lambda _: 0.0, db.checkpoint)
    return tuple(each for each in found.hazards if each.is_shown)


def _on_its_own(db: Database, declaration: Declaration) -> Function | None:
    """None if it is generic or takes settings, and so is checked only where it is used."""
    header, kind = definition(db, declaration), keyword(db, declaration)
    if not isinstance(header, Header) or header.generics or kind not in ("fn", "kernel"):
        return None
    tokens = tuple(each.type.token for each in header.parameters if isinstance(each.type, Port))
    function = None
    if kind == "fn":
        function = structured(db, Instance(declaration), frozenset())
    elif len(tokens) == len(header.parameters):
        function = structured_kernel(db, BoundKernel(declaration, tokens, ()))
    return function if isinstance(function, Function) else None


def _judged(db: Database, declaration: Declaration) -> Iterator[Diagnostic]:
    source = elaborate(db, declaration)
    if not source.error_limits:
        return
    function = _on_its_own(db, declaration)
    if function is None:
        reason = f"`{declaration.name}` has no code of its own"
        hint = "state it on a function whose types and sizes are given"
        yield from (unjudged(each.place, reason, hint) for each in source.error_limits)
        return
    mistakes = [
        limits.wrong_unit(db, x, [function.result], "the result") for x in source.error_limits
    ]
    yield from filter(None, mistakes)
    # Each chip's own formats are judged with that chip.
    if has_errors(filter(None, mistakes)) or source.chips:
        return
    code = marking.with_literals(db, function)
    if isinstance(code, Diagnostic):
        yield from (unjudged(each.place, code.message, code.hint) for each in source.error_limits)
        return
    goal = limits.goal(source.error_limits, code.result)
    row = analyse(Subject(code), subdivide=goal, checkpoint=db.checkpoint).result
    for limit in source.error_limits:
        if found := limits.verdict(db, limit, code.result, row, limits.WITHOUT_CHIP):
            yield found
