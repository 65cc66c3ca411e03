"""What the server knows of one editor. Only the analysis thread touches it."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types

from graticule_ide.located import FileDiagnostic, FileEdit, Location
from graticule_ide.workspace import Workspace
from graticule_language.diagnostics import Code, Severity
from graticule_language.source import Encoding
from graticule_server.documents import Document, file_of, offsets
from graticule_server.settings import Settings

_log = logging.getLogger(__name__)

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}


class Session:
    def __init__(self, publish: Callable[[types.PublishDiagnosticsParams], None]) -> None:
        self.workspace = Workspace()
        self.settings = Settings()
        self.capabilities = types.ClientCapabilities()
        self._publish = publish
        self._encoding: Encoding = "utf-16"
        self._root = Path()
        self._documents: dict[str, Document] = {}  # by file, the one edited last at the end
        self._unsynchronised: set[str] = set()
        self._published: dict[str, types.PublishDiagnosticsParams] = {}

    def configure(self, encoding: Encoding, root: Path, params: types.InitializeParams) -> None:
        self._encoding, self._root = encoding, root
        self.capabilities = params.capabilities
        self.settings = self.settings.updated(params.initialization_options)
        if params.root_uri or params.root_path or params.workspace_folders:
            self.workspace.set_folders([root])

    def supports(self, capability: str) -> Any:
        """The client's capability at a dotted path of lsprotocol's names, or None."""
        found: Any = self.capabilities
        for name in capability.split("."):
            found = None if found is None else getattr(found, name)
        return found

    def open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        self._put(self.file(item.uri), Document(item.uri, item.version, item.text))

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        file = self.file(params.text_document.uri)
        document = self._documents.get(file)
        if document is None:
            _log.warning("ignored a change to %s, which is not open", params.text_document.uri)
            return
        for change in params.content_changes:
            document = document.edited(change, self._encoding)
        self._put(file, replace(document, version=params.text_document.version))

    def close(self, params: types.DidCloseTextDocumentParams) -> None:
        file = self.file(params.text_document.uri)
        self._documents.pop(file, None)
        self._published.pop(file, None)
        self._unsynchronised.discard(file)
        self.workspace.close(file)
        self._publish(types.PublishDiagnosticsParams(params.text_document.uri, []))

    def synchronise(self) -> bool:
        """Brings the workspace up to date with the editor and the disk; says whether it was not.

        Edits wait for this, so that a burst of them reaches the database as one.
        """
        edited = sorted(self._unsynchronised)
        self._unsynchronised.clear()
        for file in edited:
            self.workspace.change(file, self._documents[file].text)
        return self.workspace.refresh() or bool(edited)

    def publish_diagnostics(self) -> None:
        """For each document whose version or diagnostics are new, the one edited last first."""
        for file, document in reversed(self._documents.items()):
            params = types.PublishDiagnosticsParams(
                document.uri, self._diagnostics(file), document.version
            )
            if params != self._published.get(file):
                self._published[file] = params
                self._publish(params)

    def file(self, uri: str) -> str:
        return file_of(uri, self._root)

    def uri(self, file: str) -> str:
        document = self._documents.get(file)
        return document.uri if document else Path(file).as_uri()

    def offsets(self, file: str, stretch: types.Range) -> tuple[int, int]:
        return offsets(self.workspace.lines(file), stretch, self._encoding)

    def offset(self, file: str, position: types.Position) -> int:
        return self.workspace.lines(file).offset(position.line, position.character, self._encoding)

    def position(self, file: str, offset: int) -> types.Position:
        return types.Position(*self.workspace.lines(file).position(offset, self._encoding))

    def range(self, file: str, start: int, end: int) -> types.Range:
        return types.Range(self.position(file, start), self.position(file, end))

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
            source="graticule",
            related_information=related or None,
        )

    def _put(self, file: str, document: Document) -> None:
        self._documents.pop(file, None)
        self._documents[file] = document
        self._published.pop(file, None)
        self._unsynchronised.add(file)

    def _diagnostics(self, file: str) -> list[types.Diagnostic]:
        try:
            return [self.diagnostic(found) for found in self.workspace.diagnostics(file)]
        except Exception as error:
            _log.exception("could not check %s", file)
            message = f"Graticule failed while checking this file: {error!r}"
            failure = FileDiagnostic(
                file, 0, 0, 1, 1, 1, 1, Code.INTERNAL_ERROR, Severity.ERROR, message
            )
            return [self.diagnostic(failure)]
