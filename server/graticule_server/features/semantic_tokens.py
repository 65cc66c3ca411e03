"""Semantic tokens. Each declaration's are encoded once, so an edit costs one declaration's."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, count
from typing import NamedTuple

from lsprotocol import types

from graticule_ide.structure.highlighting import Highlight, Lexeme, Trait, comments, highlights
from graticule_ide.symbols.model import Kind
from graticule_language.modules import declaration_text, is_oversize, outline, overlapping
from graticule_language.places import Declaration, Span
from graticule_language.query import Database, query
from graticule_language.source import Encoding, LineIndex, shared_ends
from graticule_server.features.feature import Feature
from graticule_server.plain import Plain
from graticule_server.session import Session

_TYPES: dict[str, tuple[Kind | Lexeme, ...]] = {
    "namespace": (Kind.MODULE, Kind.FOLDER, Kind.ALIAS),
    "type": (Kind.TYPE, Kind.ALGEBRA),
    "struct": (Kind.STRUCT, Kind.NEURON),
    "typeParameter": (Kind.TYPE_PARAMETER, Kind.SIZE_PARAMETER),
    "parameter": (Kind.PARAMETER, Kind.SELF),
    "variable": (Kind.CONSTANT, Kind.LET, Kind.VARIABLE, Kind.COUNTER),
    "property": (Kind.FIELD, Kind.MEMBER, Kind.STATE, Kind.SETTING),
    "function": (Kind.FUNCTION, Kind.KERNEL, Kind.SYSTEM, Kind.NETWORK, Kind.TEST),
    "keyword": (Lexeme.KEYWORD,),
    "comment": (Lexeme.COMMENT,),
    "string": (Lexeme.STRING,),
    "number": (Lexeme.NUMBER,),
    "enumMember": (Kind.WORD,),
    "unit": (Kind.UNIT, Kind.UNIT_VARIABLE),
    "blade": (Kind.BLADE,),
    "channel": (Kind.CHANNEL, Kind.PORT, Kind.CONNECTION),
    "node": (Kind.NODE, Kind.POPULATION, Kind.COINCIDENCE),
    "chip": (Kind.CHIP, Kind.POLICY, Kind.MESH),
}
# What a client gets for a type that it does not know.
_STANDARD = {
    "unit": "type",
    "blade": "enumMember",
    "channel": "variable",
    "node": "variable",
    "chip": "type",
}
_MODIFIERS = {
    Trait.DECLARATION: "declaration",
    Trait.READONLY: "readonly",
    Trait.MODIFICATION: "modification",
    Trait.DEFAULT_LIBRARY: "defaultLibrary",
    Trait.DOCUMENTATION: "documentation",
    Trait.MUTABLE: "mutable",
}
LEGEND = types.SemanticTokensLegend(list(_TYPES), [_MODIFIERS[trait] for trait in Trait])

_FILES_REMEMBERED = 32

_Piece = tuple[int, ...]  # whole tokens, five numbers each


class _Style(NamedTuple):
    encoding: Encoding
    names_only: bool
    own_types: frozenset[str]


class _Run(NamedTuple):
    """Encoded tokens, but for the position of the first, which depends on what comes before."""

    first: int  # the offsets at which the first and the last start
    last: int
    head: _Piece  # the first's length, type and modifiers
    rest: _Piece


class _Sent:
    """The latest answer for each file, against which the next is a difference."""

    def __init__(self) -> None:
        self._answers: dict[str, tuple[str, list[_Piece]]] = {}
        self._numbers = count(1)

    def pieces(self, file: str, result_id: str) -> list[_Piece] | None:
        sent_id, pieces = self._answers.get(file, (None, None))
        return pieces if sent_id == result_id else None

    def record(self, file: str, pieces: list[_Piece]) -> str:
        result_id = str(next(self._numbers))
        self._answers.pop(file, None)
        self._answers[file] = result_id, pieces
        if len(self._answers) > _FILES_REMEMBERED:
            del self._answers[next(iter(self._answers))]
        return result_id


def full(session: Session, params: types.SemanticTokensParams) -> Plain:
    return _answer(session, session.file(params.text_document.uri), "")


def delta(session: Session, params: types.SemanticTokensDeltaParams) -> Plain:
    return _answer(session, session.file(params.text_document.uri), params.previous_result_id)


def in_range(session: Session, params: types.SemanticTokensRangeParams) -> Plain:
    db, file, style = session.workspace.db, session.file(params.text_document.uri), _style(session)
    text = db.file(file) or ""
    start, end = session.offsets(file, params.range)
    found: list[Highlight] = []
    near = overlapping(db, file, start, end)
    for declaration, base in near:
        for each in highlights(db, declaration, style.names_only):
            found.append(each._replace(span=Span(base + each.span.start, base + each.span.end)))
    if not style.names_only:
        found += (each for gap in _gaps(db, file) for each in comments(text, *gap))
    wanted = sorted(
        (e for e in found if e.span.start < end and start < e.span.end), key=lambda each: each.span
    )
    lines = session.workspace.lines(file)
    pieces = _pieces([(0, _encode(wanted, lines, style))], lines, style)
    return Plain({"data": _joined(pieces)})


def _answer(session: Session, file: str, previous_id: str) -> Plain:
    db, style, lines = session.workspace.db, _style(session), session.workspace.lines(file)
    text = db.file(file) or ""
    offsets = [offset for _, offset in overlapping(db, file, 0, len(text))]
    runs = list(zip(offsets, _runs(db, file, style), strict=True))
    if not style.names_only:
        between = (list(comments(text, *gap)) for gap in _gaps(db, file))
        runs += [(0, _encode(each, lines, style)) for each in between if each]
        runs.sort(key=lambda each: each[0] + (each[1].first if each[1] else 0))
    pieces = _pieces(runs, lines, style)
    sent = db.tool(_Sent)
    before = sent.pieces(file, previous_id)
    result_id = sent.record(file, pieces)
    if before is None:
        return Plain({"resultId": result_id, "data": _joined(pieces)})
    return Plain({"resultId": result_id, "edits": _edits(before, pieces)})


def _style(session: Session) -> _Style:
    knows_all = session.supports_extension("graticuleTokenTypes")
    known = _TYPES if knows_all else session.supports("text_document.semantic_tokens.token_types")
    return _Style(
        session.encoding,
        bool(session.supports("text_document.semantic_tokens.augments_syntax_tokens")),
        frozenset(_STANDARD).intersection(known or ()),
    )


@query
def _runs(db: Database, file: str, style: _Style) -> tuple[_Run | None, ...]:
    return tuple(_run(db, declaration, style) for declaration, _ in outline(db, file))


@query
def _run(db: Database, declaration: Declaration, style: _Style) -> _Run | None:
    lines = LineIndex(declaration_text(db, declaration))
    return _encode(highlights(db, declaration, style.names_only), lines, style)


def _gaps(db: Database, file: str) -> Iterator[tuple[int, int]]:
    """The stretches between declarations."""
    text = "" if is_oversize(db, file) else db.file(file) or ""
    done = 0
    for declaration, offset in overlapping(db, file, 0, len(text)):
        yield done, offset
        done = offset + len(declaration_text(db, declaration))
    yield done, len(text)


@cache
def _type_numbers(own_types: frozenset[str]) -> dict[Kind | Lexeme, int]:
    return {
        kind: list(_TYPES).index(name if name in own_types else _STANDARD.get(name, name))
        for name, kinds in _TYPES.items()
        for kind in kinds
    }


def _encode(found: list[Highlight], lines: LineIndex, style: _Style) -> _Run | None:
    if not found:
        return None
    numbers = _type_numbers(style.own_types)
    data: list[int] = []
    previous = (0, 0)
    for (start, end), kind, traits in found:
        at = lines.position(start, style.encoding)
        length = lines.position(end, style.encoding)[1] - at[1]
        data += (*_step(previous, at), length, numbers[kind], traits.value)
        previous = at
    return _Run(found[0].span.start, found[-1].span.start, tuple(data[2:5]), tuple(data[5:]))


def _pieces(
    runs: Iterable[tuple[int, _Run | None]], lines: LineIndex, style: _Style
) -> list[_Piece]:
    """Each run comes with the offset from which its own are counted."""
    pieces = []
    previous = (0, 0)
    for base, run in runs:
        if run:
            first = lines.position(base + run.first, style.encoding)
            pieces += [_step(previous, first) + run.head, run.rest]
            previous = lines.position(base + run.last, style.encoding)
    return pieces


def _step(previous: tuple[int, int], at: tuple[int, int]) -> tuple[int, int]:
    down = at[0] - previous[0]
    return down, at[1] if down else at[1] - previous[1]


def _edits(before: list[_Piece], after: list[_Piece]) -> list[dict[str, object]]:
    if before == after:
        return []
    head, tail = shared_ends(before, after)
    start = sum(map(len, before[:head]))
    deleted = sum(map(len, before[head : len(before) - tail]))
    return [
        {"start": start, "deleteCount": deleted, "data": _joined(after[head : len(after) - tail])}
    ]


def _joined(pieces: list[_Piece]) -> list[int]:
    return list(chain.from_iterable(pieces))


FEATURES = (
    Feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, full, LEGEND),
    Feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, delta, LEGEND),
    Feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, in_range, LEGEND),
)
