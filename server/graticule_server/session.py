"""What the server knows of one editor. Only the analysis thread touches it."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types

from graticule_ide.explain import explanation_path
from graticule_ide.located import FileDiagnostic, FileEdit, Location
from graticule_ide.workspace import Workspace
from graticule_language import modules
from graticule_language.diagnostics import Code, Severity
from graticule_language.imports import used_modules
from graticule_language.places import Place
from graticule_language.source import Encoding
from graticule_server.documents import Document, file_of, linked_folders, offsets
from graticule_server.orders import Order
from graticule_server.plain import Json, plain_range
from graticule_server.settings import Settings

_log = logging.getLogger(__name__)

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}


class Session:
    def __init__(self) -> None:
        self.workspace = Workspace()
        self.settings = Settings()
        self.capabilities = types.ClientCapabilities()
        self.documents: dict[str, Document] = {}  # by file, the one edited last at the end
        self.revision = 0  # of all the text, in buffers and on disk
        self.pulls_documents = False
        self.pulls_workspace = False
        self.encoding: Encoding = "utf-16"
        self._root = Path()
        self._folders: list[str] = []
        self._linked: dict[Path, Path] = {}  # set once, so that no open document is renamed
        self._unsynchronised: set[str] = set()
        self._edited: set[str] = set()
        self._has_indirect_changes = False
        self._failures: dict[tuple[str, str], tuple[FileDiagnostic, ...]] = {}  # by file and name

    def configure(self, encoding: Encoding, root: Path, params: types.InitializeParams) -> None:
        self.encoding, self._root = encoding, root
        self.capabilities = params.capabilities
        self.settings = self.settings.updated(params.initialization_options)
        self._folders = [self.file(each.uri) for each in params.workspace_folders or ()]
        if params.root_uri or params.root_path:
            self._folders = self._folders or [str(root)]
        elif self._folders:
            self._root = Path(self._folders[0])
        self._linked = linked_folders(self._folders)
        self.workspace.set_folders(self._folders)

    def change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = {self.file(each.uri) for each in params.event.removed}
        kept = [each for each in self._folders if each not in removed]
        self._folders = kept + [self.file(each.uri) for each in params.event.added]
        self.workspace.set_folders(self._folders)

    def update_settings(self, sent: object) -> None:
        before, self.settings = self.settings, self.settings.updated(sent)
        self._has_indirect_changes |= self.settings != before

    def supports(self, capability: str) -> Any:
        return capability_at(self.capabilities, capability)

    def supports_extension(self, name: str) -> bool:
        experimental = self.capabilities.experimental
        return isinstance(experimental, dict) and bool(experimental.get(name))

    def open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        self._put(self.file(item.uri), Document(item.uri, item.version, item.text))

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        file = self.file(params.text_document.uri)
        document = self.documents.get(file)
        if document is None:
            _log.warning("ignored a change to %s, which is not open", params.text_document.uri)
            return
        for change in params.content_changes:
            document = document.edited(change, self.encoding)
        self._put(file, replace(document, version=params.text_document.version))

    def close(self, params: types.DidCloseTextDocumentParams) -> None:
        file = self.file(params.text_document.uri)
        self.documents.pop(file, None)
        self._unsynchronised.discard(file)
        if self.workspace.close(file):
            self._note_changes([file])

    def synchronise(self) -> bool:
        """Brings the workspace up to date with the editor and the disk; says whether it was not.

        Edits wait for this, so that a burst of them reaches the database as one.
        """
        behind = sorted(self._unsynchronised)
        self._unsynchronised.clear()
        edited = [file for file in behind if self.workspace.change(file, self.documents[file].text)]
        on_disk = self.workspace.refresh()
        self._has_indirect_changes |= on_disk
        if edited or on_disk:
            self._note_changes(edited)
        return on_disk or bool(behind)

    def take_indirect_changes(self) -> bool:
        """Whether answers about a document may have changed, since last asked, without its text."""
        db = self.workspace.db
        changed = self._has_indirect_changes or any(
            self._edited.intersection(used_modules(db, file)[1:]) for file in self.documents
        )
        self._edited.clear()
        self._has_indirect_changes = False
        return changed

    def record_failures(
        self, order: Order, failures: tuple[FileDiagnostic, ...], revision: int
    ) -> None:
        """They are shown until any text changes, or the same thing is built, run or tested."""
        self.synchronise()
        key = order.file, order.name
        if revision == self.revision and failures != self._failures.get(key, ()):
            self._failures[key], self._has_indirect_changes = failures, True

    def closed_files(self) -> list[str]:
        """Those whose diagnostics the editor is given."""
        project = self.workspace.project_files()
        files = (
            *(project if self.settings.checks_closed_files else ()),
            *(each.file for each in self._all_failures()),
        )
        return [file for file in dict.fromkeys(files) if file not in self.documents]

    def diagnostics(self, file: str) -> tuple[FileDiagnostic, ...]:
        try:
            return self._with_failures(file, self.workspace.diagnostics(file))
        except Exception as error:
            return (_crash(file, error),)

    def first_diagnostics(
        self, file: str, patience: float
    ) -> tuple[tuple[FileDiagnostic, ...], bool]:
        try:
            found, is_whole = self.workspace.first_diagnostics(file, patience)
        except Exception as error:
            return (_crash(file, error),), True
        return self._with_failures(file, found), is_whole

    def file(self, uri: str) -> str:
        """Some editors resolve links in a document's path, and not in its folder's."""
        file = file_of(uri, self._root)
        for real, folder in self._linked.items():
            if Path(file).is_relative_to(real):
                return str(folder / Path(file).relative_to(real))
        return file

    def uri(self, file: str) -> str:
        document = self.documents.get(file)
        return document.uri if document else Path(file).as_uri()

    def offsets(self, file: str, stretch: types.Range) -> tuple[int, int]:
        return offsets(self.workspace.lines(file), stretch, self.encoding)

    def offset(self, file: str, position: types.Position) -> int:
        return self.workspace.lines(file).offset(position.line, position.character, self.encoding)

    def position(self, file: str, offset: int) -> types.Position:
        return types.Position(*self.workspace.lines(file).position(offset, self.encoding))

    def range(self, file: str, start: int, end: int) -> types.Range:
        return types.Range(self.position(file, start), self.position(file, end))

    def plain_range(self, place: Place) -> Json:
        (declaration, span), workspace = place, self.workspace
        base, lines = modules.offset(workspace.db, declaration), workspace.lines(declaration.module)
        return plain_range(lines, base + span.start, base + span.end, self.encoding)

    def location(self, where: Location) -> types.Location:
        return types.Location(self.uri(where.file), self.range(where.file, where.start, where.end))

    def workspace_edit(self, edits: Iterable[FileEdit]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for edit in edits:
            location = self.location(edit)
            changes.setdefault(location.uri, []).append(types.TextEdit(location.range, edit.text))
        return types.WorkspaceEdit(changes)

    def diagnostic(self, found: FileDiagnostic) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(self.location(label), label.message)
            for label in found.labels
        ]
        return types.Diagnostic(
            self.range(found.file, found.start, found.end),
            f"{found.message}\nhint: {found.hint}" if found.hint else found.message,
            severity=_SEVERITIES[found.severity],
            code=found.code.value,
            code_description=types.CodeDescription(explanation_path(found.code).as_uri()),
            source="graticule",
            related_information=related or None,
        )

    def _put(self, file: str, document: Document) -> None:
        self.documents.pop(file, None)
        self.documents[file] = document
        self._unsynchronised.add(file)

    def _note_changes(self, files: Iterable[str]) -> None:
        self.revision += 1
        self._edited.update(files)
        self._has_indirect_changes |= any(self._failures.values())
        self._failures.clear()

    def _all_failures(self) -> Iterable[FileDiagnostic]:
        return dict.fromkeys(each for found in self._failures.values() for each in found)

    def _with_failures(
        self, file: str, found: tuple[FileDiagnostic, ...]
    ) -> tuple[FileDiagnostic, ...]:
        return (
            *found,
            *(each for each in self._all_failures() if each.file == file and each not in found),
        )


def capability_at(capabilities: types.ClientCapabilities, path: str) -> Any:
    """The value at a dotted path of lsprotocol's names, or None."""
    found: Any = capabilities
    for name in path.split("."):
        found = None if found is None else getattr(found, name)
    return found


def _crash(file: str, error: Exception) -> FileDiagnostic:
    _log.error("could not check %s", file, exc_info=error)
    message = f"Graticule failed while checking this file: {error!r}"
    return FileDiagnostic(file, 0, 0, 1, 1, 1, 1, Code.INTERNAL_ERROR, Severity.ERROR, message)
