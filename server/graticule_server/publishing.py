"""Sends the editor its diagnostics: quick ones first, then slow proofs, then closed files."""

from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from graticule_ide.located import FileDiagnostic
from graticule_server.client import Client
from graticule_server.documents import Document
from graticule_server.session import Session

STATUS = "graticule/status"

# How long one proof may hold back the others. A first check also pays for loading the solver.
_PATIENCE_SECONDS = 0.08
_FIRST_PATIENCE_SECONDS = 0.6

_REFRESHES = {
    "workspace.inlay_hint.refresh_support": types.WORKSPACE_INLAY_HINT_REFRESH,
    "workspace.semantic_tokens.refresh_support": types.WORKSPACE_SEMANTIC_TOKENS_REFRESH,
    "workspace.code_lens.refresh_support": types.WORKSPACE_CODE_LENS_REFRESH,
    "workspace.diagnostics.refresh_support": types.WORKSPACE_DIAGNOSTIC_REFRESH,
}

_Found = tuple[FileDiagnostic, ...]


@dataclass(frozen=True, slots=True)
class _Shown:
    document: Document | None  # None for a closed file
    diagnostics: _Found


class Publisher:
    def __init__(self, session: Session, client: Client) -> None:
        self._session, self._client = session, client
        self._shown: dict[str, _Shown] = {}
        self._state: str | None = None

    def catch_up(self) -> None:
        """Raises Cancelled when other work arrives, and goes on from there at the next call."""
        session = self._session
        pushed = {} if session.pulls_documents else session.documents
        for file, shown in list(self._shown.items()):
            document = session.documents.get(file)
            was_closed = shown.document and shown.document.uri != (document and document.uri)
            if was_closed or (document and session.pulls_documents):
                self._clear(file)
        unfinished = [file for file in reversed(pushed) if not self._show_first(file)]
        self._ask_for_refreshes()
        for file in unfinished:
            self._show(file, session.diagnostics(file))
        self._show_closed_files()
        self._set_state("ready")

    def _show_first(self, file: str) -> bool:
        """Says whether that was all."""
        shown = self._shown.get(file)
        if shown is None:
            self._set_state("checking")
        patience = _PATIENCE_SECONDS if shown else _FIRST_PATIENCE_SECONDS
        found, is_whole = self._session.first_diagnostics(file, patience)
        if not is_whole:
            self._set_state("checking")
        # With no news, the editor's own marks, which move with the text, are the better ones.
        if is_whole or _gist(found) != _gist(shown.diagnostics if shown else ()):
            self._show(file, found)
        return is_whole

    def _show_closed_files(self) -> None:
        session = self._session
        closed = () if session.pulls_workspace else session.closed_files()
        for file in self._shown.keys() - session.documents.keys() - set(closed):
            self._clear(file)
        for file in closed:
            session.workspace.db.checkpoint()
            if file not in self._shown:
                self._set_state("checking")
            self._show(file, session.diagnostics(file))

    def _show(self, file: str, found: _Found) -> None:
        document = self._session.documents.get(file)
        shown = self._shown.get(file, _Shown(None, ()))
        if shown.document is not document or shown.diagnostics != found:
            params = types.PublishDiagnosticsParams(
                self._session.uri(file),
                [self._session.diagnostic(each) for each in found],
                document.version if document else None,
            )
            self._client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
        self._shown[file] = _Shown(document, found)

    def _clear(self, file: str) -> None:
        shown = self._shown.pop(file)
        if shown.document or shown.diagnostics:
            uri = shown.document.uri if shown.document else Path(file).as_uri()
            params = types.PublishDiagnosticsParams(uri, [])
            self._client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _ask_for_refreshes(self) -> None:
        if not self._session.take_indirect_changes():
            return
        for capability, method in _REFRESHES.items():
            is_wanted = (
                method != types.WORKSPACE_DIAGNOSTIC_REFRESH or self._session.pulls_documents
            )
            if is_wanted and self._session.supports(capability):
                self._client.request(method)

    def _set_state(self, state: str) -> None:
        experimental = self._session.capabilities.experimental
        is_wanted = isinstance(experimental, dict) and experimental.get("graticuleStatus")
        if is_wanted and state != self._state:
            self._client.notify(STATUS, {"state": state})
        self._state = state


def _gist(found: _Found) -> list[tuple[str, str]]:
    return [(each.code, each.message) for each in found]
