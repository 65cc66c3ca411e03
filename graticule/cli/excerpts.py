"""Diagnostics for people: the message, the source with its marks, and what to do."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from graticule.cli.console import harmless
from graticule_ide.located import FileDiagnostic, Location
from graticule_language.diagnostics import Severity
from graticule_language.source import LineIndex

_BOLD, _BLUE = "1", "1;34"
_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.HINT: "1;36"}
_TAB = "    "
# Of a longer line, only the part around the marks is shown.
_LONGEST_LINE = 140
_CONTEXT = 30


@dataclass(frozen=True, slots=True)
class _Mark:
    where: Location
    message: str
    is_primary: bool


@dataclass(frozen=True, slots=True)
class Excerpts:
    lines: Callable[[str], LineIndex]
    name_file: Callable[[str], str]
    colour: bool

    def show(self, diagnostic: FileDiagnostic) -> str:
        colour = _COLOURS[diagnostic.severity]
        marks = _marks(diagnostic)
        margin = " " * max(len(str(mark.where.line)) for mark in marks)
        heading = self._paint(f"{diagnostic.severity}[{diagnostic.code}]", colour)
        rows = [heading + self._paint(f": {harmless(diagnostic.message)}", _BOLD)]
        for file in dict.fromkeys(mark.where.file for mark in marks):
            in_file = [mark for mark in marks if mark.where.file == file]
            first = in_file[0].where
            arrow = self._paint("-->" if file == diagnostic.file else ":::", _BLUE)
            name = harmless(self.name_file(file))
            rows.append(f"{margin}{arrow} {name}:{first.line}:{first.column}")
            lines = self.lines(file)
            if lines.line_count > 1 or lines.line(0):  # a binary file has no text to show
                rows.append(self._paint(f"{margin} |", _BLUE))
                rows.extend(self._source(in_file, margin, colour))
        advice = [("hint", diagnostic.hint)] if diagnostic.hint else []
        advice += [("fix", fix.title) for fix in diagnostic.fixes]
        for kind, text in advice:
            lead = f"{self._paint('=', _BLUE)} {self._paint(kind, _BOLD)}"
            rows.append(f"{margin} {lead}: {harmless(text)}")
        return "\n".join(rows)

    def _source(self, marks: list[_Mark], margin: str, colour: str) -> Iterator[str]:
        """Each marked line, with a row under it for each mark."""
        number, left = 0, 0
        for mark in sorted(marks, key=lambda mark: (mark.where.line, mark.where.column)):
            where = mark.where
            line = self.lines(where.file).line(where.line - 1)
            start = where.column - 1
            if where.line != number or start >= left + _LONGEST_LINE:
                if number and where.line > number + 1:
                    yield self._paint("...", _BLUE)
                number = where.line
                left = start - _CONTEXT if start >= _LONGEST_LINE else 0
                gutter = self._paint(f"{number:>{len(margin)}} |", _BLUE)
                yield f"{gutter} {_shown(line, left, left + _LONGEST_LINE, cut=True)}".rstrip()
            end = where.end_column - 1 if where.end_line == number else len(line.rstrip())
            indent = _width(_shown(line, left, start))
            length = _width(_shown(line, left, min(end, left + _LONGEST_LINE))) - indent
            underline = ("^" if mark.is_primary else "-") * max(length, 1)
            text = f"{underline} {harmless(mark.message)}".rstrip()
            painted = self._paint(text, colour if mark.is_primary else _BLUE)
            yield f"{self._paint(f'{margin} |', _BLUE)} {' ' * indent}{painted}"

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour else text


def pointing(line: str, offset: int) -> tuple[str, str]:
    """A flag's value, and a caret under one of its characters."""
    left = offset - _CONTEXT if offset >= _LONGEST_LINE else 0
    indent = " " * _width(_shown(line, left, offset))
    return f"  | {_shown(line, left, left + _LONGEST_LINE, cut=True)}", f"  | {indent}^"


def _marks(diagnostic: FileDiagnostic) -> list[_Mark]:
    """The primary mark first. A label with the very same extent lends it its message."""
    extent = (diagnostic.file, diagnostic.start, diagnostic.end)
    labels = diagnostic.labels
    same = next((each for each in labels if (each.file, each.start, each.end) == extent), None)
    others = [_Mark(label, label.message, False) for label in labels if label is not same]
    return [_Mark(diagnostic, same.message if same else "", True), *others]


def _shown(line: str, left: int, right: int, cut: bool = False) -> str:
    text = harmless(line[left:right].replace("\t", _TAB))
    return ("..." if left else "") + text + ("..." if cut and right < len(line) else "")


def _width(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii():
        return len(text)
    visible = (c for c in text if not _joins_the_one_before(c))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in visible)


def _joins_the_one_before(character: str) -> bool:
    """An accent, or the vowel or last consonant of a Korean syllable that is saved in parts."""
    return unicodedata.category(character) in ("Mn", "Me") or "\u1160" <= character <= "\u11ff"
