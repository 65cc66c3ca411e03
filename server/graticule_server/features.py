"""The answers to an editor's requests. Each runs on the analysis thread."""

from lsprotocol import types

from graticule_ide.hover import hover as hover_at
from graticule_ide.inlay_hints import inlay_hints as hints_between
from graticule_ide.located import FileFix
from graticule_server.session import Session


def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    file = session.file(params.text_document.uri)
    found = hover_at(session.workspace.db, file, session.offset(file, params.position))
    if found is None:
        return None
    contents = types.MarkupContent(types.MarkupKind.Markdown, found.markdown)
    return types.Hover(contents, session.range(file, found.start, found.end))


def inlay_hints(session: Session, params: types.InlayHintParams) -> list[types.InlayHint]:
    file = session.file(params.text_document.uri)
    start, end = session.offsets(file, params.range)
    return [
        types.InlayHint(session.position(file, hint.offset), hint.label, types.InlayHintKind.Type)
        for hint in hints_between(session.workspace.db, file, start, end)
    ]


def code_actions(session: Session, params: types.CodeActionParams) -> list[types.CodeAction]:
    kinds = params.context.only
    if kinds and not {types.CodeActionKind.Empty, types.CodeActionKind.QuickFix} & set(kinds):
        return []
    file = session.file(params.text_document.uri)
    return [
        types.CodeAction(
            fix.title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[session.diagnostic(diagnostic)],
            is_preferred=fix is diagnostic.fixes[0],
            edit=_workspace_edit(session, fix),
        )
        for diagnostic, fix in session.workspace.fixes(file, *session.offsets(file, params.range))
    ]


def _workspace_edit(session: Session, fix: FileFix) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for edit in fix.edits:
        location = session.location(edit)
        changes.setdefault(location.uri, []).append(types.TextEdit(location.range, edit.text))
    return types.WorkspaceEdit(changes)
