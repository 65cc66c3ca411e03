"""Symbols, folding and selection ranges."""

from collections.abc import Iterator

from lsprotocol import types

from graticule_ide.structure import document_symbols, enclosing
from graticule_ide.structure.document_symbols import Entry
from graticule_ide.structure.folding import folds
from graticule_language.places import Place, Span
from graticule_server.features.feature import Feature
from graticule_server.features.symbol_kinds import symbol_kinds
from graticule_server.plain import Json, Plain, plain_range
from graticule_server.session import Session

# lsprotocol and JSON libraries recurse once for each parent of a selection.
_MOST_SELECTIONS = 64


def outline(session: Session, params: types.DocumentSymbolParams) -> Plain:
    uri = params.text_document.uri
    file = session.file(uri)
    lines, encoding = session.workspace.lines(file), session.encoding
    kinds = symbol_kinds(session.supports("text_document.document_symbol.symbol_kind.value_set"))

    def stretch(span: Span, base: int) -> Json:
        return plain_range(lines, base + span.start, base + span.end, encoding)

    def nested(entry: Entry, base: int) -> Json:
        return {
            "name": entry.name,
            "detail": entry.detail,
            "kind": kinds[entry.kind],
            "range": stretch(entry.span, base),
            "selectionRange": stretch(entry.name_span, base),
            "children": [nested(child, base) for child in entry.children],
        }

    def flat(entry: Entry, base: int, container: Json) -> Iterator[Json]:
        location = {"uri": uri, "range": stretch(entry.span, base)}
        yield {"name": entry.name, "kind": kinds[entry.kind], "location": location, **container}
        for child in entry.children:
            yield from flat(child, base, {"containerName": entry.name})

    entries = document_symbols.document_symbols(session.workspace.db, file)
    if session.supports("text_document.document_symbol.hierarchical_document_symbol_support"):
        return Plain([nested(*each) for each in entries])
    return Plain([symbol for each in entries for symbol in flat(*each, {})])


def workspace_symbols(
    session: Session, params: types.WorkspaceSymbolParams
) -> list[types.SymbolInformation]:
    workspace = session.workspace
    kinds = symbol_kinds(session.supports("workspace.symbol.symbol_kind.value_set"))
    return [
        types.SymbolInformation(
            session.location(workspace.location(Place(declaration, entry.name_span))),
            entry.name,
            kinds[entry.kind],
            container_name=container,
        )
        for declaration, entry, container in document_symbols.workspace_symbols(
            workspace, params.query
        )
    ]


def folding_ranges(session: Session, params: types.FoldingRangeParams) -> Plain:
    found = folds(session.workspace, session.file(params.text_document.uri))
    return Plain(
        [
            {"startLine": first, "endLine": last, "kind": kind}
            if kind
            else {"startLine": first, "endLine": last}
            for first, last, kind in found
        ]
    )


def selection_ranges(
    session: Session, params: types.SelectionRangeParams
) -> list[types.SelectionRange]:
    file = session.file(params.text_document.uri)
    return [_selection(session, file, position) for position in params.positions]


def _selection(session: Session, file: str, position: types.Position) -> types.SelectionRange:
    spans = enclosing.selections(session.workspace.db, file, session.offset(file, position))
    del spans[_MOST_SELECTIONS // 2 : -_MOST_SELECTIONS // 2]
    selection = types.SelectionRange(session.range(file, *spans.pop()))
    for span in reversed(spans):
        selection = types.SelectionRange(session.range(file, *span), selection)
    return selection


FEATURES = (
    Feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, outline),
    Feature(types.WORKSPACE_SYMBOL, workspace_symbols),
    Feature(types.TEXT_DOCUMENT_FOLDING_RANGE, folding_ranges),
    Feature(types.TEXT_DOCUMENT_SELECTION_RANGE, selection_ranges),
)
