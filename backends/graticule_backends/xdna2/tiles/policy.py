"""Brings a policy's limits and prices into a puzzle. Importing this loads NumPy."""

from dataclasses import replace

from graticule_analysis.systems.network import Network
from graticule_backends.placement.objective import objective_of
from graticule_backends.placement.spacing import spacings_of
from graticule_backends.xdna2.tiles.puzzle import Puzzle
from graticule_language.policies import Policy, Term
from graticule_language.query import Database

_LEAST_WEIGHT = 0.001  # so that what costs nothing still does not sprawl


def governed(db: Database, network: Network, puzzle: Puzzle, policy: Policy) -> Puzzle:
    """Costs are in hops of the dearest channel. Raises ProgramError."""
    objective = objective_of(db, network, puzzle.problem, policy)
    workload, urgency = objective.workload, objective.weights[Term.CRITICAL_PATH]
    prices = {
        net.traffic.channel: min(freight.prices, default=0)
        + urgency * min(freight.times, default=0)
        for net, freight in zip(workload.nets, objective.freights, strict=True)
    }
    unit = max(prices.values(), default=0) or 1
    flows = tuple(
        each._replace(weight=max(prices.get(each.channel, 0) / unit, _LEAST_WEIGHT))
        for each in puzzle.flows
    )
    tasks = tuple(
        task._replace(prices=tuple((kind, cost / unit) for kind, cost in own.items() if cost))
        for task, own in zip(puzzle.tasks, objective.sites, strict=True)
    )
    return replace(
        puzzle, tasks=tasks, flows=flows, spacings=spacings_of(network, objective, policy)
    )
