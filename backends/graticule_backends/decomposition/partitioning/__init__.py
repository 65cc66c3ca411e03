"""The partition with the least traffic: found by local search, and proved where it is small."""

from collections.abc import Callable
from typing import NamedTuple

from graticule_backends.decomposition.partitioning.heuristic import search
from graticule_backends.decomposition.partitioning.problem import Net, Problem, Supply, Task
from graticule_backends.decomposition.partitioning.reduction import reduced

__all__ = ["Net", "Partitioning", "Problem", "Supply", "Task", "partition"]

_MOST_EXACT_TASKS = 48
_MOST_EXACT_PARTS = 8


class Partitioning(NamedTuple):
    labels: tuple[int, ...] | None  # each task's part, numbered in order of first appearance
    is_proved: bool  # to cost the least or, without labels, to be impossible


def partition(problem: Problem, checkpoint: Callable[[], None] = lambda: None) -> Partitioning:
    """Each task must fit a node by itself."""
    together = (0,) * len(problem.tasks)
    if problem.allows(together):
        return Partitioning(together, True)
    problem, images = reduced(problem)
    labels, is_proved = search(problem, checkpoint), False
    enough = _enough_parts(problem)
    tried = enough
    if enough > _MOST_EXACT_PARTS:
        tried = len(set(labels)) if labels else _MOST_EXACT_PARTS
    if len(problem.tasks) <= _MOST_EXACT_TASKS and tried <= _MOST_EXACT_PARTS:
        from graticule_backends.decomposition.partitioning.exact import improve

        labels, is_proved = improve(problem, tried, labels)
    labels = labels and _in_order(tuple(labels[each] for each in images))
    return Partitioning(labels, is_proved and tried == enough)


def _enough_parts(problem: Problem) -> int:
    """No two parts of a best partition could be merged, which bounds how many it has."""
    kinds = len(problem.kinds)
    loads = [problem.memory(task) for task in problem.tasks]
    smallest = max(1.0, min(kind.memory for kind in problem.kinds))
    over_half_full = min(sum(map(bool, loads)), int(2 * sum(loads) / smallest))
    return min(len(loads), kinds + over_half_full, sum(kind.parts for kind in problem.kinds))


def _in_order(labels: tuple[int, ...]) -> tuple[int, ...]:
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return tuple(numbers[label] for label in labels)
