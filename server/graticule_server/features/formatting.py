"""Formatting. There is one style, so the editor's tab settings are not consulted."""

from lsprotocol import types

from graticule_language.format.changes import changes
from graticule_language.format.modules import format_module
from graticule_server.features.feature import Feature
from graticule_server.session import Session


def format_document(
    session: Session, params: types.DocumentFormattingParams
) -> list[types.TextEdit]:
    file = session.file(params.text_document.uri)
    return _edits(session, file, 0, len(session.workspace.db.file(file) or ""))


def format_range(
    session: Session, params: types.DocumentRangeFormattingParams
) -> list[types.TextEdit]:
    file = session.file(params.text_document.uri)
    start, end = session.offsets(file, params.range)
    # A selection of whole lines ends at the start of the next, which is no part of it.
    return _edits(session, file, start, max(start, end - 1))


def _edits(session: Session, file: str, start: int, end: int) -> list[types.TextEdit]:
    db = session.workspace.db
    old, new = db.file(file) or "", format_module(db, file).text
    return [
        types.TextEdit(session.range(file, change.start, change.end), change.text)
        for change in (changes(old, new, start, end) if new != old else ())
    ]


FEATURES = (
    Feature(types.TEXT_DOCUMENT_FORMATTING, format_document),
    Feature(types.TEXT_DOCUMENT_RANGE_FORMATTING, format_range),
)
