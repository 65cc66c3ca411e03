"""The editor's progress bar for one command."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

_SECONDS_TO_ANSWER = 2.0


@asynccontextmanager
async def showing_progress(
    server: LanguageServer, token: types.ProgressToken | None, title: str
) -> AsyncIterator[Callable[[str], None]]:
    """Gives a way to report each stage. The bar's cancel button cancels the current task."""
    bar, task = server.work_done_progress, asyncio.current_task()
    shown = await _new_token(server) if token is None else token
    if shown is None or task is None:
        yield lambda _: None
        return
    bar.begin(shown, types.WorkDoneProgressBegin(title=title, cancellable=True))
    bar.tokens[shown].add_done_callback(lambda _: task.cancel())
    try:
        yield lambda stage: bar.report(shown, types.WorkDoneProgressReport(message=stage))
    finally:
        bar.end(shown, types.WorkDoneProgressEnd())
        bar.tokens.pop(shown, None)


async def _new_token(server: LanguageServer) -> str | None:
    window = server.client_capabilities.window
    if window and window.work_done_progress:
        token = str(uuid4())
        with suppress(JsonRpcException, TimeoutError):
            creation = server.work_done_progress.create_async(token)
            await asyncio.wait_for(creation, _SECONDS_TO_ANSWER)
            return token
    return None
