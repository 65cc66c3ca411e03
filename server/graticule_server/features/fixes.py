"""Code actions."""

from lsprotocol import types

from graticule_ide.actions.offers import quick_fixes, rewrites
from graticule_server.features.feature import Feature
from graticule_server.session import Session

_SOURCES = {
    types.CodeActionKind.QuickFix: quick_fixes,
    types.CodeActionKind.RefactorRewrite: rewrites,
}


def code_actions(session: Session, params: types.CodeActionParams) -> list[types.CodeAction]:
    file = session.file(params.text_document.uri)
    start, end = session.offsets(file, params.range)
    wanted = params.context.only or [types.CodeActionKind.Empty]
    return [
        types.CodeAction(
            action.fix.title,
            kind=kind,
            diagnostics=[session.diagnostic(action.diagnostic)] if action.diagnostic else None,
            is_preferred=action.is_preferred,
            edit=session.workspace_edit(action.fix.edits),
        )
        for kind, source in _SOURCES.items()
        if any(_takes_in(each, kind) for each in wanted)
        for action in source(session.workspace, file, start, end)
    ]


def _takes_in(wanted: str, kind: types.CodeActionKind) -> bool:
    """Kinds form a hierarchy: `refactor` takes in `refactor.rewrite`, and the empty kind all."""
    return wanted in ("", kind.value, kind.value.partition(".")[0])


FEATURES = (
    Feature(
        types.TEXT_DOCUMENT_CODE_ACTION,
        code_actions,
        types.CodeActionOptions(code_action_kinds=list(_SOURCES)),
    ),
)
