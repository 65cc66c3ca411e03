"""Places processes on a grid and routes their channels, with as few hops as can be found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from graticule_analysis.checks.colocation.problem import Problem, Tile
from graticule_backends.placement.heuristic import good_placement
from graticule_backends.placement.nets import Hop, Net, Route, lower_bound
from graticule_backends.placement.routing import route, tree_within

__all__ = ["Net", "Plan", "Route", "place_and_route"]


@dataclass(frozen=True, slots=True)
class Plan:
    tiles: tuple[Tile, ...]  # for each process
    routes: tuple[Route, ...]  # for each net
    lower_bound: int  # no plan has fewer hops

    @property
    def hops(self) -> int:
        return sum(map(len, self.routes))

    @property
    def is_optimal(self) -> bool:
        return self.hops == self.lower_bound


def place_and_route(problem: Problem, nets: Sequence[Net], feasible: Sequence[Tile]) -> Plan:
    """Improves on a feasible placement. The same arguments always give the same plan."""
    bound = lower_bound(problem, nets)
    plan = _routed(nets, good_placement(problem, nets, feasible, bound), {}, bound)
    if plan.is_optimal:
        return plan
    from graticule_backends.placement import exact

    solution = exact.minimise(problem, nets, plan.tiles) if exact.is_tractable(problem) else None
    if solution is None:
        return plan
    improved = _routed(nets, solution.tiles, solution.trees, bound)
    best = improved if improved.hops < plan.hops else plan
    return replace(best, lower_bound=max(bound, solution.bound))


def _routed(
    nets: Sequence[Net], tiles: Sequence[Tile], trees: Mapping[int, Sequence[Hop]], bound: int
) -> Plan:
    routes = []
    for index, net in enumerate(nets):
        terminals = [tiles[process] for process in net.processes]
        chosen = [tree_within(trees[index], terminals)] if index in trees else []
        routes.append(min((route(terminals), *chosen), key=len))
    return Plan(tuple(tiles), tuple(routes), bound)
