"""Times the loops on chosen cores. Each figure is the best of many short trials, since other work
on the host can only make a trial slower."""

import ctypes
import mmap
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from typing import NamedTuple, TypeVar

from graticule_analysis.costs import Work
from graticule_backends.cartography.probe import loops
from graticule_backends.cartography.probe.host import CAN_PIN
from graticule_backends.cpu.machine import Processor, compile_assembly, link

T = TypeVar("T")

PAYLOAD = 64 * 1024
_CHAIN_TURNS = 2048
_TRIPS, _LOADED_TRIPS = 500, 16  # in one trial, without the payload and with it
_PATIENCE = 10  # times its allowance, for two busy cores to run a trial together
_POINTER, _COUNT = ctypes.c_void_p, ctypes.c_int64
_FOR_EVER = 2**62


class Exchange(NamedTuple):
    latency: float | None
    bandwidth: float | None


class Stopwatch:
    def __init__(self, seconds: float) -> None:
        """`seconds` is the allowance of each loop."""
        self._seconds = seconds
        self._code = compile_assembly(loops.assembly(), 2, Processor.host()).object_code
        parameters = (*[_POINTER] * 4, _COUNT, _COUNT)
        self._send = link(self._code, "send", _COUNT, *parameters)
        self._receive = link(self._code, "receive", _COUNT, *parameters)

    def operations(self, core: int) -> dict[Work, float]:
        with ThreadPoolExecutor(1) as thread:
            times = {
                work: fmean(
                    thread.submit(_on, core, partial(self._chain, x)).result() for x in names
                )
                for work, names in loops.CHAINS.items()
            }
        times[Work.MATH] -= times[Work.OP]
        return times

    def exchange(self, sender: int, receiver: int) -> Exchange:
        """A figure is None if the two never ran together for long enough."""
        empty = self._round_trip(sender, receiver, 0, _TRIPS)
        if empty is None:
            return Exchange(None, None)
        loaded = self._round_trip(sender, receiver, PAYLOAD, _LOADED_TRIPS)
        return Exchange(
            empty / 2, PAYLOAD / (loaded - empty) if loaded and loaded > empty else None
        )

    def _chain(self, name: str) -> float:
        run = link(self._code, f"chain_{name}", _COUNT, _POINTER, _COUNT)
        cell = _POINTER() if name == "load" else ctypes.c_double()
        best, end = float("inf"), time.perf_counter() + self._seconds
        while True:
            cell.value = ctypes.addressof(cell) if name == "load" else 1.0000001
            start = time.perf_counter()
            run(ctypes.addressof(cell), _CHAIN_TURNS)
            best = min(best, time.perf_counter() - start)
            if start > end:
                return best / (_CHAIN_TURNS * loops.STEPS_A_TURN)

    def _round_trip(self, sender: int, receiver: int, size: int, trips: int) -> float | None:
        # Each part has pages of its own, so that none shares a line of cache with another.
        memory = (ctypes.c_char * (5 * PAYLOAD)).from_buffer(mmap.mmap(-1, 5 * PAYLOAD))
        flag, stop, source, shared, sink = (
            ctypes.addressof(memory) + n * PAYLOAD for n in range(5)
        )
        ctypes.memset(source, 1, PAYLOAD)
        trials: list[float] = []

        def send() -> None:
            while not _COUNT.from_address(stop).value:
                # One trip apart, so that a trial starts with the receiver running.
                self._send(flag, stop, source, shared, size, 2)
                start = time.perf_counter()
                if self._send(flag, stop, source, shared, size, trips):
                    trials.append((time.perf_counter() - start) / trips)

        receive = partial(self._receive, flag, stop, shared, sink, size, _FOR_EVER)
        with ThreadPoolExecutor(2) as threads:
            try:
                players = [
                    threads.submit(_on, sender, send),
                    threads.submit(_on, receiver, receive),
                ]
                for _ in range(_PATIENCE):
                    time.sleep(self._seconds)
                    if _agree(trials):
                        break
            finally:
                _COUNT.from_address(stop).value = 1
        for player in players:
            player.result()
        return min(trials) if _agree(trials) else None


def _agree(trials: list[float]) -> bool:
    """Trials that the scheduler interrupted are few, and differ widely."""
    best = sorted(trials)[:5]
    return len(best) == 5 and best[-1] < 1.5 * best[0]


def _on(core: int, action: Callable[[], T]) -> T:
    if CAN_PIN:
        os.sched_setaffinity(0, {core})  # of this thread alone
    return action()
