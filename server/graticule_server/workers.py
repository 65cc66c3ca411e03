"""Carries out orders in child processes, so that typing goes on and a crash costs little."""

import asyncio
import os
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext, suppress

from graticule_server.orders import LENGTH_BYTES, SECONDS_TO_STOP, Order, Outcome, Stage

_NICENESS = 10


class WorkerDiedError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"the work stopped with status {status}; the server's log has the details")


class Workers:
    def __init__(self) -> None:
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def carry_out(self, order: Order, report: Callable[[str], None]) -> Outcome:
        """Orders for one folder take turns, so the last one stays. Cancelling stops the child."""
        async with self._turns[order.directory] if order.writes_directory else nullcontext():
            # -P keeps Python files in the user's project from standing in for our modules.
            child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "graticule_server.worker"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
            )
            try:
                with suppress(AttributeError, OSError):  # not every system has priorities
                    os.setpriority(os.PRIO_PROCESS, child.pid, _NICENESS)
                return await _converse(child, order, report)
            except asyncio.CancelledError:
                await _stop(child)
                raise
            finally:
                assert child.stdin
                child.stdin.close()


async def _converse(
    child: asyncio.subprocess.Process, order: Order, report: Callable[[str], None]
) -> Outcome:
    assert child.stdin and child.stdout
    child.stdin.write(pickle.dumps(order))  # and it stays open: the child stops when it ends
    try:
        while True:
            length = int.from_bytes(await child.stdout.readexactly(LENGTH_BYTES))
            message: Stage | Outcome = pickle.loads(await child.stdout.readexactly(length))
            if isinstance(message, Outcome):
                await child.wait()
                return message
            report(message.message)
    except asyncio.IncompleteReadError:
        raise WorkerDiedError(await child.wait()) from None


async def _stop(child: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        child.terminate()
        try:
            await asyncio.wait_for(child.wait(), SECONDS_TO_STOP)
        except TimeoutError:
            child.kill()
