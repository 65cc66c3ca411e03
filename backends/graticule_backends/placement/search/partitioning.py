"""A start made by halving the chip and the task graph together, again and again.

The chip is cut between the groups of its hierarchy while it has any, and the graph by Mt-KaHyPar.
"""

from collections import deque

import numpy as np

from graticule_backends.arrays import Flags, Ints, Reals
from graticule_backends.kahypar import Division, divided
from graticule_backends.placement.search.budget import Budget
from graticule_backends.placement.search.pressing import Press
from graticule_backends.placement.search.problem import NOWHERE, Problem

_FEWEST_TASKS = 12  # annealing arranges fewer sooner
_MOST_PARTS = 128
_SAMPLES = 8  # nodes that stand for a half of the chip
_TOTAL_WEIGHT = 2**28  # Mt-KaHyPar adds weights in 32 bits


def partitioned_start(problem: Problem, seats: Ints, budget: Budget) -> Ints:
    """`seats` lists each node once for each task that it should take."""
    anchors = np.where(problem.pins == NOWHERE, _centre(problem, seats), problem.pins)
    fewest = max(_FEWEST_TASKS, problem.tasks // _MOST_PARTS)
    nodes, parts = np.empty((2, problem.tasks), np.int64)
    # Breadth first, so that every task's partners have been narrowed down as far as it has.
    regions = deque([(np.arange(problem.tasks), seats)])
    while regions:
        tasks, seats = regions.popleft()
        is_settled = len(tasks) <= fewest and len(seats) <= 2 * len(tasks)
        if is_settled or np.all(seats == seats[0]) or not budget.seconds_left:
            nodes[tasks], parts[tasks] = seats[: len(tasks)], tasks[0]
            continue
        halves = _halves(problem, seats)
        in_second = _sides(problem, tasks, halves, anchors)
        for part, half in zip((tasks[~in_second], tasks[in_second]), halves, strict=True):
            if len(part):
                anchors[part[problem.pins[part] == NOWHERE]] = _centre(problem, half)
                regions.append((part, half))
    return Press(problem.distances.layout, nodes, parts).relaxed(problem, nodes, budget)


def _centre(problem: Problem, seats: Ints) -> int:
    points = problem.distances.layout[seats]
    return int(seats[np.argmin(np.square(points - points.mean(axis=0)).sum(axis=1))])


def _halves(problem: Problem, seats: Ints) -> tuple[Ints, Ints]:
    levels = (labels[seats] for labels in problem.hierarchy)
    labels = next((each for each in levels if np.any(each != each[0])), seats)
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    points = problem.distances.layout[seats]
    centres = np.stack([np.bincount(groups, x) / sizes for x in points.T], axis=1)
    along = np.argmax(np.ptp(centres, axis=0))
    order = np.lexsort((centres[:, 1 - along], centres[:, along]))
    cut = np.argmin(np.abs(2 * np.cumsum(sizes[order])[:-1] - len(seats))) + 1
    in_first = np.isin(groups, order[:cut])
    return seats[in_first], seats[~in_first]


def _sides(problem: Problem, tasks: Ints, halves: tuple[Ints, Ints], anchors: Ints) -> Flags:
    """Whether each task goes to the second half."""
    count = len(tasks)
    local = np.full(problem.tasks, NOWHERE)
    local[tasks] = np.arange(count)
    ends = local[problem.pairs]
    samples = [half[np.linspace(0, len(half) - 1, _SAMPLES).astype(np.int64)] for half in halves]

    def mean_distance(nodes: Ints, half: int) -> Reals:
        lengths = problem.distances.between(nodes[:, None], samples[half])
        return np.asarray(np.minimum(lengths, 2 * problem.distances.longest).mean(axis=1))

    # A partner elsewhere, or a pin, draws a task to the half that is nearer to it.
    crossing, inner = np.nonzero((ends != NOWHERE) & (ends[:, ::-1] == NOWHERE))
    outside = anchors[problem.pairs[crossing, 1 - inner]]
    savings = problem.weights[crossing] * (mean_distance(outside, 0) - mean_distance(outside, 1))
    leanings = np.bincount(ends[crossing, inner], savings, count).astype(np.float64)
    is_inside = np.all(ends != NOWHERE, axis=1)
    cuts = problem.weights[is_inside] * mean_distance(samples[0], 1).mean()
    pinned = np.flatnonzero(problem.pins[tasks] != NOWHERE)
    pins = problem.pins[tasks[pinned]]
    leanings[pinned] += np.sign(mean_distance(pins, 0) - mean_distance(pins, 1)) * cuts.sum()
    rooms = [len(half) for half in halves]
    roomy = [half for half in (0, 1) if rooms[half] >= count]
    if roomy and not len(pinned):
        return np.full(count, max(roomy, key=lambda half: half * leanings.sum()) == 1)
    preference = leanings
    if cuts.any():
        sides = _bisection(ends[is_inside], cuts, leanings, rooms)
        preference = np.lexsort((leanings, sides)).argsort() - np.count_nonzero(sides == 0) + 0.5
    in_first = np.clip(np.count_nonzero(preference <= 0), count - rooms[1], rooms[0])
    return np.argsort(np.argsort(preference, kind="stable")) >= in_first


def _bisection(ends: Ints, cuts: Reals, leanings: Reals, rooms: list[int]) -> Ints:
    """Two more vertices, fixed one to each side, stand for everything outside."""
    count = len(leanings)
    drawn = np.flatnonzero(leanings)
    edges = np.concatenate([ends, np.stack([drawn, count + (leanings[drawn] > 0)], axis=1)])
    keys, which = np.unique(
        edges.min(axis=1) * (count + 2) + edges.max(axis=1), return_inverse=True
    )
    weights = np.bincount(which, np.concatenate([cuts, np.abs(leanings[drawn])]))
    whole = np.ceil(weights / weights.sum() * _TOTAL_WEIGHT).astype(np.int64)
    listed = np.stack(np.divmod(keys, count + 2), axis=1).tolist()
    rooms = [min(room, count) + 1 for room in rooms]
    fixed = [-1] * count + [0, 1]
    halving = Division([1] * (count + 2), listed, whole.tolist(), rooms, is_graph=True, fixed=fixed)
    return np.array(divided(halving)[:count], np.int64)
