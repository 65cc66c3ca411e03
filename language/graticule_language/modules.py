"""A file as a list of declarations, each parsed on its own."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic, has_errors
from graticule_language.places import Declaration, Place, Span
from graticule_language.query import Database, bulky_query, eager_query
from graticule_language.syntax.outline import Chunk
from graticule_language.syntax.parser import Parsed, parse, refused
from graticule_language.syntax.resplit import resplit

# These name something declared elsewhere, and must not be confused with it.
_NAMELESS_KEYWORDS = ("use", "blades")
# Declarations are looked up by shelf, so that an edit wakes only the readers of one.
_SHELVES = 32


class _Index:
    """What follows from the declarations' keywords and names alone."""

    def __init__(self, path: str, heads: Sequence[tuple[str, str]]) -> None:
        self.heads = heads
        self.positions: dict[Declaration, int] = {}
        self.shelves: list[dict[Declaration, int]] = [{} for _ in range(_SHELVES)]
        seen: Counter[str] = Counter()
        for position, (word, written) in enumerate(heads):
            name = f"{word} {written}" if word in _NAMELESS_KEYWORDS else written
            declaration = Declaration(path, name, seen[name])
            seen[name] += 1
            self.positions[declaration] = position
            self.shelves[_shelf_of(declaration)][declaration] = position
        self.outline = tuple(zip(self.positions, (word for word, _ in heads), strict=True))


@dataclass(frozen=True, slots=True, eq=False)
class _Layout:
    text: str
    chunks: tuple[Chunk, ...]
    index: _Index


class _LastLayouts(dict[str, _Layout]):
    """By path. The last layout of a file only makes the next one quicker to find."""


@eager_query
def is_oversize(db: Database, path: str) -> bool:
    """Such a file is not read. It has one nameless declaration, which says so."""
    return len(db.file(path) or "") > limits.FILE_CHARACTERS


@eager_query
def _layout(db: Database, path: str) -> _Layout:
    text, known = db.file(path) or "", db.tool(_LastLayouts)
    last = known.get(path) or _Layout("", (), _Index(path, []))
    if is_oversize(db, path):
        known.pop(path, None)
        return _Layout("", (Chunk("", "", 0, text[:1]),), _Index(path, [("", "")]))
    chunks = resplit(last.text, last.chunks, text)
    heads = [(chunk.keyword, chunk.name) for chunk in chunks]
    index = last.index if heads == last.index.heads else _Index(path, heads)
    known[path] = _Layout(text, chunks, index)
    return known[path]


def _shelf_of(declaration: Declaration) -> int:
    return hash(declaration.name) % _SHELVES


@eager_query
def _shelf(db: Database, path: str, number: int) -> Mapping[Declaration, tuple[str, str]]:
    """The keyword and text of each declaration on it."""
    layout = _layout(db, path)
    chunks, shelf = layout.chunks, layout.index.shelves[number]
    return {each: (chunks[at].keyword, chunks[at].text) for each, at in shelf.items()}


def _shelved(db: Database, declaration: Declaration) -> tuple[str, str]:
    return _shelf(db, declaration.module, _shelf_of(declaration)).get(declaration, ("", ""))


@eager_query
def outline(db: Database, path: str) -> tuple[tuple[Declaration, str], ...]:
    """Each declaration with its keyword, in source order. Editing a body leaves it unchanged."""
    return _layout(db, path).index.outline


def declarations(db: Database, path: str) -> tuple[Declaration, ...]:
    return tuple([declaration for declaration, _ in outline(db, path)])


@eager_query
def declared_with(db: Database, path: str, word: str) -> tuple[Declaration, ...]:
    return tuple([each for each, keyword in outline(db, path) if keyword == word])


@eager_query
def keyword(db: Database, declaration: Declaration) -> str:
    """Empty if there is no such declaration."""
    return _shelved(db, declaration)[0]


@eager_query
def exists(db: Database, path: str) -> bool:
    return db.file(path) is not None


@eager_query
def declaration_text(db: Database, declaration: Declaration) -> str:
    return _shelved(db, declaration)[1]


def source_at(db: Database, place: Place) -> str:
    return place.span.of(declaration_text(db, place.declaration))


@bulky_query
def parsed(db: Database, declaration: Declaration) -> Parsed:
    if not declaration.name and is_oversize(db, declaration.module):
        message = f"a file is limited to {limits.FILE_CHARACTERS:,} characters"
        return refused(Place(declaration, Span(0, 1)), message, "split it into modules")
    result = parse(declaration, declaration_text(db, declaration))
    if declaration.name or not result.item:
        return result
    if has_errors(result.diagnostics):
        return result if keyword(db, declaration) else replace(result, item=None)
    # It parses, but the outline did not take it for a declaration, so nothing could find it.
    start = result.item.span.start
    message = "this declaration's name must be on the line of its keyword"
    fault = Diagnostic(Code.SYNTAX, message, Place(declaration, Span(start, start + 1)))
    return replace(result, item=None, diagnostics=(fault, *result.diagnostics))


def offset(db: Database, declaration: Declaration) -> int:
    """Where a declaration starts in its file. No query should ask: it changes with every edit."""
    layout = _layout(db, declaration.module)
    return layout.chunks[layout.index.positions[declaration]].start


def overlapping(db: Database, path: str, start: int, end: int) -> list[tuple[Declaration, int]]:
    """The declarations that touch a range of the file, each with its offset."""
    layout = _layout(db, path)
    first = bisect_left(layout.chunks, start, key=lambda chunk: chunk.start + len(chunk.text))
    last = bisect_right(layout.chunks, end, key=lambda chunk: chunk.start)
    return [(layout.index.outline[at][0], layout.chunks[at].start) for at in range(first, last)]
