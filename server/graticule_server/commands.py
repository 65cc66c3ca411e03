"""The commands that build, run and test the editor's text."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from graticule_language.prose import listed
from graticule_server.orders import DEFAULT_TARGET, Command, Order, Outcome
from graticule_server.progress import showing_progress
from graticule_server.session import Session
from graticule_server.workers import WorkerDiedError, Workers

_FAILED = types.LSPErrorCodes.RequestFailed.value
_NOT_FOR_A_FOLDER_NAME = re.compile(r"[^\w.-]")
_REQUIRED = {
    Command.BUILD: ("uri", "name", "target"),
    Command.RUN: ("uri", "name"),
    Command.TEST: ("uri",),
}
_TITLES = {Command.BUILD: "Building", Command.RUN: "Running", Command.TEST: "Testing"}


@dataclass(frozen=True, slots=True)
class _Request:
    command: Command
    given: Mapping[str, Any]

    @staticmethod
    def of(params: types.ExecuteCommandParams) -> "_Request":
        if params.command not in _REQUIRED:
            raise JsonRpcInvalidParams(f"there is no command `{params.command}`")
        command = Command(params.command)
        required = _REQUIRED[command]
        match params.arguments:
            case [dict(sent)]:
                given = {key: value for key, value in sent.items() if value is not None}
                strings = {*required, *given.keys() & {"name", "target"}}
                if all(isinstance(given.get(key), str) for key in strings):
                    return _Request(command, given)
        keys = listed(f'"{key}"' for key in required)
        raise JsonRpcInvalidParams(f"{command} takes one argument, an object with text for {keys}")

    def order(self, session: Session) -> Order:
        file, name = session.file(self.given["uri"]), self.given.get("name", "")
        usual = "reference" if self.command is Command.TEST else DEFAULT_TARGET
        target = self.given.get("target", usual)
        folder = Path(file).parent / "build" / _NOT_FOR_A_FOLDER_NAME.sub("_", f"{name}-{target}")
        buffers = dict(session.workspace.buffers)
        return Order(
            self.command, file, name, target, str(folder), buffers, self.given.get("input")
        )


class Commands:
    def __init__(
        self,
        server: LanguageServer,
        ask: Callable[[Callable[[Session], Any]], Awaitable[Any]],
        tell: Callable[[Callable[[Session], None]], None],
    ) -> None:
        self._server, self._ask, self._tell = server, ask, tell
        self._workers = Workers()

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        request = _Request.of(params)
        order, revision = await self._ask(lambda each: (request.order(each), each.revision))
        title = f"{_TITLES[order.command]} {order.name or Path(order.file).name}"
        async with showing_progress(self._server, params.work_done_token, title) as report:
            try:
                outcome = await self._workers.carry_out(order, report)
            except WorkerDiedError as error:
                raise JsonRpcException(str(error), _FAILED) from None
        self._tell(lambda session: session.record_failures(order, outcome.diagnostics, revision))
        if outcome.result is None:
            raise _refusal(outcome)
        if request.given.get("announce"):
            kind = types.MessageType.Warning if outcome.diagnostics else types.MessageType.Info
            self._server.window_show_message(types.ShowMessageParams(kind, outcome.summary))
        return outcome.result


def _refusal(outcome: Outcome) -> JsonRpcException:
    if not outcome.diagnostics:
        return JsonRpcInvalidParams(outcome.summary)
    data = {"diagnostics": [each.to_json() for each in outcome.diagnostics]}
    return JsonRpcException(outcome.summary, _FAILED, data)
