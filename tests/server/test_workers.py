"""A build's child process, when it is cancelled and when it dies."""

import asyncio
import signal

import pytest

from graticule_server.orders import Command, Order
from graticule_server.workers import WorkerDiedError, Workers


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
    buffers = {file: "fn f() -> real { 1 }"}
    order = Order(Command.BUILD, file, "f", "cpu", str(tmp_path / "out"), buffers)
    build = asyncio.create_task(Workers().carry_out(order, lambda _: None))
    return build, await children.get()


async def test_cancelling_a_build_stops_its_child(started, tmp_path):
    build, child = started
    build.cancel()
    assert await child.wait() != 0
    assert not (tmp_path / "out").exists()


async def test_a_child_that_dies_is_reported(started):
    build, child = started
    child.kill()
    with pytest.raises(WorkerDiedError, match=f"stopped with status -{signal.SIGKILL.value}"):
        await build


async def test_a_later_map_waits_for_the_one_that_it_replaces(tmp_path, monkeypatch):
    launches = []

    async def never_started(*arguments, **_):
        launches.append(arguments)
        await asyncio.Event().wait()

    monkeypatch.setattr(asyncio, "create_subprocess_exec", never_started)
    workers, order = Workers(), Order(Command.MAP, "a.grat", "s", "", str(tmp_path), {})
    maps = [asyncio.create_task(workers.carry_out(order, lambda _: None)) for _ in range(2)]
    await asyncio.sleep(0)
    assert len(launches) == 1
    for each in maps:
        each.cancel()
