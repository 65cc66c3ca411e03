"""A start for pipelines: a walk through the tasks, laid along a walk through the nodes."""

import numpy as np

from graticule_backends.arrays import Ints
from graticule_backends.placement.search.metrics import Lattice, Table
from graticule_backends.placement.search.problem import Problem
from graticule_language.components import postorder


def walking_start(problem: Problem, seats: Ints) -> Ints:
    counts = np.bincount(seats, minlength=problem.nodes)
    path = _node_walk(problem.distances, counts, problem.tasks)
    nodes = np.empty(problem.tasks, np.int64)
    order = [task for component in components(problem) for task in component]
    if not (problem.distances.is_connected or problem.distances.is_symmetric):
        order = _downstream(problem, order)
    nodes[order] = np.repeat(path, counts[path])[: problem.tasks]
    return nodes


def _downstream(problem: Problem, order: list[int]) -> list[int]:
    """Each task after those that send to it, cycles aside, for links that offer no way back."""
    senders: list[list[int]] = [[] for _ in range(problem.tasks)]
    for sender, receiver in problem.pairs.tolist():
        senders[receiver].append(sender)
    return list(postorder(order, lambda task: reversed(senders[task])))


def connecting_pairs(problem: Problem) -> Ints:
    """Pairs that would join each piece of the task graph to the largest, at scattered places."""
    largest, *others = sorted(components(problem), key=len, reverse=True)
    ends = [(largest[i * len(largest) // len(others)], each[0]) for i, each in enumerate(others)]
    return np.array(ends, np.int64).reshape(-1, 2)


def components(problem: Problem) -> list[list[int]]:
    """Each in depth-first order, from a task with the fewest partners and heavy pairs first."""
    partners: list[list[int]] = [[] for _ in range(problem.tasks)]
    for first, second in problem.pairs[np.argsort(problem.weights, kind="stable")].tolist():
        partners[first].append(second)
        partners[second].append(first)
    is_seen = [False] * problem.tasks
    pieces = []
    for root in sorted(range(problem.tasks), key=lambda task: len(partners[task])):
        component, stack = [], [root]
        while stack:
            if not is_seen[task := stack.pop()]:
                is_seen[task] = True
                component.append(task)
                stack += partners[task]
        pieces.append(component)
    return [each for each in pieces if each]


def _node_walk(distances: Lattice | Table, counts: Ints, tasks: int) -> list[int]:
    """Always to the nearest node with seats, and the first of equals: on a grid, a snake."""
    lengths = distances.between(np.arange(len(counts))[:, None], distances.near)
    near = np.take_along_axis(distances.near, np.lexsort((distances.near, lengths)), axis=1)
    is_open = counts > 0
    path = [int(np.argmax(is_open))]
    while (tasks := tasks - counts[path[-1]]) > 0:
        is_open[path[-1]] = False
        following = next((node for node in near[path[-1]].tolist() if is_open[node]), None)
        if following is None:
            rest = np.flatnonzero(is_open)
            following = int(rest[np.argmin(distances.between(path[-1], rest))])
        path.append(following)
    return path
