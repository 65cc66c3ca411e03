"""Code actions."""

from lsprotocol import types

from graticule_server.features.feature import Feature
from graticule_server.session import Session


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
            edit=session.workspace_edit(fix.edits),
        )
        for diagnostic, fix in session.workspace.fixes(file, *session.offsets(file, params.range))
    ]


FEATURES = (
    Feature(
        types.TEXT_DOCUMENT_CODE_ACTION,
        code_actions,
        types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix]),
    ),
)
