"""A file as a list of declarations, each parsed on its own."""

from collections import Counter
from collections.abc import Mapping

from graticule_language.places import Declaration
from graticule_language.query import Database, eager_query, query
from graticule_language.syntax.outline import Chunk, split
from graticule_language.syntax.parser import Parsed, parse

# These name something declared elsewhere, and must not be confused with it.
_NAMELESS_KEYWORDS = ("use", "blades")


@eager_query
def _chunks(db: Database, path: str) -> Mapping[Declaration, Chunk]:
    seen: Counter[str] = Counter()
    chunks = {}
    for chunk in split(db.file(path) or ""):
        name = chunk.name
        if chunk.keyword in _NAMELESS_KEYWORDS:
            name = f"{chunk.keyword} {name}"
        chunks[Declaration(path, name, seen[name])] = chunk
        seen[name] += 1
    return chunks


@eager_query
def outline(db: Database, path: str) -> tuple[tuple[Declaration, str], ...]:
    """Each declaration with its keyword, in source order. Editing a body leaves it unchanged."""
    return tuple((declaration, chunk.keyword) for declaration, chunk in _chunks(db, path).items())


def declarations(db: Database, path: str) -> tuple[Declaration, ...]:
    return tuple(declaration for declaration, _ in outline(db, path))


@query
def _keywords(db: Database, path: str) -> Mapping[Declaration, str]:
    return dict(outline(db, path))


@query
def keyword(db: Database, declaration: Declaration) -> str:
    return _keywords(db, declaration.module).get(declaration, "")


@eager_query
def exists(db: Database, path: str) -> bool:
    return db.file(path) is not None


@eager_query
def declaration_text(db: Database, declaration: Declaration) -> str:
    chunk = _chunks(db, declaration.module).get(declaration)
    return chunk.text if chunk else ""


@query
def parsed(db: Database, declaration: Declaration) -> Parsed:
    return parse(declaration, declaration_text(db, declaration))


def offset(db: Database, declaration: Declaration) -> int:
    """Where a declaration starts in its file. No query should ask: it changes with every edit."""
    return _chunks(db, declaration.module)[declaration].start


def overlapping(db: Database, path: str, start: int, end: int) -> list[tuple[Declaration, int]]:
    """The declarations that touch a range of the file, each with its offset."""
    return [
        (declaration, chunk.start)
        for declaration, chunk in _chunks(db, path).items()
        if chunk.start <= end and start <= chunk.start + len(chunk.text)
    ]
