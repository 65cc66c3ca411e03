"""The partitioner, against every partition of small problems and a planted one of a large."""

from random import Random

import pytest

from graticule_backends.decomposition.partitioning import Net, Problem, Supply, Task, partition


def every_partition(count):
    labellings = [(0,)]
    for _ in range(count - 1):
        labellings = [(*each, label) for each in labellings for label in range(max(each) + 2)]
    return labellings


def cost_if_allowed(problem, labels):
    """Worked out afresh, by trying every kind for every part."""
    choices = [()]
    for part in set(labels):
        tasks = [task for task, label in zip(problem.tasks, labels, strict=True) if label == part]
        memory = sum(problem.sizes[held] for held in {x for task in tasks for x in task.holds})
        choices = [
            (*chosen, kind)
            for chosen in choices
            for kind, supply in enumerate(problem.kinds)
            if memory <= supply.memory and chosen.count(kind) < supply.parts
            if all(kind in task.hosts for task in tasks)
        ]
    cut = sum(net.weight * (len({labels[task] for task in net.tasks}) - 1) for net in problem.nets)
    return cut + len(set(labels)) if choices else None


@pytest.mark.parametrize("seed", range(20))
def test_small_problems_get_the_least_cost(seed):
    random, count = Random(seed), 7
    sizes = [random.randint(2, 7) for _ in range(6)]
    tasks = [
        Task(
            frozenset(random.choice(((0, 1), (0, 1), (0, 1), (0,), (1,)))),
            frozenset(random.sample(range(6), random.choice((0, 1, 1)))),
        )
        for _ in range(count)
    ]
    nets = [
        Net(tuple(random.sample(range(count), random.choice((2, 2, 3, 4)))), random.randint(1, 20))
        for _ in range(random.randint(4, 11))
    ]
    kinds = [Supply(7, random.randint(1, 4)), Supply(10, random.randint(1, 2))]
    problem = Problem(tasks, sizes, nets, kinds)
    costs = (cost_if_allowed(problem, labels) for labels in every_partition(count))
    labels, is_proved = partition(problem)
    assert is_proved
    assert (labels and cost_if_allowed(problem, labels)) == min(filter(None, costs), default=None)


def test_a_large_problem_gets_its_planted_partition():
    random, groups, size = Random(0), 25, 16
    order = random.sample(range(groups * size), groups * size)
    planted = [order[start : start + size] for start in range(0, len(order), size)]
    nets = [Net(tuple(random.sample(x, 3)), 4) for x in planted for _ in range(3 * size)]
    nets += [Net(tuple(random.sample(order, 2)), 4) for _ in range(4 * groups)]
    tasks = [Task(frozenset((0,)), frozenset((task,))) for task in range(len(order))]
    problem = Problem(tasks, [1] * len(order), nets, [Supply(size + 2, 100)])
    hidden = [order.index(task) // size for task in range(len(order))]
    labels, is_proved = partition(problem)
    assert not is_proved
    assert cost_if_allowed(problem, labels) <= 1.1 * cost_if_allowed(problem, hidden)
