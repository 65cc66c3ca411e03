"""Runs a Dask scheduler or, given its address, a worker: on loopback, until its input ends."""

import asyncio
import os
import sys

HOST = "127.0.0.1"
# Dask serves HTTP even without a dashboard.
OPTIONS = {"host": HOST, "port": 0, "dashboard": False, "dashboard_address": f"{HOST}:0"}


def keep_to_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[1][0] != HOST:
        raise PermissionError(f"{event} to {arguments[1]}")


async def serve(scheduler=None, is_bare=False):
    from distributed import Scheduler, Worker

    if is_bare or not scheduler:
        sys.modules["graticule_backends"] = None  # as if it were not installed
    if scheduler:
        node = await Worker(scheduler, nthreads=1, memory_limit=0, local_directory=".", **OPTIONS)
    else:
        node = await Scheduler(**OPTIONS)
    os.write(1, f"{node.address}\n".encode())
    await asyncio.to_thread(os.read, 0, 1)
    os._exit(0)


if __name__ == "__main__":
    sys.addaudithook(keep_to_loopback)
    asyncio.run(serve(*sys.argv[1:]))
