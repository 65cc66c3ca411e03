"""Tasks to be shared among parts, each of which must fit some kind of node."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Task(NamedTuple):
    hosts: frozenset[int]  # the kinds of node that can run it
    holds: frozenset[int]  # what it needs in memory; the tasks of one part share a copy


class Net(NamedTuple):
    """A value. It costs its weight for each part beyond the first that it reaches."""

    tasks: tuple[int, ...]
    weight: int


class Supply(NamedTuple):
    """A kind of node."""

    memory: float
    parts: int  # the most that all such nodes can take


@dataclass(frozen=True, slots=True)
class Problem:
    tasks: Sequence[Task]
    sizes: Sequence[int]  # of what tasks hold
    nets: Sequence[Net]
    kinds: Sequence[Supply]
    part_cost: int = 1

    def joined(self, members: Iterable[Task]) -> Task:
        hosts, holds = zip(*members, strict=True)
        return Task(frozenset.intersection(*hosts), frozenset().union(*holds))

    def memory(self, task: Task) -> int:
        return sum(self.sizes[each] for each in task.holds)

    def homes(self, task: Task) -> list[int]:
        """The kinds of node that can run it and have the room."""
        memory = self.memory(task)
        return [kind for kind in sorted(task.hosts) if memory <= self.kinds[kind].memory]

    def cost(self, labels: Sequence[int]) -> int:
        cut = sum(net.weight * (len({labels[each] for each in net.tasks}) - 1) for net in self.nets)
        return cut + self.part_cost * len(set(labels))

    def allows(self, labels: Sequence[int]) -> bool:
        """Whether every part can be given a node, which is a bipartite matching."""
        members: dict[int, list[Task]] = {}
        for task, label in zip(self.tasks, labels, strict=True):
            members.setdefault(label, []).append(task)
        homes = [self.homes(self.joined(each)) for each in members.values()]
        seated: list[list[int]] = [[] for _ in self.kinds]

        def seat(part: int, tried: set[int]) -> bool:
            for kind in homes[part]:
                if kind in tried:
                    continue
                tried.add(kind)
                if len(seated[kind]) < self.kinds[kind].parts:
                    seated[kind].append(part)
                    return True
                for position, other in enumerate(seated[kind]):
                    if seat(other, tried):
                        seated[kind][position] = part
                        return True
            return False

        return all(seat(part, set()) for part in range(len(homes)))
