"""Clusters tasks along their heaviest nets, and then moves them as Fiduccia and Mattheyses do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import pairwise
from random import Random

from graticule_analysis.systems.partition import Partition
from graticule_backends.decomposition.partitioning.problem import Net, Problem, Task

_TASKS_IN_ALL_STARTS = 1_000
_FEWEST_STARTS, _MOST_STARTS = 3, 16
_MOST_PASSES = 8
_PATIENCE = 40  # moves in a pass that have not led to anything better


def search(problem: Problem, checkpoint: Callable[[], None]) -> tuple[int, ...] | None:
    found = []
    for pairs in _merging_orders(problem):
        checkpoint()
        labels = _clustered(problem, pairs)
        for _ in range(_MOST_PASSES):
            if (better := _Moves(problem, labels).one_pass()) is None:
                break
            labels = better
        if problem.allows(labels := _packed(problem, labels)):
            found.append(labels)
    return min(found, key=problem.cost, default=None)


def _merging_orders(problem: Problem) -> Iterator[Iterable[tuple[int, int]]]:
    """The order of the program, and then the nets' by weight, with more and more chance in it."""
    count, random = len(problem.tasks), Random(0)
    yield pairwise(range(count))
    for start in range(min(_MOST_STARTS, max(_FEWEST_STARTS, _TASKS_IN_ALL_STARTS // count))):
        nets = sorted(problem.nets, key=lambda net: -_pull(net) * (1 + start * random.random() / 4))
        yield ((net.tasks[0], other) for net in nets for other in net.tasks[1:])


def _pull(net: Net) -> float:
    return net.weight / max(1, len(net.tasks) - 1)


def _clustered(problem: Problem, pairs: Iterable[tuple[int, int]]) -> tuple[int, ...]:
    clusters, loads = Partition(), list(problem.tasks)
    for pair in pairs:
        first, second = sorted(map(clusters.find, pair))
        if first != second and problem.homes(both := problem.joined((loads[first], loads[second]))):
            clusters.join(pair)
            loads[first] = both
    return tuple(map(clusters.find, range(len(loads))))


def _packed(problem: Problem, labels: tuple[int, ...]) -> tuple[int, ...]:
    """Merging parts never adds traffic: first fit, the largest first."""
    members: dict[int, list[Task]] = defaultdict(list)
    for task, label in zip(problem.tasks, labels, strict=True):
        members[label].append(task)
    loads = {label: problem.joined(tasks) for label, tasks in members.items()}
    bins: dict[int, Task] = {}
    chosen = {}
    for label, load in sorted(loads.items(), key=lambda each: -problem.memory(each[1])):
        roomy = (each for each in bins if problem.homes(problem.joined((bins[each], load))))
        chosen[label] = into = next(roomy, label)
        bins[into] = problem.joined((bins.get(into, load), load))
    return tuple(chosen[label] for label in labels)


class _Moves:
    def __init__(self, problem: Problem, labels: tuple[int, ...]) -> None:
        self.problem = problem
        self.labels = list(labels)
        self.nets: list[list[int]] = [[] for _ in labels]
        for number, net in enumerate(problem.nets):
            for task in net.tasks:
                self.nets[task].append(number)
        self.pins = [Counter(labels[task] for task in net.tasks) for net in problem.nets]
        self.held: dict[int, Counter[int]] = defaultdict(Counter)
        self.hosts: dict[int, Counter[frozenset[int]]] = defaultdict(Counter)
        for (hosts, holds), label in zip(problem.tasks, labels, strict=True):
            self.held[label].update(holds)
            self.hosts[label][hosts] += 1

    def one_pass(self) -> tuple[int, ...] | None:
        """Moves each task at most once, even at a loss, and keeps the best point on the way."""
        queue: list[tuple[int, int, int]] = []
        for task in range(len(self.labels)):
            self._offer(queue, task)
        moved: set[int] = set()
        best, saved, most_saved, idle = None, 0, 0, 0
        while queue and idle < _PATIENCE:
            loss, task, part = heappop(queue)
            if task in moved or loss != self._loss(task, part) or not self._has_room(task, part):
                continue
            left = self.labels[task]
            self._move(task, part)
            moved.add(task)
            saved, idle = saved - loss, idle + 1
            if saved > most_saved:
                best, most_saved, idle = tuple(self.labels), saved, 0
            # Other moves' gains change only where a net has just left or entered a part, or nearly.
            pins = self.pins
            changed = (n for n in self.nets[task] if pins[n][left] <= 1 or pins[n][part] <= 2)
            near = {other for net in changed for other in self.problem.nets[net].tasks}
            for other in near - moved:
                self._offer(queue, other)
        return best

    def _offer(self, queue: list[tuple[int, int, int]], task: int) -> None:
        parts = {part for net in self.nets[task] for part, pins in self.pins[net].items() if pins}
        for part in parts - {self.labels[task]}:
            heappush(queue, (self._loss(task, part), task, part))

    def _loss(self, task: int, part: int) -> int:
        here, nets = self.labels[task], self.problem.nets
        return sum(
            nets[net].weight * ((not self.pins[net][part]) - (self.pins[net][here] == 1))
            for net in self.nets[task]
        )

    def _has_room(self, task: int, part: int) -> bool:
        moving = self.problem.tasks[task]
        hosts = moving.hosts.intersection(*+self.hosts[part])
        return bool(self.problem.homes(Task(hosts, moving.holds.union(+self.held[part]))))

    def _move(self, task: int, part: int) -> None:
        moving = self.problem.tasks[task]
        for label, change in ((self.labels[task], -1), (part, 1)):
            self.hosts[label][moving.hosts] += change
            for held in moving.holds:
                self.held[label][held] += change
            for net in self.nets[task]:
                self.pins[net][label] += change
        self.labels[task] = part
