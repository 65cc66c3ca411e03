"""The files that a command was given, and reports about them in the format asked for."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from graticule.cli.console import CallError, Status, note, say, wants_colour
from graticule.cli.excerpts import Excerpts
from graticule_ide.located import FileDiagnostic
from graticule_language.diagnostics import Code, Severity
from graticule_language.places import Declaration
from graticule_language.prose import counted, listed

if TYPE_CHECKING:
    from graticule_ide.workspace import Workspace


class RefusedError(Exception):
    """Errors in the program or its data stop the command."""

    def __init__(self, diagnostics: Sequence[FileDiagnostic]) -> None:
        self.diagnostics = diagnostics


class Project:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._given: dict[str, str] = {}  # by absolute path

    @cached_property
    def workspace(self) -> "Workspace":
        """Loads the language, which a command that reads only data may never need."""
        from graticule_ide.workspace import Workspace

        return Workspace()

    def load(self, given: str) -> str:
        """The absolute path of a source file."""
        try:
            file = self.workspace.load(given)
        except OSError as error:
            raise CallError(f"cannot read {given}: {error.strerror}") from None
        self._given.setdefault(file, given)
        return file

    def load_all(self, paths: Sequence[str]) -> list[str]:
        return [self.load(given) for given in source_files(paths)]

    def load_entry(self, arguments: Namespace) -> tuple[str, Declaration]:
        """What a command's FILE and NAME stand for."""
        file = self.load(arguments.file)
        return file, self.entry(file, arguments.name)

    def entry(self, file: str, name: str) -> Declaration:
        from graticule_ide.entries import UnknownEntryError, find_entry

        try:
            entry = find_entry(self.workspace, file, name)
        except UnknownEntryError as error:
            raise CallError(str(error)) from None
        if entry is None:
            raise RefusedError(self.workspace.check(file))
        return entry

    def require_sound(self, *files: str, spared: Container[Code] = ()) -> Sequence[FileDiagnostic]:
        """Their diagnostics, unless there is an error with a code that is not spared."""
        found = self.workspace.check(*files)
        if any(each.is_error and each.code not in spared for each in found):
            raise RefusedError(found)
        return found

    def attach(self, given: str, text: str) -> str:
        """Lets diagnostics point into a file of data. Returns the path to give them."""
        file = self.workspace.open(given, text)
        self._given.setdefault(file, given)
        return file

    def name_file(self, file: str) -> str:
        """As the user wrote it; a module that was only used is named from its user's folder."""
        if file in self._given:
            return self._given[file]
        for root, given in self._given.items():
            if Path(file).is_relative_to(folder := Path(root).parent):
                return given.removesuffix(Path(root).name) + str(Path(file).relative_to(folder))
        return file

    def json_of(self, diagnostics: Sequence[FileDiagnostic]) -> dict[str, object]:
        return {"diagnostics": [each.to_json(self.name_file) for each in diagnostics]}

    def say_diagnostics(self, diagnostics: Sequence[FileDiagnostic]) -> None:
        """For people, as the command's result."""
        if diagnostics:
            say(self._text_of(diagnostics, wants_colour(sys.stdout)))

    def note_diagnostics(self, diagnostics: Sequence[FileDiagnostic]) -> None:
        """For people, beside the command's result."""
        if diagnostics:
            note(self._text_of(diagnostics, wants_colour(sys.stderr)))

    def _text_of(self, diagnostics: Sequence[FileDiagnostic], colour: bool) -> str:
        excerpts = Excerpts(self.workspace.lines, self.name_file, colour)
        return "\n".join(f"{excerpts.show(each)}\n" for each in diagnostics)


def say_json(data: object) -> None:
    say(json.dumps(data))


def status_of(diagnostics: Sequence[FileDiagnostic]) -> Status:
    return Status.ERRORS if any(each.is_error for each in diagnostics) else Status.OK


def tally(diagnostics: Sequence[FileDiagnostic]) -> str:
    """`2 errors and 1 warning`."""
    counts = {kind: sum(each.severity is kind for each in diagnostics) for kind in Severity}
    others = [counted(n, kind) for kind, n in counts.items() if n and kind is not Severity.ERROR]
    errors = counts[Severity.ERROR]
    return listed([counted(errors, "error") if errors else "no errors", *others])


def source_files(paths: Sequence[str]) -> list[str]:
    """The files among the paths and in the folders, once each however many links lead there."""
    distinct: dict[str, str] = {}
    for path in paths:
        for given in _search(path) if path and Path(path).is_dir() else [path]:
            distinct.setdefault(os.path.realpath(given), given)
    return list(distinct.values())


def _search(folder: str) -> Iterator[str]:
    """Hidden folders hold environments and caches, and hidden files are editors' locks."""

    def refuse(error: OSError) -> NoReturn:
        raise CallError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            # Unlike Path, this keeps the folder as the user spelt it.
            given = os.path.join(parent, name)  # noqa: PTH118
            if name.endswith(".grat") and not name.startswith(".") and Path(given).is_file():
                yield given
