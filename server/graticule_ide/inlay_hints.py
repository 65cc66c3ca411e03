"""Inferred types, shown where the source could have stated them."""

from collections.abc import Iterator
from dataclasses import dataclass

from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance
from graticule_ide.signatures import Reader, parameter_types, result_type
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import Rule
from graticule_language.modules import keyword, overlapping
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.types import NOTHING, Type, is_known


@dataclass(frozen=True, slots=True)
class InlayHint:
    offset: int
    label: str


def inlay_hints(db: Database, path: str, start: int, end: int) -> tuple[InlayHint, ...]:
    return tuple(
        InlayHint(base + hint.offset, hint.label)
        for declaration, base in overlapping(db, path, start, end)
        for hint in _hints(db, declaration)
        if start <= base + hint.offset <= end
    )


@query
def _hints(db: Database, declaration: Declaration) -> tuple[InlayHint, ...]:
    reader = Reader(db, declaration.module)
    hints = (
        InlayHint(offset, separator + reader.type(type_))
        for offset, separator, type_ in _inferred(db, declaration)
        if is_known(type_) and type_ != NOTHING
    )
    return tuple(sorted(hints, key=lambda hint: hint.offset))


def _inferred(db: Database, declaration: Declaration) -> Iterator[tuple[int, str, Type]]:
    header = definition(db, declaration)
    if not isinstance(header, Header):
        return
    for parameter, type_ in parameter_types(db, declaration, header):
        if parameter.type is None:
            yield parameter.place.span.end, ": ", type_
    if header.result is None:
        separator = ": " if keyword(db, declaration) == "const" else " -> "
        yield (
            elaborate(db, declaration).parameters_end,
            separator,
            result_type(db, declaration, header),
        )
    body = saturated(db, Instance(declaration))
    if body.needs_types:
        return
    for vertex, edge in body.graph.with_rule(Rule.LET, Rule.VARIABLE):
        if not edge.detail.annotated:
            yield edge.span.end, ": ", body.type_of(vertex)
