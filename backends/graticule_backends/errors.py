"""The two ways in which a build or a run fails."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from graticule_language.diagnostics import Diagnostic, DiagnosticError, has_errors

_T = TypeVar("_T")


class ProgramError(Exception):
    """The user's program or data is at fault."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__("\n".join(diagnostic.message for diagnostic in self.diagnostics))


def succeeded(outcome: _T | Diagnostic) -> _T:
    """Of a query, which returns its failure. Raises ProgramError."""
    if isinstance(outcome, Diagnostic):
        raise ProgramError([outcome])
    return outcome


def stop_at_errors(diagnostics: Sequence[Diagnostic]) -> None:
    if has_errors(diagnostics):
        raise ProgramError(diagnostics)


@contextmanager
def reported() -> Iterator[None]:
    """Makes a ProgramError of what stops a run."""
    try:
        yield
    except DiagnosticError as error:
        raise ProgramError([error.diagnostic]) from None


class RowError(ProgramError):
    """One of a list of calls, or one of a port's values, is at fault."""

    def __init__(self, diagnostic: Diagnostic, index: int, is_bad_input: bool) -> None:
        super().__init__([diagnostic])
        self.index = index
        self.is_bad_input = is_bad_input  # rather than having stopped the program


@contextmanager
def reading_row(index: int | None) -> Iterator[None]:
    try:
        yield
    except DiagnosticError as error:
        if index is None:
            raise
        raise RowError(error.diagnostic, index, is_bad_input=True) from None


class UsageError(Exception):
    """The request is at fault: an unknown target, say, or a folder that cannot be written."""


class FlagError(UsageError):
    """A flag whose value is source text has a mistake at this offset."""

    def __init__(self, flag: str, text: str, offset: int, reason: str) -> None:
        super().__init__(f"{flag} {text!r}, column {offset + 1}: {reason}")
        self.text, self.offset = text, offset
