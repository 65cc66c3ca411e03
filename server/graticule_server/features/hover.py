"""Hovers and inlay hints."""

from lsprotocol import types

from graticule_ide.hover import hover as hover_at
from graticule_ide.inlay_hints import inlay_hints as hints_between
from graticule_server.features.feature import Feature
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


FEATURES = (
    Feature(types.TEXT_DOCUMENT_HOVER, hover),
    Feature(types.TEXT_DOCUMENT_INLAY_HINT, inlay_hints),
)
