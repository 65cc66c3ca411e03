"""Places the system at one point, and estimates it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graticule_analysis.checks.deadlock import check_deadlock
from graticule_analysis.checks.declarations import body_findings, findings
from graticule_analysis.systems.flatten import flattened
from graticule_analysis.systems.network import Network
from graticule_backends.errors import ProgramError, UsageError
from graticule_backends.exploration.points import (
    Estimate,
    Figures,
    Outcome,
    Point,
    Setback,
    Verdict,
)
from graticule_backends.exploration.sources import Sources, source_name
from graticule_backends.mesh import place_system
from graticule_backends.pipeline import lower
from graticule_backends.targets import find_policy
from graticule_backends.timing import timing_report
from graticule_language import modules
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.elaborate.chips import chip
from graticule_language.elaborate.declarations import elaborate
from graticule_language.imports import is_standard, used_modules
from graticule_language.names import lookup
from graticule_language.places import Declaration, Span, spliced
from graticule_language.query import Database
from graticule_language.source import LineIndex
from graticule_language.syntax import tree

_VERDICTS = {Code.UNDECIDED: Verdict.UNDECIDED, Code.INTERNAL_ERROR: Verdict.FAILED}


def evaluate(sources: Sources, point: Point) -> Outcome:
    """In a database of its own, so that no point depends on those that came before it."""
    db, file = sources.open()
    _vary(db, file, point)
    system = _named(db, file, sources.system)
    for diagnostic in _checks(db, file, system, point):
        if diagnostic.severity is Severity.ERROR:
            return _setback(db, Verdict.INVALID, diagnostic)
    try:
        return _estimate(db, file, system, point)
    except ProgramError as error:
        return _setback(db, Verdict.UNFIT, error.diagnostics[0])
    except UsageError as error:
        return Setback(Verdict.INVALID, str(error))


def _vary(db: Database, file: str, point: Point) -> None:
    values = [*point.constants, *([(point.chip, point.topology)] if point.topology else [])]
    changes: defaultdict[str, dict[Span, str]] = defaultdict(dict)
    for name, value in values:
        declaration = _named(db, file, name)
        span, origin = _varied_span(db, declaration), modules.offset(db, declaration)
        # Later lines keep their numbers.
        breaks = "\n" * span.of(modules.declaration_text(db, declaration)).count("\n")
        changes[declaration.module][Span(origin + span.start, origin + span.end)] = value + breaks
    for module, edits in changes.items():
        db.set_file(module, spliced(db.file(module) or "", edits.items()))


def _varied_span(db: Database, declaration: Declaration) -> Span:
    item = modules.parsed(db, declaration).item
    if isinstance(item, tree.Const):
        return item.value.span
    assert isinstance(item, tree.Described)
    return next(each.value.span for each in item.settings if each.name.text == "topology")


def _named(db: Database, file: str, name: str) -> Declaration:
    declaration = lookup(db, file, name)
    assert declaration, name
    return declaration


def _checks(db: Database, file: str, system: Declaration, point: Point) -> Iterator[Diagnostic]:
    """Those that the point may have broken, but not whether anything fits another chip."""
    target = _named(db, file, point.chip)
    yield from findings(db, target).diagnostics
    policy = _named(db, file, point.policy) if point.policy else elaborate(db, system).policy
    if policy:
        yield from findings(db, policy).diagnostics
    yield from body_findings(db, system).diagnostics
    own = [each for each in used_modules(db, file) if not is_standard(each)]
    if point.constants:
        for declaration, keyword in (each for path in own for each in modules.outline(db, path)):
            if keyword not in ("chip", "policy", "system", "test"):
                yield from findings(db, declaration).diagnostics
    network = flattened(db, system)
    if isinstance(network, Diagnostic):
        yield network
    elif network:
        yield from check_deadlock(db, network).findings.diagnostics
    if network is None or chip(db, target) is None:
        for declaration in (each for path in own for each in modules.declarations(db, path)):
            yield from body_findings(db, declaration).diagnostics
    try:
        lower(db, system)
    except ProgramError as error:
        yield from error.diagnostics


def _estimate(db: Database, file: str, system: Declaration, point: Point) -> Estimate:
    network, target = flattened(db, system), chip(db, _named(db, file, point.chip))
    assert isinstance(network, Network) and target
    # As if it alone were named after `on`, so that the system's requirements bind it.
    network = replace(network, chips=((target, network.place),))
    placed = place_system(db, network, target, find_policy(db, file, point.policy, target))
    report: dict[str, Any] = {}
    if elaborate(db, system).requirements:
        report = timing_report(db, network, target, placed.plan)
    doubts = (r["clause"] for r in report.get("requirements", ()) if r["verdict"] != "met")
    summary: dict[str, Any] = placed.summary()
    figures = Figures(*(summary[key] for key in Figures._fields))
    return Estimate(
        figures, summary["nodes_used"], summary["hops"], summary["optimal"], tuple(doubts)
    )


def _setback(db: Database, verdict: Verdict, diagnostic: Diagnostic) -> Setback:
    declaration, span = diagnostic.place
    lines = LineIndex(db.file(declaration.module) or "")
    line, _ = lines.position(modules.offset(db, declaration) + span.start)
    file = source_name(declaration.module)
    verdict = _VERDICTS.get(diagnostic.code, verdict)
    code = diagnostic.code.value
    return Setback(verdict, diagnostic.message, code, file, line + 1 if file else None)
