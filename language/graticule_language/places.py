"""Where things are. Spans are relative to their declaration, so edits above it move nothing."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """Code point offsets, the end left out."""

    start: int
    end: int

    def through(self, last: "Span") -> "Span":
        return Span(self.start, last.end)

    def touches(self, offset: int) -> bool:
        return self.start <= offset <= self.end

    def covers(self, inner: "Span") -> bool:
        return self.start <= inner.start and inner.end <= self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Declaration(NamedTuple):
    """Identifies a declaration across edits."""

    module: str  # the file's absolute path
    name: str
    ordinal: int = 0  # among the module's declarations of that name


class Place(NamedTuple):
    declaration: Declaration
    span: Span


def spliced(text: str, edits: Iterable[tuple[Span, str]], within: Span | None = None) -> str:
    """With each span replaced. They must not overlap; insertions at one point keep their order."""
    done, end = within or (0, len(text))
    pieces: list[str] = []
    for span, new in sorted(edits, key=lambda edit: edit[0]):
        pieces += (text[done : span.start], new)
        done = span.end
    return "".join(pieces) + text[done:end]
