"""The `graticule.buildTarget` command, which builds in a child process so that typing goes on."""

import asyncio
import json
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from graticule_server import build_process
from graticule_server.build_process import Order
from graticule_server.session import Session

BUILD_TARGET = "graticule.buildTarget"

_FAILED = types.LSPErrorCodes.RequestFailed.value
_NOT_FOR_A_FOLDER_NAME = re.compile(r"[^\w.-]")


@dataclass(frozen=True, slots=True)
class BuildRequest:
    uri: str
    name: str
    target: str

    @staticmethod
    def from_arguments(arguments: Sequence[object]) -> "BuildRequest":
        match arguments:
            case [{"uri": str(uri), "name": str(name), "target": str(target)}]:
                return BuildRequest(uri, name, target)
        raise JsonRpcInvalidParams(
            f'{BUILD_TARGET} takes one argument, an object with the strings "uri", "name" and '
            '"target"'
        )

    def order(self, session: Session) -> Order:
        file = session.file(self.uri)
        folder = _NOT_FOR_A_FOLDER_NAME.sub("_", f"{self.name}-{self.target}")
        directory = Path(file).parent / "build" / folder
        return Order(file, self.name, self.target, str(directory), dict(session.workspace.buffers))


class Builder:
    def __init__(self) -> None:
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def build(self, order: Order) -> dict[str, object]:
        """The report, with the folder. Builds for one folder take turns, so the last one stays."""
        async with self._turns[order.directory]:
            status, output = await _run_child(order)
        match json.loads(output) if status == 0 else None:
            case {"report": dict(report)}:
                return {**report, "directory": order.directory}
            case {"bad_request": str(message)}:
                raise JsonRpcInvalidParams(message)
            case {"failure": str(message), "diagnostics": diagnostics}:
                raise JsonRpcException(message, _FAILED, {"diagnostics": diagnostics})
        message = f"the build stopped with status {status}; the server's log has the details"
        raise JsonRpcException(message, _FAILED)


async def _run_child(order: Order) -> tuple[int, bytes]:
    # -P keeps Python files in the user's project from standing in for the modules we import.
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", build_process.__name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        output, _ = await child.communicate(json.dumps(asdict(order)).encode())
    finally:
        if child.returncode is None:
            child.terminate()
    return await child.wait(), output
