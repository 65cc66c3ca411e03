"""Shares a budget among runs of the annealer, two at a time."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

from graticule_backends.placement.search.annealing import Annealer, Found
from graticule_backends.placement.search.bounds import meets
from graticule_backends.placement.search.budget import Budget

# Two on every machine, so that the answer does not depend on the number of cores.
_WORKERS = 2
# Shares of moves that go uphill. The first only mends an assignment, and the last forgets it.
_HEATS = (0.015, 0.03, 0.06, 0.12, 0.25)
_FEWEST_ROUNDS, _COUNTED_ROUNDS = 5, 12
_MOST_WORK = 4e8  # a worker, at an effort of 1


def annealed(annealer: Annealer, starts: list[Found], budget: Budget, fills_time: bool) -> Found:
    """The best starts are mended, and then the best so far is reheated, by more if that fails."""
    length = 20_000 + 20 * annealer.problem.tasks**2.5
    moves = budget.effort * min(_COUNTED_ROUNDS * length, _MOST_WORK / annealer.work_a_move)
    if fills_time and budget.deadline is not None:
        moves = math.inf
    best, favoured = starts[0], 0
    plans = [(starts[worker % len(starts)], 0) for worker in range(_WORKERS)]
    is_over = Event()
    with ThreadPoolExecutor(_WORKERS) as pool:
        try:
            for turn in count():
                if moves < 1 or not budget.seconds_left or meets(best.cost, annealer.lower_bound):
                    break
                share = 1 / max(_FEWEST_ROUNDS - turn, 1) / (1 if turn else 2)
                stint, portion = min(length, max(moves * share, 1)), budget.share(share)
                runs = [
                    pool.submit(
                        annealer.run, start.nodes, _HEATS[heat], stint, seed, portion, is_over
                    )
                    for seed, (start, heat) in enumerate(plans, turn * _WORKERS)
                ]
                results = [run.result() for run in runs]
                winner = min(range(_WORKERS), key=lambda worker: results[worker].cost)
                has_improved = results[winner].cost < best.cost
                favoured = plans[winner][1] if has_improved else _hotter(favoured)
                best = min(results[winner], best, key=lambda found: found.cost)
                plans = [(best, favoured), (best, _hotter(_hotter(favoured)))]
                moves -= stint
        finally:
            is_over.set()
    return best


def _hotter(heat: int) -> int:
    """After the hottest, it goes back to the middle."""
    return heat + 1 if heat + 1 < len(_HEATS) else len(_HEATS) // 2
