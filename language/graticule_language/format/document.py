"""Text with places where it may break, and the printer that chooses among them.

The method is that of Wadler's "A prettier printer": a group is on one line if it fits, and
otherwise each line break directly inside it is taken.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

WIDTH = 100
INDENT = 4
_DEEPEST = WIDTH  # further margins would only make a text grow with the square of its depth
# Stands before a comment that follows code, until its column is known. No token holds one.
COMMENT_MARK = "\r"
_NEVER_FITS = 1 << 40


@dataclass(frozen=True, slots=True)
class Line:
    """A line break, or this many spaces if its group is on one line."""

    width: int


@dataclass(frozen=True, slots=True)
class IfBroken:
    text: str
    width: int = 0


@dataclass(frozen=True, slots=True)
class Remark:
    """A comment after code. It does not count towards the length of its line."""

    text: str
    width: int = _NEVER_FITS


class Concat:
    __slots__ = ("parts", "width")

    def __init__(self, parts: "Iterable[Document]") -> None:
        self.parts = list(parts)
        self.width: int = sum([len(p) if isinstance(p, str) else p.width for p in self.parts])


class Indent(Concat):
    __slots__ = ()


class Group(Concat):
    __slots__ = ()


class Hang(Concat):
    """Follows a space, or drops to the next line if only there can it be whole, or start at all."""

    __slots__ = ()

    def __init__(self, parts: "Iterable[Document]") -> None:
        super().__init__(parts)
        self.width += 1


Document = str | Line | IfBroken | Remark | Concat

TIGHT = Line(0)
SPACED = Line(1)
BREAK = Line(_NEVER_FITS)

_Step = tuple[Document, int, bool]  # with its indentation, and whether its group is broken


def render(document: Document) -> str:
    lines: list[str] = []
    line = ""
    steps: list[_Step] = [(document, 0, True)]
    while steps:
        part, indent, broken = steps.pop()
        if isinstance(part, str):
            line += part
        elif isinstance(part, Line):
            if broken:
                lines.append(line.rstrip(" "))
            line = " " * indent if broken else line + " " * part.width
        elif isinstance(part, IfBroken):
            line += part.text if broken else ""
        elif isinstance(part, Remark):
            line += COMMENT_MARK + part.text
        else:
            deeper = min(indent + INDENT, _DEEPEST)
            if isinstance(part, Indent):
                indent = deeper
            elif isinstance(part, Group):
                broken = broken and not _fits(len(line) + part.width, steps)
            elif isinstance(part, Hang):
                if broken and _drops(part, len(line), deeper, steps):
                    indent = deeper
                    lines.append(line)
                    line = " " * indent
                else:
                    line += " "
            steps += [(each, indent, broken) for each in reversed(part.parts)]
    return "\n".join([*lines, line])


def _drops(hang: Hang, column: int, next_column: int, steps: list[_Step]) -> bool:
    if _fits(column + hang.width, steps):
        return False
    return _fits(next_column + hang.width - 1, steps) or not _fits(column + 1, steps, hang.parts)


def _fits(column: int, steps: list[_Step], first: Sequence[Document] = ()) -> bool:
    """Whether what comes next, as far as the first place where it can break, fits after this."""
    below = len(steps)
    ahead = list(reversed(first))
    while column <= WIDTH:
        if not ahead:
            if not below:
                return True
            below -= 1
            ahead.append(steps[below][0])
        part = ahead.pop()
        if isinstance(part, str):
            column += len(part)
        elif isinstance(part, IfBroken):
            column += len(part.text)
        elif isinstance(part, Line | Remark | Hang):
            return True
        else:
            ahead += reversed(part.parts)
    return False
