"""The signature of the call that is being typed."""

from dataclasses import dataclass

from graticule_ide.half_typed.callees import open_call
from graticule_ide.half_typed.cursor import cursor_at
from graticule_ide.half_typed.finishing import finish
from graticule_language.places import Span
from graticule_language.query import Database


@dataclass(frozen=True, slots=True)
class SignatureHelp:
    label: str
    parameters: tuple[Span, ...]  # in the label
    active: int | None  # None if the argument at the cursor has no parameter
    documentation: str


def signature_help(db: Database, path: str, offset: int) -> SignatureHelp | None:
    cursor = cursor_at(db, path, offset)
    call = open_call(cursor, finish(cursor, as_operand=True))
    if call is None:
        return None
    callee = call.callee
    label, spans = f"{callee.heading}(", []
    for position, slot in enumerate(callee.slots):
        label += ", " if position else ""
        spans.append(Span(len(label), len(label) + len(slot.label)))
        label += slot.label
    label += ")" + (callee.result and f" -> {callee.result}")
    return SignatureHelp(label, tuple(spans), call.active, callee.documentation)
