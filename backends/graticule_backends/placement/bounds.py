"""What every placement must cost, by counting."""

import math
from collections.abc import Sequence

from graticule_analysis.checks.colocation.problem import Problem
from graticule_backends.placement import search
from graticule_backends.placement.board import Board
from graticule_backends.placement.objective import Objective
from graticule_backends.placement.search.bounds import lower_bound
from graticule_language.policies import Term


def least_cost(
    objective: Objective, board: Board, lengths: tuple[float, ...], limits: Sequence[search.Limit]
) -> float:
    """The sum of what each term must be, though no one placement may reach them all."""
    weights = objective.weights
    prices = [each.prices for each in objective.freights]
    return (
        objective.fixed
        + least_for_links(objective, board, lengths, prices, limits)
        + weights[Term.CRITICAL_PATH] * _least_critical_path(objective)
        + weights[Term.MEMORY_PRESSURE] * least_pressure(objective)
    )


def least_hops(problem: Problem, processes: int) -> int:
    """To join so many processes, wherever they are."""
    return max(-(-processes // problem.slots) - 1, 0)


def least_for_links(
    objective: Objective,
    board: Board,
    lengths: tuple[float, ...],
    prices: Sequence[tuple[float, ...]],
    limits: Sequence[search.Limit],
) -> float:
    """Each connected part must span enough tiles, and only so many partners can be close."""
    nets, parts = objective.workload.nets, objective.workload.parts
    cheapest = {each: min(each) for each in set(prices)}
    ratios = {each: min(p / n for p, n in zip(each, lengths, strict=True)) for each in cheapest}
    pins = {pin.process: pin.tile for _, pin in objective.problem.pins()}
    apart = {frozenset(each[:2]): each.least for each in limits if each.least}
    is_measured, distance = board.is_whole or objective.floor.is_plain, board.distance(lengths)
    part_of = {process: index for index, part in enumerate(parts) for process in part}
    own, least_price = [0.0] * len(parts), [math.inf] * len(parts)
    pairs, weights, unpaired = [], [], 0.0
    for net, price in zip(nets, prices, strict=True):
        (writer, *readers), part = net.members, part_of[net.members[0]]
        parted = max((apart.get(frozenset((writer, each)), 0) for each in readers), default=0)
        least = max(least_hops(objective.problem, len(net.members)), parted) * cheapest[price]
        far = [pins[each] for each in readers if is_measured and writer in pins and each in pins]
        least = max([least, *(ratios[price] * distance(pins[writer], each) for each in far)])
        own[part] += least
        least_price[part] = min(least_price[part], cheapest[price] if readers else math.inf)
        if len(readers) == 1 and is_measured and not (far or parted):
            pairs.append((writer, readers[0]))
            weights.append(ratios[price])
        else:
            unpaired += least
    spanning = sum(
        max(least, least_hops(objective.problem, len(part)) * price)
        for part, least, price in zip(parts, own, least_price, strict=True)
        if price < math.inf
    )
    if not pairs:
        return spanning
    floor, count = objective.floor, len(objective.sites)
    metric = search.Lattice(*floor.extent) if floor.is_plain else board.metric(lengths)
    relaxed = search.Problem(count, metric, pairs, weights, slots=objective.problem.slots)
    return max(spanning, unpaired + lower_bound(relaxed))


def _least_critical_path(objective: Objective) -> float:
    flights = objective.quickest_flights(hops=int(objective.problem.slots == 1))
    return objective.chains.longest(objective.least_times(), flights)


def least_pressure(objective: Objective) -> float:
    problem, kinds = objective.problem, objective.floor.kinds
    alone = [
        size / max(kinds[kind].memory for kind in hosts)
        for size, hosts in zip(problem.sizes, problem.hosts, strict=True)
        if size
    ]
    room = sum(kind.memory * kind.nodes for kind in kinds if kind.slots)
    return max(*alone, sum(problem.sizes) / room) if alone else 0.0
