"""Connects each LSP method to its handler. This runs on the event loop, and never analyses."""

import asyncio
import logging
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from graticule_language.source import Encoding
from graticule_server.analysis_thread import AnalysisThread, OvertakenError
from graticule_server.builds import BUILD_TARGET, Builder, BuildRequest
from graticule_server.features import FEATURES
from graticule_server.protocol import Protocol
from graticule_server.session import Session

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("graticule", version("graticule"), protocol_cls=Protocol)
        self._loop = asyncio.get_running_loop()
        self._analysis = AnalysisThread(Session(self._publish))
        self._builder = Builder()
        self._register()
        self._analysis.start()

    def report_server_error(self, error: Exception, source: object) -> None:
        """Only to the log: a failed request has had its answer, and needs no pop-up."""
        _log.error("%s", error)

    def _register(self) -> None:
        # pygls passes the server to a handler whose first parameter admits one, as `object` does.
        self._notification(types.TEXT_DOCUMENT_DID_OPEN, Session.open)
        self._notification(types.TEXT_DOCUMENT_DID_CHANGE, Session.change)
        self._notification(types.TEXT_DOCUMENT_DID_CLOSE, Session.close)
        # Every notification is followed by a look at the disk, which is all that this one needs.
        self._notification(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, lambda _session, _params: None)
        for feature in FEATURES:
            self._request(feature.method, feature.answer, feature.options)

        @self.feature(types.INITIALIZE)
        def initialize(params: types.InitializeParams) -> None:
            encoding = types.PositionEncodingKind(self.workspace.position_encoding).value
            root = Path(self.workspace.root_path or ".").absolute()
            self._analysis.tell(
                lambda session: session.configure(cast("Encoding", encoding), root, params)
            )

        @self.command(BUILD_TARGET)
        async def build_target(*arguments: Any) -> dict[str, object]:
            request = BuildRequest.from_arguments(arguments)
            return await self._builder.build(await self._ask(request.order))

        @self.feature(types.WORKSPACE_EXECUTE_COMMAND)
        async def execute_command(params: types.ExecuteCommandParams) -> object:
            command = self.protocol.fm.commands.get(params.command)
            if command is None:
                raise JsonRpcInvalidParams(f"there is no command `{params.command}`")
            return await command(*params.arguments or ())

    def _notification(self, method: str, handler: Callable[[Session, Any], None]) -> None:
        @self.feature(method)
        def forward(params: Any) -> None:
            self._analysis.tell(lambda session: handler(session, params))

    def _request(
        self, method: str, handler: Callable[[Session, Any], object], options: object = None
    ) -> None:
        @self.feature(method, options)
        async def forward(params: Any) -> object:
            return await self._ask(lambda session: handler(session, params))

    async def _ask(self, answer: Callable[[Session], T]) -> T:
        try:
            return await asyncio.wrap_future(self._analysis.ask(answer))
        except OvertakenError:
            code = types.LSPErrorCodes.ContentModified.value
            raise JsonRpcException("the text has changed", code) from None

    def _publish(self, params: types.PublishDiagnosticsParams) -> None:
        self._loop.call_soon_threadsafe(self.text_document_publish_diagnostics, params)
