"""The two ways in which a build or a run fails."""

from collections.abc import Iterable

from graticule_language.diagnostics import Diagnostic


class ProgramError(Exception):
    """The user's program or data is at fault."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__("\n".join(diagnostic.message for diagnostic in self.diagnostics))


class UsageError(Exception):
    """The request is at fault: an unknown target, say, or a folder that cannot be written."""
