"""Sends the editor its diagnostics: quick ones first, then slow proofs, then closed files."""

from dataclasses import dataclass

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
}

_Found = tuple[FileDiagnostic, ...]


@dataclass(frozen=True, slots=True)
class _Shown:
    uri: str
    document: Document | None  # None for a closed file
    diagnostics: _Found


class Publisher:
    def __init__(self, session: Session, client: Client) -> None:
        self._session, self._client = session, client
        self._shown: dict[str, _Shown] = {}
        self._unfinished: list[str] = []
        self._closed: list[str] | None = None
        self._state: str | None = None

    def show_quick(self) -> None:
        self._clear_outdated()
        pushed = {} if self._session.pulls_documents else self._session.documents
        self._unfinished = [file for file in reversed(pushed) if not self._show_first(file)]
        self._ask_for_refreshes()

    def show_rest(self) -> None:
        self._clear_outdated()
        while self._unfinished and not self._session.pulls_documents:
            self._show(self._unfinished[0], self._session.diagnostics(self._unfinished[0]))
            del self._unfinished[0]
        self._show_closed_files()
        self._set_state("ready")

    def _clear_outdated(self) -> None:
        """What is now pulled, has been closed, or was opened under another spelling of its URI."""
        session = self._session
        for file, shown in list(self._shown.items()):
            document = session.documents.get(file)
            was_closed = shown.document and not document
            if was_closed or (document and (session.pulls_documents or document.uri != shown.uri)):
                self._clear(file)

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
        before, self._closed = self._closed, session.closed_files()
        if session.pulls_workspace and before not in (None, self._closed):
            self._ask_to_be_pulled()
        closed = () if session.pulls_workspace else self._closed
        for file in sorted(self._shown.keys() - session.documents.keys() - set(closed)):
            self._clear(file)
        for file in closed:
            session.workspace.db.checkpoint()
            if file not in self._shown:
                self._set_state("checking")
            self._show(file, session.diagnostics(file))

    def _show(self, file: str, found: _Found) -> None:
        document = self._session.documents.get(file)
        uri = self._session.uri(file)
        shown = self._shown.get(file, _Shown(uri, None, ()))
        if shown.document is not document or shown.diagnostics != found:
            params = types.PublishDiagnosticsParams(
                uri,
                [self._session.diagnostic(each) for each in found],
                document.version if document else None,
            )
            self._client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
        self._shown[file] = _Shown(uri, document, found)

    def _clear(self, file: str) -> None:
        shown = self._shown.pop(file)
        if shown.document or shown.diagnostics:
            params = types.PublishDiagnosticsParams(shown.uri, [])
            self._client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _ask_for_refreshes(self) -> None:
        if not self._session.take_indirect_changes():
            return
        for capability, method in _REFRESHES.items():
            if self._session.supports(capability):
                self._client.request(method)
        if self._session.pulls_documents or self._session.pulls_workspace:
            self._ask_to_be_pulled()

    def _ask_to_be_pulled(self) -> None:
        if self._session.supports("workspace.diagnostics.refresh_support"):
            self._client.request(types.WORKSPACE_DIAGNOSTIC_REFRESH)

    def _set_state(self, state: str) -> None:
        if self._session.supports_extension("graticuleStatus") and state != self._state:
            self._client.notify(STATUS, {"state": state})
        self._state = state


def _gist(found: _Found) -> list[tuple[str, str]]:
    return [(each.code, each.message) for each in found]
