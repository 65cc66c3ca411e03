"""Divides a batch between threads."""

import os
from collections.abc import Callable, Sequence
from itertools import pairwise
from threading import Thread

_ALIGNED_ELEMENTS = 16


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def divide(count: int, threads: int) -> tuple[int, ...]:
    """The bounds of the shares."""
    shares = max(1, min(threads, count))
    # Where it costs no balance, every share starts as well aligned as the first.
    unit = _ALIGNED_ELEMENTS if count > shares * _ALIGNED_ELEMENTS**2 else 1
    return (*(count * share // shares // unit * unit for share in range(shares)), count)


def run_shares(bounds: Sequence[int], prepare: Callable[[int, int], Callable[[], int]]) -> int:
    """The status of the first share that failed, or 0. All that can raise is done by `prepare`."""
    jobs = [prepare(*share) for share in pairwise(bounds)]
    statuses = [0] * len(jobs)

    def run(number: int) -> None:
        statuses[number] = jobs[number]()

    # Threads that last only for the call leave nothing behind to break in a forked process.
    started = []
    for number in range(1, len(jobs)):
        thread = Thread(target=run, args=(number,))
        try:
            thread.start()
        except RuntimeError:  # the process may have no more
            run(number)
        else:
            started.append(thread)
    run(0)
    for thread in started:
        thread.join()
    return next(filter(None, statuses), 0)
