"""A project as the user sees it: unsaved buffers laid over the files on disk."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike

from graticule_analysis.checks.declarations import FileFindings
from graticule_analysis.database import open_database
from graticule_ide.disk import Disk, absolute
from graticule_ide.located import FileDiagnostic, FileEdit, FileFix, FileLabel, Location
from graticule_ide.sources import Sources
from graticule_ide.staging import first_findings
from graticule_ide.verdicts import module_findings
from graticule_language import modules
from graticule_language.diagnostics import Diagnostic, Fix, Label
from graticule_language.imports import is_standard, used_modules
from graticule_language.places import Declaration, Place, Span
from graticule_language.query import Database, query
from graticule_language.source import LineIndex

AnyPath = str | PathLike[str]
_Where = tuple[str, int, int, int, int, int, int]  # the fields of a Location


class Workspace:
    """It belongs to one thread. Paths may be given in any form, and come back absolute."""

    def __init__(self) -> None:
        self._disk = Disk()
        self._buffers: dict[str, str] = {}
        self._sources = Sources()
        self._sources_seen: tuple[str, ...] = ()
        self.db = open_database(self._disk.read_module, self._disk.read_data)

    @property
    def buffers(self) -> Mapping[str, str]:
        return self._buffers

    def set_folders(self, folders: Iterable[AnyPath]) -> None:
        self._sources = Sources(map(absolute, folders))

    def expect_new_files(self) -> None:
        self._sources.forget()

    def has_new_files(self) -> bool:
        """Whether the folders' sources are not those that `project_files` last found."""
        return self._sources.files() != self._sources_seen

    def project_files(self) -> tuple[str, ...]:
        """The open files, the sources in the folders, and the user's modules that those use."""
        self._sources_seen = self._sources.files()
        roots = dict.fromkeys((*self._buffers, *self._sources_seen))
        used = (file for root in roots for file in used_modules(self.db, root))
        return tuple(file for file in dict.fromkeys(used) if file in roots or not is_standard(file))

    def open(self, path: AnyPath, text: str) -> str:
        """Lets `text` stand for the file until it is closed. Returns the absolute path."""
        file = absolute(path)
        self._buffers[file] = text
        self.db.set_file(file, text)
        return file

    def change(self, path: AnyPath, text: str) -> bool:
        """As `open`. Says whether the text differs from what the file had."""
        before = self.db.file(absolute(path))
        self.open(path, text)
        return text != before

    def close(self, path: AnyPath) -> bool:
        """Says whether the file on disk differs from the buffer."""
        file = absolute(path)
        if file not in self._buffers:
            return False
        text = self._disk.read_module(file)
        self.db.set_file(file, text)
        return self._buffers.pop(file) != text

    def load(self, path: AnyPath) -> str:
        """The absolute path of a file that the user named. Raises OSError if it cannot be read."""
        file = absolute(path)
        if self.db.file(file) is None:
            self.db.set_file(file, self._disk.read(file))
        return file

    def refresh(self) -> bool:
        """Picks up files that changed, appeared or vanished on disk, and says whether any did."""
        changed = False
        for file in self.db.known_files():
            if file in self._buffers or not self._disk.may_have_changed(file):
                continue
            text = self._disk.read_module(file)
            if text != self.db.file(file):
                self.db.set_file(file, text)
                changed = True
        for file in filter(self._disk.may_have_changed, self.db.known_data()):
            contents = self._disk.read_data(file)
            if contents != self.db.data(file):
                self.db.set_data(file, contents)
                changed = True
        return changed

    def lines(self, file: str) -> LineIndex:
        return _line_index(self.db, file)

    def check(self, *paths: AnyPath) -> tuple[FileDiagnostic, ...]:
        """The diagnostics of these files and of all they use. Raises OSError as `load` does.

        The standard library is checked when it is released, and here only if it is named.
        """
        self.refresh()
        roots = [self.load(path) for path in paths]
        used = dict.fromkeys(file for root in roots for file in used_modules(self.db, root))
        files = [file for file in used if file in roots or not is_standard(file)]
        return self.locate_all(
            diagnostic
            for file in files
            for _, findings in module_findings(self.db, file)
            for diagnostic in findings.diagnostics
        )

    def diagnostics(self, path: AnyPath) -> tuple[FileDiagnostic, ...]:
        """What an editor shows in this one file."""
        return self._shown(module_findings(self.db, absolute(path)))

    def first_diagnostics(
        self, path: AnyPath, patience: float
    ) -> tuple[tuple[FileDiagnostic, ...], bool]:
        """Those that need no proof longer than `patience` seconds, and whether that is all."""
        found, is_whole = first_findings(self.db, absolute(path), patience)
        return self._shown(found), is_whole

    def _shown(self, found: FileFindings) -> tuple[FileDiagnostic, ...]:
        return self.locate_all(
            self.in_module_of(declaration, diagnostic)
            for declaration, findings in found
            for diagnostic in findings.diagnostics
        )

    def location(self, place: Place) -> Location:
        return Location(*self._where(place))

    def edit(self, place: Place, text: str) -> FileEdit:
        return FileEdit(*self._where(place), text)

    def locate(self, diagnostic: Diagnostic) -> FileDiagnostic:
        return FileDiagnostic(
            *self._where(diagnostic.place),
            diagnostic.code,
            diagnostic.severity,
            diagnostic.message,
            tuple(FileLabel(*self._where(each.place), each.message) for each in diagnostic.labels),
            diagnostic.hint,
            tuple(self.locate_fix(fix) for fix in diagnostic.fixes),
        )

    def locate_all(self, diagnostics: Iterable[Diagnostic]) -> tuple[FileDiagnostic, ...]:
        """File by file in source order, without repeats."""
        files: dict[str, dict[tuple[int, int, str, str], FileDiagnostic]] = {}
        for each in map(self.locate, diagnostics):
            key = (each.start, each.end, each.code, each.message)
            files.setdefault(each.file, {}).setdefault(key, each)
        return tuple(found[key] for found in files.values() for key in sorted(found))

    def locate_fix(self, fix: Fix) -> FileFix:
        edits = tuple(self.edit(edit.place, edit.text) for edit in fix.edits)
        return FileFix(fix.title, edits)

    def _where(self, place: Place) -> _Where:
        origin = modules.offset(self.db, place.declaration)
        return self.where(
            place.declaration.module, origin + place.span.start, origin + place.span.end
        )

    def where(self, file: str, start: int, end: int) -> _Where:
        lines = self.lines(file)
        line, column = lines.position(start)
        end_line, end_column = lines.position(end)
        return file, start, end, line + 1, column + 1, end_line + 1, end_column + 1

    def in_module_of(self, cause: Declaration, diagnostic: Diagnostic) -> Diagnostic:
        """Moves a diagnostic that `cause` provokes in another file to where the user can see it."""
        if diagnostic.place.declaration.module == cause.module:
            return diagnostic
        heading = modules.declaration_text(self.db, cause).partition("\n")[0].rstrip()
        nearby = (each.place for each in diagnostic.labels if each.place.declaration == cause)
        return replace(
            diagnostic,
            place=next(nearby, Place(cause, Span(0, len(heading)))),
            labels=(Label(diagnostic.place, "it arises here"), *diagnostic.labels),
        )


@query
def _line_index(db: Database, file: str) -> LineIndex:
    return LineIndex(db.file(file) or "")
