"""Improves on a partition with CP-SAT, or proves that nothing does."""

from ortools.sat.python import cp_model

from graticule_backends import cp_sat
from graticule_backends.decomposition.partitioning.problem import Problem

_DETERMINISTIC_TIME = 0.1

Labels = tuple[int, ...]


def improve(problem: Problem, count: int, start: Labels | None) -> tuple[Labels | None, bool]:
    """The best partition into at most `count` parts that was found, and whether it is the best."""
    model, parts = cp_model.CpModel(), range(count)
    inside = [[model.new_bool_var("") for _ in parts] for _ in problem.tasks]
    on_kind = [[model.new_bool_var("") for _ in problem.kinds] for _ in parts]
    holders: dict[int, list[int]] = {}
    for number, task in enumerate(problem.tasks):
        model.add_exactly_one(inside[number])
        for part in parts:
            model.add_bool_or([~inside[number][part], *(on_kind[part][k] for k in task.hosts)])
        for held in sorted(task.holds):
            holders.setdefault(held, []).append(number)

    def reaches(tasks: list[int] | Labels, part: int) -> cp_model.IntVar:
        flag = model.new_bool_var("")
        for task in tasks:
            model.add_implication(inside[task][part], flag)
        return flag

    everything = sum(problem.sizes[held] for held in holders)
    memories = [int(min(kind.memory, everything)) for kind in problem.kinds]
    for part in parts:
        model.add_at_most_one(on_kind[part])
        used = sum(problem.sizes[held] * reaches(tasks, part) for held, tasks in holders.items())
        model.add(used <= cp_model.LinearExpr.weighted_sum(on_kind[part], memories))
    for number, kind in enumerate(problem.kinds):
        model.add(sum(on_kind[part][number] for part in parts) <= kind.parts)

    # Parts are interchangeable, so they are numbered by their most demanding tasks.
    def ease(task: int) -> tuple[int, int]:
        return -problem.memory(problem.tasks[task]), len(problem.tasks[task].hosts)

    order = sorted(range(len(problem.tasks)), key=ease)
    for rank, number in enumerate(order):
        for part in parts[1:]:
            earlier = (inside[other][part - 1] for other in order[:rank])
            model.add_bool_or([~inside[number][part], *earlier])

    cost = problem.part_cost * cp_model.LinearExpr.sum([x for row in on_kind for x in row])
    for net in problem.nets:
        further = model.new_int_var(0, min(count, len(net.tasks)) - 1, "")
        model.add(further == sum(reaches(net.tasks, part) for part in parts) - 1)
        cost += net.weight * further
    model.minimize(cost)
    if start is not None:
        model.add(cost < problem.cost(start))

    solver, is_found, is_proved = cp_sat.solve(
        model,
        max_deterministic_time=_DETERMINISTIC_TIME,
        linearization_level=0,
        cp_model_probing_level=0,
    )
    if not is_found:
        return start, is_proved
    labels = tuple(next(part for part in parts if solver.value(row[part])) for row in inside)
    return labels, is_proved
