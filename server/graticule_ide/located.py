"""Diagnostics with their places resolved to files, lines and columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from graticule_language.diagnostics import Code, Severity
from graticule_language.prose import counted


@dataclass(frozen=True, slots=True)
class Location:
    """A stretch of a file, the end left out. Offsets count from 0, lines and columns from 1.

    Offsets and columns are in code points.
    """

    file: str
    start: int
    end: int
    line: int
    column: int
    end_line: int
    end_column: int

    def touches(self, file: str, start: int, end: int) -> bool:
        return self.file == file and self.start <= end and start <= self.end


@dataclass(frozen=True, slots=True)
class FileLabel(Location):
    message: str


@dataclass(frozen=True, slots=True)
class FileEdit(Location):
    text: str


@dataclass(frozen=True, slots=True)
class FileFix:
    title: str
    edits: tuple[FileEdit, ...]


@dataclass(frozen=True, slots=True)
class FileDiagnostic(Location):
    code: Code
    severity: Severity
    message: str
    labels: tuple[FileLabel, ...] = ()
    hint: str | None = None
    fixes: tuple[FileFix, ...] = ()

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    def __str__(self) -> str:
        return (
            f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"
        )

    def to_json(self, name_file: Callable[[str], str] = str) -> dict[str, object]:
        """As `graticule check` prints it, with `name_file` choosing how each path is written."""

        def where(location: Location) -> dict[str, object]:
            return {
                "file": name_file(location.file),
                "line": location.line,
                "column": location.column,
                "end_line": location.end_line,
                "end_column": location.end_column,
            }

        def edits(fix: FileFix) -> list[dict[str, object]]:
            return [{"text": edit.text, **where(edit)} for edit in fix.edits]

        return {
            "code": self.code.value,
            "severity": self.severity.value,
            "message": self.message,
            **where(self),
            "hint": self.hint,
            "labels": [{"message": label.message, **where(label)} for label in self.labels],
            "fixes": [{"title": fix.title, "edits": edits(fix)} for fix in self.fixes],
        }


def summary(diagnostics: Sequence[FileDiagnostic]) -> str:
    """The first error, on one line."""
    first, *others = [each for each in diagnostics if each.is_error] or diagnostics
    more = f" (and {counted(len(others), 'more error')})" if others else ""
    return f"{PurePath(first.file).name}:{first.line}: {first.message}{more}"
