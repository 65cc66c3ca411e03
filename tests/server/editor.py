"""A small editor for tests. It counts columns itself, without the server's line index."""

import asyncio
import re
import sys
from collections import defaultdict
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

COMMAND = [sys.executable, "-m", "graticule", "lsp", "--stdio"]
PATIENCE = 90
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

_LISTENED_TO = (
    types.CLIENT_REGISTER_CAPABILITY,
    types.PROGRESS,
    types.WINDOW_SHOW_MESSAGE,
    types.WINDOW_WORK_DONE_PROGRESS_CREATE,
    types.WORKSPACE_CODE_LENS_REFRESH,
    types.WORKSPACE_CONFIGURATION,
    types.WORKSPACE_DIAGNOSTIC_REFRESH,
    types.WORKSPACE_INLAY_HINT_REFRESH,
    types.WORKSPACE_SEMANTIC_TOKENS_REFRESH,
    "graticule/status",
)


class Editor:
    def __init__(self, encoding):
        self.encoding = encoding
        self.client = LanguageClient(converter_factory=default_converter)
        self.published = []
        self.texts = {}
        self.versions = {}
        self.capabilities = None
        self.heard = defaultdict(list)  # what else the server sent, by method
        self.settings = {}
        self._news = asyncio.Event()

        for method in _LISTENED_TO:
            self._listen(method)

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def record(params):
            self.published.append(params)
            self._news.set()

    def _listen(self, method):
        @self.client.feature(method)
        def hear(params):
            self.heard[method].append(params)
            self._news.set()
            return [self.settings] if method == types.WORKSPACE_CONFIGURATION else None

    async def until(self, condition):
        """The condition's first true value, which is looked for after each message."""
        async with asyncio.timeout(PATIENCE):
            while not (found := condition()):
                self._news.clear()
                await self._news.wait()
        return found

    def latest(self, uri):
        return next((each for each in self.published[::-1] if each.uri == uri), None)

    def open(self, path, text):
        uri = path if isinstance(path, str) else path.as_uri()
        self.texts[uri], self.versions[uri] = text, 1
        item = types.TextDocumentItem(uri, "graticule", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return uri

    def close(self, uri):
        del self.texts[uri]
        self.versions[uri] = None
        self.client.text_document_did_close(
            types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        )

    def replace(self, uri, old, new):
        self.splice(uri, [(*self._find(uri, old), new)])

    def splice(self, uri, edits):
        """One notification, each of whose edits applies to the result of the one before."""
        changes = []
        for start, end, new in edits:
            stretch = types.Range(self._position(uri, start), self._position(uri, end))
            changes.append(types.TextDocumentContentChangePartial(stretch, new))
            self.texts[uri] = self.texts[uri][:start] + new + self.texts[uri][end:]
        self._send(uri, changes)

    def rewrite(self, uri, text):
        self.texts[uri] = text
        self._send(uri, [types.TextDocumentContentChangeWholeDocument(text)])

    def apply(self, workspace_edit):
        for uri, edits in workspace_edit.changes.items():
            spans = [(*self._offsets(uri, edit.range), edit.new_text) for edit in edits]
            self.splice(uri, sorted(spans, key=lambda span: span[0])[::-1])

    def range_of(self, uri, text):
        return types.Range(*(self._position(uri, offset) for offset in self._find(uri, text)))

    def text_in(self, uri, stretch):
        return self.texts[uri][slice(*self._offsets(uri, stretch))]

    async def diagnostics(self, uri, until=lambda _: True):
        """The latest for the document's present version, once there are some that `until` likes."""

        def wanted():
            latest = self.latest(uri)
            is_current = latest and latest.version == self.versions.get(uri)
            return is_current and until(latest.diagnostics) and latest

        return list((await self.until(wanted)).diagnostics)

    async def codes(self, uri):
        return [each.code for each in await self.diagnostics(uri)]

    def hover(self, uri, text):
        position = self.range_of(uri, text).start
        params = types.HoverParams(types.TextDocumentIdentifier(uri), position)
        return asyncio.wrap_future(self.client.text_document_hover(params))

    def actions(self, uri, stretch, only=None):
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), stretch, context)
        return self.client.text_document_code_action_async(params)

    def hints(self, uri, stretch):
        params = types.InlayHintParams(types.TextDocumentIdentifier(uri), stretch)
        return self.client.text_document_inlay_hint_async(params)

    def build(self, *arguments):
        return self.command("graticule.buildTarget", *arguments)

    def command(self, name, *arguments, token=None):
        params = types.ExecuteCommandParams(name, list(arguments), token)
        return asyncio.wrap_future(self.client.workspace_execute_command(params))

    def _send(self, uri, changes):
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def _find(self, uri, text):
        start = self.texts[uri].index(text)
        return start, start + len(text)

    def _position(self, uri, offset):
        lines = re.split(r"\r\n|\r|\n", self.texts[uri][:offset])
        codec, size = _CODECS[self.encoding]
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    def _offsets(self, uri, stretch):
        lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", self.texts[uri])
        codec, size = _CODECS[self.encoding]
        return tuple(
            sum(map(len, lines[: at.line]))
            + len(lines[at.line].encode(codec)[: at.character * size].decode(codec))
            for at in (stretch.start, stretch.end)
        )


@asynccontextmanager
async def editing(root, encoding="utf-16", capabilities=None, options=None):
    editor = Editor(encoding)
    await ClientServerConfig(COMMAND, client_factory=lambda: editor.client).start()
    capabilities = capabilities or client_capabilities("neovim")
    capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    params = types.InitializeParams(
        capabilities, root_uri=root.as_uri(), initialization_options=options
    )
    editor.capabilities = (await editor.client.initialize_session(params)).capabilities
    try:
        yield editor
    finally:
        await editor.client.shutdown_session()
        await editor.client.stop()
