"""Which requests go before the diagnostics, and which after."""

from collections.abc import Container
from enum import Enum, auto
from typing import Any

from lsprotocol import types

from graticule_server.features.entries import TARGETS

# No user is waiting for these: an editor sends them of its own accord, after every edit.
_AUTOMATIC = frozenset(
    {
        types.TEXT_DOCUMENT_CODE_ACTION,
        types.TEXT_DOCUMENT_CODE_LENS,
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL,
        types.TEXT_DOCUMENT_FOLDING_RANGE,
        types.TEXT_DOCUMENT_INLAY_HINT,
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL,
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA,
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE,
    }
)
_FOR_THE_LATEST_TEXT = frozenset(
    {types.TEXT_DOCUMENT_DIAGNOSTIC, types.WORKSPACE_DIAGNOSTIC, TARGETS}
)


class Urgency(Enum):
    NOW = auto()
    LATER = auto()  # after the quick diagnostics
    UNLESS_EDITED = auto()  # as LATER, but never worth holding up an edit


def urgency_of(method: str, retried: Container[str]) -> Urgency:
    """`retried` are the methods that the client sends again when told that the text has changed."""
    if method in _AUTOMATIC:
        return Urgency.UNLESS_EDITED if method in retried else Urgency.LATER
    return Urgency.LATER if method in _FOR_THE_LATEST_TEXT else Urgency.NOW


def subject_of(method: str, params: Any) -> str | None:
    """The document whose next edit would leave the request's positions, or its answer's, wrong."""
    if method in _FOR_THE_LATEST_TEXT:
        return None
    named = (getattr(params, name, None) for name in ("text_document", "textDocument", "item"))
    return getattr(next(filter(None, named), None), "uri", None)
