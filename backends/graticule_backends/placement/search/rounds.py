"""Shares a budget among runs of the annealer, two at a time."""

import math
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np

from graticule_backends.placement.search.annealing import Annealer, Found
from graticule_backends.placement.search.bounds import meets
from graticule_backends.placement.search.budget import Budget

# Two on every machine, so that the answer does not depend on the number of cores.
_WORKERS = 2
# Shares of moves that go uphill. The first only mends a placement, and the last forgets it.
_HEATS = (0.01, 0.03, 0.08, 0.2)
_MOST_WORK = 1.5e9
_RUNS = 6  # that a worker's budget is cut into, at least


def annealed(annealer: Annealer, starts: list[Found], budget: Budget, is_last: bool) -> Found:
    """Unless it `is_last`, it stops at its count even when there is time for more."""
    stops = [Event() for _ in range(_WORKERS)]
    with ThreadPoolExecutor(_WORKERS) as pool:
        try:
            workers = [
                pool.submit(_work, annealer, starts, budget, is_last, stops, index)
                for index in range(_WORKERS)
            ]
            return min((each.result() for each in workers), key=lambda found: found.cost)
        finally:
            for stop in stops:
                stop.set()


def _work(
    annealer: Annealer,
    starts: list[Found],
    budget: Budget,
    is_last: bool,
    stops: list[Event],
    index: int,
) -> Found:
    tasks = annealer.problem.tasks
    seeds = np.random.default_rng(index)
    length = 2_000 + 40 * tasks**2.5
    moves = budget.effort * min(20 * length, _MOST_WORK / annealer.work_a_move)
    if budget.deadline is not None and is_last:
        moves = math.inf
    best = starts[0]
    run = 0
    while moves >= 1 and budget.seconds_left and not stops[index].is_set():
        left = max(_RUNS - run, 1)
        heat = _HEATS[min(run, 3) if run < 4 else 2 + run % 2]
        count = min(length, moves / left)
        found = annealer.run(
            best.nodes,
            heat,
            count,
            int(seeds.integers(2**62)),
            budget.share(1 / left),
            stops[index].is_set,
        )
        best = min(found, best, key=lambda each: each.cost)
        if meets(best.cost, annealer.lower_bound):
            # The first worker wins a tie, so stopping later ones never changes the answer.
            for stop in stops[index if budget.deadline is None else 0 :]:
                stop.set()
        moves -= count
        run += 1
    return best
