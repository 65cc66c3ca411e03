"""Runs the server on standard input and output."""

import asyncio
import gc
import logging
import os
import re
import sys
import threading
from contextlib import suppress
from typing import BinaryIO, NoReturn

from graticule_server.streams import take_stdout

_READ_BYTES = 1 << 16
_LENGTH = re.compile(rb"content-length:\s*(\d+)\s*$", re.IGNORECASE)
# How long an arriving edit may wait for the analysis thread to let go of the interpreter.
_SWITCH_SECONDS = 0.001


def serve() -> NoReturn:
    """Until `exit` or the end of the input."""
    output = take_stdout()
    logging.basicConfig(format="graticule: %(levelname)s: %(message)s", level=logging.WARNING)
    gc.disable()  # the analysis thread collects
    sys.setswitchinterval(_SWITCH_SECONDS)
    status = 0
    try:
        asyncio.run(_serve(output))
    except SystemExit as request:
        status = 1 if request.code else 0
    except KeyboardInterrupt:
        status = 130
    sys.stderr.flush()
    # The analysis thread may be inside Z3, whose context an orderly exit would free under it.
    os._exit(status)


async def _serve(output: BinaryIO) -> None:
    # Imported only now that nothing can print to the editor, and the collector is off.
    from graticule_server.server import Server

    server = Server()
    server.protocol.set_writer(_Output(output))
    reader = _Input()
    threading.Thread(target=reader.fill, args=(asyncio.get_running_loop(),), daemon=True).start()
    while (body := await reader.message()) is not None:
        try:
            server.protocol.receive(body)
        except Exception:
            logging.getLogger(__name__).exception("could not handle a message")
        # Lets a request's handler begin, or the edit after it would be queued first.
        await asyncio.sleep(0)


class _Output:
    """It outlasts `exit`, and the editor: work that is being stopped still sends its last words."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):
            self._stream.write(data)
            self._stream.flush()

    def close(self) -> None:
        pass


class _Input(asyncio.StreamReader):
    def fill(self, loop: asyncio.AbstractEventLoop) -> None:
        """Runs on a thread of its own, since a loop cannot watch every kind of input."""
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                while data := os.read(0, _READ_BYTES):
                    loop.call_soon_threadsafe(self.feed_data, data)
            loop.call_soon_threadsafe(self.feed_eof)

    async def message(self) -> bytes | None:
        """The next body, or None at the end. What is neither a header nor a body is skipped."""
        length = None
        while not self.at_eof():
            with suppress(ValueError, asyncio.IncompleteReadError):  # too long a line; the end
                line = await self.readline()
                if found := _LENGTH.search(line):
                    length = int(found[1])
                elif length is not None and line.isspace():
                    return await self.readexactly(length)
        return None
