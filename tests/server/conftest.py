"""One server for a module's tests, with no document left open between them."""

import pytest_asyncio

from tests.server.editor import editing


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(tmp_path_factory):
    async with editing(tmp_path_factory.mktemp("root")) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(running):
    yield running
    for uri in list(running.texts):
        running.close(uri)
