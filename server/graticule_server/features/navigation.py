"""Definitions, references, rename and the call hierarchy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from graticule_ide.navigation import call_hierarchy, definitions, rename
from graticule_ide.navigation.rename_checks import RenameError
from graticule_ide.structure.document_symbols import entry
from graticule_ide.symbols.model import Access
from graticule_ide.symbols.references import references_at
from graticule_language.places import Declaration, Place
from graticule_server.features.feature import Feature
from graticule_server.features.symbol_kinds import symbol_kinds
from graticule_server.plain import Plain
from graticule_server.session import Session

_Links = list[types.LocationLink] | list[types.Location]
_AtCursor = (
    types.DefinitionParams
    | types.TypeDefinitionParams
    | types.ReferenceParams
    | types.DocumentHighlightParams
    | types.PrepareRenameParams
    | types.RenameParams
    | types.CallHierarchyPrepareParams
)


def definition(session: Session, params: types.DefinitionParams) -> _Links | None:
    found = definitions.definitions(session.workspace, *_cursor(session, params))
    return _links(session, found, "definition")


def type_definition(session: Session, params: types.TypeDefinitionParams) -> _Links | None:
    found = definitions.type_definitions(session.workspace, *_cursor(session, params))
    return _links(session, found, "type_definition")


def references(session: Session, params: types.ReferenceParams) -> list[types.Location]:
    return [
        session.location(session.workspace.location(place))
        for place, access in references_at(session.workspace, *_cursor(session, params))
        if params.context.include_declaration or access is not Access.DEFINE
    ]


def highlights(session: Session, params: types.DocumentHighlightParams) -> Plain:
    read, write = types.DocumentHighlightKind.Read, types.DocumentHighlightKind.Write
    found = references_at(session.workspace, *_cursor(session, params), only_here=True)
    return Plain(
        [
            {"range": session.plain_range(place), "kind": read if access is Access.READ else write}
            for place, access in found
        ]
    )


def prepare_rename(
    session: Session, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder:
    with _refusing():
        name = rename.prepare_rename(session.workspace, *_cursor(session, params))
    text = (session.workspace.db.file(name.file) or "")[name.start : name.end]
    return types.PrepareRenamePlaceholder(session.location(name).range, text)


def rename_symbol(session: Session, params: types.RenameParams) -> types.WorkspaceEdit:
    operations = session.supports("workspace.workspace_edit.resource_operations") or ()
    with _refusing():
        renaming = rename.rename(session.workspace, *_cursor(session, params), params.new_name)
        if renaming.move and types.ResourceOperationKind.Rename not in operations:
            raise RenameError("a module is named after its file, and this editor cannot rename one")
    edit = session.workspace_edit(renaming.edits)
    if renaming.move is None:
        return edit
    changes = [
        types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri), edits)
        for uri, edits in (edit.changes or {}).items()
    ]
    old, new = map(session.uri, renaming.move)
    return types.WorkspaceEdit(document_changes=[*changes, types.RenameFile(old, new)])


def prepare_calls(
    session: Session, params: types.CallHierarchyPrepareParams
) -> list[types.CallHierarchyItem] | None:
    routine = call_hierarchy.routine_at(session.workspace.db, *_cursor(session, params))
    item = _item(session, routine) if routine else None
    return [item] if item else None


def incoming_calls(
    session: Session, params: types.CallHierarchyIncomingCallsParams
) -> list[types.CallHierarchyIncomingCall]:
    calls = call_hierarchy.incoming_calls(session.workspace, _routine(session, params.item))
    return [types.CallHierarchyIncomingCall(*each) for each in _calls(session, calls)]


def outgoing_calls(
    session: Session, params: types.CallHierarchyOutgoingCallsParams
) -> list[types.CallHierarchyOutgoingCall]:
    calls = call_hierarchy.outgoing_calls(session.workspace.db, _routine(session, params.item))
    return [types.CallHierarchyOutgoingCall(*each) for each in _calls(session, calls)]


def _cursor(session: Session, params: _AtCursor) -> tuple[str, int]:
    file = session.file(params.text_document.uri)
    return file, session.offset(file, params.position)


def _links(session: Session, links: Sequence[definitions.Link], request: str) -> _Links | None:
    if not session.supports(f"text_document.{request}.link_support"):
        return [session.location(link.name) for link in links] or None
    return [
        types.LocationLink(
            session.uri(link.name.file),
            session.location(link.whole).range,
            session.location(link.name).range,
            session.location(link.origin).range,
        )
        for link in links
    ] or None


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except RenameError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None


def _item(session: Session, routine: Declaration) -> types.CallHierarchyItem | None:
    found = entry(session.workspace.db, routine)
    if found is None:
        return None
    kinds = symbol_kinds(session.supports("text_document.document_symbol.symbol_kind.value_set"))
    return types.CallHierarchyItem(
        found.name,
        kinds[found.kind],
        session.uri(routine.module),
        _range(session, Place(routine, found.span)),
        _range(session, Place(routine, found.name_span)),
        detail=found.detail or Path(routine.module).name,
        data={"ordinal": routine.ordinal},
    )


def _routine(session: Session, item: types.CallHierarchyItem) -> Declaration:
    """Found by name, since the editor keeps an item while the text around it changes."""
    ordinal = item.data.get("ordinal") if isinstance(item.data, dict) else None
    return Declaration(session.file(item.uri), item.name, ordinal if type(ordinal) is int else 0)


def _calls(
    session: Session, calls: call_hierarchy.Calls
) -> Iterator[tuple[types.CallHierarchyItem, list[types.Range]]]:
    for routine, places in calls.items():
        if item := _item(session, routine):
            yield item, [_range(session, place) for place in places]


def _range(session: Session, place: Place) -> types.Range:
    return session.location(session.workspace.location(place)).range


FEATURES = (
    Feature(types.TEXT_DOCUMENT_DEFINITION, definition),
    Feature(types.TEXT_DOCUMENT_TYPE_DEFINITION, type_definition),
    Feature(types.TEXT_DOCUMENT_REFERENCES, references),
    Feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, highlights),
    Feature(types.TEXT_DOCUMENT_PREPARE_RENAME, prepare_rename),
    Feature(types.TEXT_DOCUMENT_RENAME, rename_symbol),
    Feature(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, prepare_calls),
    Feature(types.CALL_HIERARCHY_INCOMING_CALLS, incoming_calls),
    Feature(types.CALL_HIERARCHY_OUTGOING_CALLS, outgoing_calls),
)
