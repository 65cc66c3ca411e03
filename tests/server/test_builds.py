"""A build's child process, when it is cancelled and when it dies."""

import asyncio
import signal

import pytest
from pygls.exceptions import JsonRpcException

from graticule_server.build_process import Order
from graticule_server.builds import Builder


@pytest.fixture
async def started(tmp_path, monkeypatch):
    """A build under way, and its child."""
    children, launch = asyncio.Queue(), asyncio.create_subprocess_exec

    async def recorded(*arguments, **options):
        child = await launch(*arguments, **options)
        children.put_nowait(child)
        return child

    monkeypatch.setattr(asyncio, "create_subprocess_exec", recorded)
    file = str(tmp_path / "a.grat")
    order = Order(file, "f", "cpu", str(tmp_path / "out"), {file: "fn f() -> real { 1 }"})
    build = asyncio.create_task(Builder().build(order))
    return build, await children.get()


async def test_cancelling_a_build_stops_its_child(started, tmp_path):
    build, child = started
    build.cancel()
    assert await child.wait() != 0
    assert not (tmp_path / "out").exists()


async def test_a_child_that_dies_is_a_failed_request(started):
    build, child = started
    child.kill()
    with pytest.raises(JsonRpcException, match=f"stopped with status -{signal.SIGKILL.value}"):
        await build
