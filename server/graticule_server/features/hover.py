"""Hovers and inlay hints."""

from lsprotocol import types

from graticule_ide.hover import hover as hover_at
from graticule_ide.inlay_hints import InlayHint, Kind
from graticule_ide.inlay_hints import inlay_hints as hints_between
from graticule_server.features.feature import Feature
from graticule_server.session import Session


def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    file = session.file(params.text_document.uri)
    found = hover_at(session.workspace.db, file, session.offset(file, params.position))
    if found is None:
        return None
    # The client lists the formats that it takes, its favourite first.
    formats = session.supports("text_document.hover.content_format")
    if formats and formats[0] == types.MarkupKind.Markdown:
        contents = types.MarkupContent(types.MarkupKind.Markdown, found.page.markdown)
    else:
        contents = types.MarkupContent(types.MarkupKind.PlainText, found.page.text)
    return types.Hover(contents, session.range(file, found.start, found.end))


def inlay_hints(session: Session, params: types.InlayHintParams) -> list[types.InlayHint]:
    file, settings = session.file(params.text_document.uri), session.settings
    start, end = session.offsets(file, params.range)
    found = hints_between(
        session.workspace.db, file, start, end, settings.unit_hints, settings.grade_hints
    )
    return [_hint(session.position(file, each.offset), each) for each in found]


def _hint(at: types.Position, hint: InlayHint) -> types.InlayHint:
    edits = [types.TextEdit(types.Range(at, at), hint.insertion)] if hint.insertion else None
    return types.InlayHint(
        at,
        hint.label,
        types.InlayHintKind.Type,
        text_edits=edits,
        tooltip=hint.tooltip,
        padding_left=hint.kind is Kind.GRADE or None,
    )


FEATURES = (
    Feature(types.TEXT_DOCUMENT_HOVER, hover),
    Feature(types.TEXT_DOCUMENT_INLAY_HINT, inlay_hints),
)
