"""Fixes made of several of the checker's, where one at a time would leave the job half done."""

import re
from collections.abc import Iterator
from dataclasses import replace

from graticule_analysis.checks.declarations import body_findings
from graticule_analysis.checks.grades.fixes import projections
from graticule_analysis.checks.wording import Wording
from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance, Saturated
from graticule_ide.actions.trials import applied
from graticule_ide.located import FileFix
from graticule_ide.workspace import Workspace
from graticule_language.diagnostics import Code, Diagnostic, Edit, Fix
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.modules import source_at
from graticule_language.places import Declaration
from graticule_language.query import Database
from graticule_language.types import Quantity, Type

_NUMBER = re.compile(r"-?\s*\d[\w.+-]*")


def all_units(db: Database, diagnostic: Diagnostic) -> Iterator[Fix]:
    """For each bare number of the declaration that lacks one, as in `point(1, 2, 3)`."""
    if _unit_edit(db, diagnostic) is None:
        return
    edits: dict[object, Edit] = {}
    for each in body_findings(db, diagnostic.place.declaration).diagnostics:
        if edit := _unit_edit(db, each):
            edits.setdefault(edit.place, edit)
    if len(edits) > 1:
        yield Fix(f"Give all {len(edits)} numbers their units", tuple(edits.values()))


def _unit_edit(db: Database, diagnostic: Diagnostic) -> Edit | None:
    if diagnostic.code is not Code.DIMENSION_MISMATCH or not diagnostic.fixes:
        return None
    edit, *others = diagnostic.fixes[0].edits
    written = source_at(db, edit.place)
    is_unit = _NUMBER.fullmatch(written) and edit.text.startswith(f"{written}[")
    return edit if is_unit and not others else None


def bare_projections(db: Database, diagnostic: Diagnostic) -> Iterator[Fix]:
    """Onto a type with facts, which the checker does not offer as they need a sequel."""
    if diagnostic.code is not Code.GRADE_MISMATCH:
        return
    body = saturated(db, Instance(diagnostic.place.declaration))
    for _, edge in body.graph.with_rule(Rule.EXPECT):
        value = edge.sources[0]
        if body.graph.place(value) == diagnostic.place:
            yield from _projections(db, body, value, edge.detail.type)
    for vertex, call in body.calls.items():
        header = definition(db, call.instance.declaration)
        parameters = header.parameters if isinstance(header, Header) else ()
        for value, parameter in zip(body.graph.edges[vertex].sources, parameters, strict=False):
            if body.graph.place(value) == diagnostic.place:
                yield from _projections(db, body, value, parameter.type)


def _projections(
    db: Database, body: Saturated, value: Vertex, wanted: Type | None
) -> Iterator[Fix]:
    found = body.type_of(value)
    if isinstance(found, Quantity) and isinstance(wanted, Quantity) and wanted.form.facts:
        form = replace(wanted.form, facts=())
        yield from projections(Wording(db, body.graph), value, found.form, form)


def with_sequel(workspace: Workspace, declaration: Declaration, fix: FileFix) -> Iterator[FileFix]:
    """With the fix to what it uncovers in its own text: a projection may need normalising."""
    first, *others = fix.edits
    if others:
        return
    with applied(workspace.db, fix.edits):
        found = workspace.locate_all(body_findings(workspace.db, declaration).diagnostics)
    for sequel in (each for diagnostic in found for each in diagnostic.fixes):
        second, *others = sequel.edits
        start, end = second.start - first.start, second.end - first.start
        if not others and second.file == first.file and 0 <= start <= end <= len(first.text):
            edit = replace(first, text=first.text[:start] + second.text + first.text[end:])
            yield FileFix(f"{fix.title}, and {sequel.title[0].lower()}{sequel.title[1:]}", (edit,))
            return
