"""Merges the tasks that some best partition is sure to keep together."""

from collections import Counter
from dataclasses import replace

from graticule_analysis.systems.partition import Partition
from graticule_backends.decomposition.partitioning.problem import Net, Problem


def reduced(problem: Problem) -> tuple[Problem, list[int]]:
    """A smaller problem with the same least cost, and what each task has become in it.

    A task follows a partner that asks at least as much of a node, if the values that only the two
    share weigh no less than those of its others that the partner does not need anyway.
    """
    merged, tasks = Partition(), list(problem.tasks)
    nets = [set(net.tasks) for net in problem.nets]
    touching: list[set[int]] = [set() for _ in tasks]
    for number, net in enumerate(nets):
        for task in net:
            touching[task].add(number)

    def leader_of(task: int) -> int | None:
        shared = [(nets[n], problem.nets[n].weight) for n in touching[task] if len(nets[n]) > 1]
        for partner in sorted({min(net - {task}) for net, _ in shared if len(net) == 2}):
            saved = sum(weight for net, weight in shared if net == {task, partner})
            risked = sum(weight for net, weight in shared if partner not in net)
            own, other = tasks[task], tasks[partner]
            if saved >= risked and own.hosts >= other.hosts and own.holds <= other.holds:
                return partner
        return None

    alive, count = set(range(len(tasks))), 0
    while count != len(alive):
        count = len(alive)
        for task in sorted(alive):
            if (leader := leader_of(task)) is not None:
                for number in touching[task]:
                    nets[number] = nets[number] - {task} | {leader}
                touching[leader] |= touching[task]
                merged.join((task, leader))
                alive.remove(task)
    numbers = {merged.find(task): number for number, task in enumerate(sorted(alive))}
    weights: Counter[tuple[int, ...]] = Counter()
    for net, original in zip(nets, problem.nets, strict=True):
        weights[tuple(sorted(numbers[merged.find(task)] for task in net))] += original.weight
    smaller = replace(
        problem,
        tasks=[tasks[task] for task in sorted(alive)],
        nets=[Net(*each) for each in weights.items() if len(each[0]) > 1],
    )
    return smaller, [numbers[merged.find(task)] for task in range(len(tasks))]
