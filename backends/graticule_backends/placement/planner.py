"""Seeks the cheapest plan: the engine proposes placements, and each is routed and priced."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.hardware.floor import AXES, ONE_TILE, Tile, limit
from graticule_backends.placement.board import MOST_PROVED, Board
from graticule_backends.placement.bounds import least_cost, least_for_links, least_pressure
from graticule_backends.placement.objective import Objective
from graticule_backends.placement.plan import Plan
from graticule_backends.placement.routing import Router, boarding_once
from graticule_backends.placement.search import Limit
from graticule_backends.placement.surrogate import Bias, Surrogate
from graticule_language.chips.fabric import LinkKind
from graticule_language.policies import Term

_TOLERANCE = 1e-6  # of the part of the cost that depends on the placement
_BLUR = 1e-13  # of a sum of floats
_MOST_CHOICES = 4_000  # processes times tiles, for CP-SAT
_MOST_TABULATED = 300_000  # pairs of processes times pairs of tiles, likewise
_MOST_ROUNDS, _ROUND_WORK = 4, 4_000  # of reweighting; the latter counts processes
_ROUND_EFFORT, _LARGE_EFFORT = 0.3, 0.5


class Planner:
    """`feasible` meets the system's clauses, though perhaps not the policy's `limits`. It is None
    if no such placement is known."""

    def __init__(
        self,
        objective: Objective,
        board: Board,
        limits: Sequence[Limit],
        feasible: Sequence[Tile] | None,
    ) -> None:
        self._objective, self._problem = objective, objective.problem
        self._board, self._limits, self._feasible = board, limits, feasible
        self._rounds = min(max(_ROUND_WORK // max(len(objective.sites), 1), 1), _MOST_ROUNDS)
        flights = objective.quickest_flights(hops=1)
        urgencies = objective.chains.urgencies(objective.least_times(), flights, self._softness)
        self._bias = Bias(self._feasible, *urgencies)
        self._surrogate = Surrogate(objective, board, limits, self._bias)
        self._blocked: frozenset[int] = frozenset()
        self.best: Plan | None = None
        self.bound = least_cost(objective, board, self._surrogate.lengths, limits)

    @property
    def _softness(self) -> float:
        """About the time of a hop."""
        times = {time for freight in self._objective.freights for time in freight.times}
        return min(filter(None, times), default=1e-9)

    def is_at_most(self, cost: float, bound: float) -> bool:
        return cost <= bound + max(_TOLERANCE * (cost - self._objective.fixed), cost * _BLUR)

    @property
    def _is_done(self) -> bool:
        return self.best is not None and self.is_at_most(self.best.cost, self.bound)

    def search(self, routes: Sequence[Route] | None = None) -> None:
        """`routes` are known to carry the feasible placement's channels."""
        feasible = self._feasible
        if feasible and routes:
            self._offer(feasible, routes)
        # The first placement of a large system is poor, and its long routes are slow to find.
        is_large = self._rounds == 1 and len(self._objective.sites) > len([*self._problem.pins()])
        if feasible is not None and not is_large:
            self._try(feasible, self._bias)
        # Where hops cost nothing, the cheapest plan should still not sprawl.
        if not (self._is_done and all(min(each.prices) for each in self._objective.freights)):
            self._propose(self._bias, feasible, _LARGE_EFFORT if is_large else 1.0)
        for stage in (self._move_groups, self._hurry, self._spread_memory, self._prove):
            if not self._is_done:
                stage()
        if feasible and is_large and not self.best:
            self._try(feasible, self._bias)

    def stay_near(self, homes: Mapping[int, Tile]) -> Plan | None:
        """A plan that moves few processes from their homes, whatever it costs."""
        if (known := self._feasible) is None:
            return None
        start = [homes.get(process, tile) for process, tile in enumerate(known)]
        for anchors in (start, known):
            if plan := self._propose(replace(self._bias, anchors=anchors, homes=homes), start, 1.0):
                return plan
        return None

    def with_bounds(self, plan: Plan) -> Plan:
        objective = self._objective
        bound = plan.cost if self.is_at_most(plan.cost, self.bound) else self.bound
        grades = len(objective.tariff.grades)
        prices = [(1.0,) * grades] * len(objective.freights)
        hops = least_for_links(
            objective, self._board, self._surrogate.lengths, prices, self._limits
        )
        distinct = {price for each in objective.freights for price in each.prices}
        others = (objective.weights[Term.CRITICAL_PATH], objective.weights[Term.MEMORY_PRESSURE])
        has_sites = any(any(row.values()) for row in objective.sites)
        if len(distinct) == 1 and max(distinct) and not (has_sites or any(others)):
            hops = max(hops, (bound - objective.fixed) / max(distinct))
        return replace(plan, lower_bound=bound, fewest_hops=math.ceil(hops * (1 - _TOLERANCE)))

    def _move_groups(self) -> None:
        """Centres each group where its members would go if they were free."""
        if any(group.extent != ONE_TILE for _, group in self._problem.groups()):
            free = self._surrogate.solve(replace(self._bias, anchors=None), None, _ROUND_EFFORT)
            if free:
                self._propose(replace(self._bias, anchors=free), free, 1.0)

    def _hurry(self) -> None:
        """Weighs each net and process by how critical it has been on average."""
        objective, bias = self._objective, self._bias
        plan = self.best
        for done in range(1, self._rounds + 1 if objective.weights[Term.CRITICAL_PATH] else 0):
            if plan is None or self._is_done:
                return
            flights = objective.flights(plan.tiles, plan.routes)
            latest = objective.chains.urgencies(
                objective.times(plan.tiles), flights, self._softness
            )
            processes, nets = (
                [(done * old + new) / (done + 1) for old, new in zip(*pair, strict=True)]
                for pair in zip((bias.process_urgencies, bias.net_urgencies), latest, strict=True)
            )
            bias = replace(
                bias, anchors=plan.tiles, process_urgencies=processes, net_urgencies=nets
            )
            plan = self._propose(bias, plan.tiles, _ROUND_EFFORT)

    def _spread_memory(self) -> None:
        """Tries lower ceilings on how full a tile may be."""
        if self.best is None or not self._objective.weights[Term.MEMORY_PRESSURE]:
            return
        least, most = least_pressure(self._objective), self.best.terms[Term.MEMORY_PRESSURE]
        for step in range(_MOST_ROUNDS if least < most else 0):
            fullness = least + (most - least) * step / _MOST_ROUNDS
            bias = replace(self._bias, anchors=self.best.tiles, fullness=fullness)
            self._propose(bias, self.best.tiles, _ROUND_EFFORT)

    def _prove(self) -> None:
        problem, board = self._problem, self._board
        count, tiles = len(problem.sizes), len(board.tiles)
        pairs = sum(len(net.members) for net in self._objective.workload.nets) + len(self._limits)
        is_bare = problem.floor.is_plain and problem.slots == 1 and not problem.streams
        is_bare = is_bare and not self._objective.weights[Term.MEMORY_PRESSURE]
        fits = is_bare or count * tiles <= _MOST_CHOICES
        if (
            count > MOST_PROVED
            or not fits
            or (not board.lattice and pairs * tiles**2 > _MOST_TABULATED)
        ):
            return
        # Without a plan to beat, the first answer is just any placement.
        for _ in range(1 if self.best else 2):
            from graticule_backends.placement.exact import minimise

            known = wanted = self.best.cost if self.best else math.inf
            if self.best:
                wanted -= _TOLERANCE / 2 * (known - self._objective.fixed)
            found = minimise(self._objective, board, self._limits, known, wanted)
            self.bound = max(self.bound, found.bound if board.is_whole else 0.0)
            if found.tiles:
                self._try(found.tiles, self._bias, found.routes)
            if self._is_done or not self.best:
                return

    def _propose(self, bias: Bias, start: Sequence[Tile] | None, effort: float) -> Plan | None:
        """If its routes do not fit, the congested nets are drawn together and it tries again."""
        for _ in range(self._rounds + 1):
            tiles = self._surrogate.solve(bias, start, effort)
            if tiles is None and self._problem.streams and bias.counts_ports:
                bias = replace(bias, counts_ports=False)
                continue
            if tiles is None:
                break
            if (plan := self._try(tiles, bias)) or not self._blocked:
                return plan
            crowding = {net: 4 * bias.crowding.get(net, 1.0) for net in self._blocked}
            bias, start = replace(bias, crowding={**bias.crowding, **crowding}), tiles
            effort = min(effort, _ROUND_EFFORT)
        return None

    def _try(
        self, tiles: Sequence[Tile], bias: Bias, chosen: Mapping[int, Route] | None = None
    ) -> Plan | None:
        self._blocked = frozenset()
        if not (self._keeps_groups(tiles) and self._keeps_ports(tiles) and self._is_spaced(tiles)):
            return None
        prices, lengths = self._surrogate.prices(bias), self._surrogate.lengths
        routes, self._blocked = Router(self._objective, self._board, lengths, prices).route(tiles)
        plan = None if self._blocked else self._offer(tiles, routes)
        if chosen and len(chosen) == len(prices):
            self._offer(tiles, [chosen[net] for net in range(len(prices))])
        elif chosen and plan and not self._problem.is_routed:
            self._offer(tiles, [chosen.get(net, route) for net, route in enumerate(routes)])
        return plan

    def _offer(self, tiles: Sequence[Tile], routes: Sequence[Route]) -> Plan | None:
        if not self._is_spaced(tiles):
            return None
        if any(each.kind is LinkKind.BUS for each in self._problem.floor.link_classes):
            routes = [boarding_once(self._objective.tariff, route) for route in routes]
        terms = self._objective.terms(tiles, routes)
        plan = Plan(tuple(tiles), tuple(routes), terms, self._objective.cost(terms))
        best = self.best
        is_cheaper = best is None or not self.is_at_most(best.cost, plan.cost)
        if is_cheaper or (best and plan.cost <= best.cost * (1 + _BLUR) and plan.hops < best.hops):
            self.best = plan
        return plan

    def _keeps_groups(self, tiles: Sequence[Tile]) -> bool:
        return all(
            _breadth(tiles[member][axis] for member in group.members) < group.extent[axis]
            for _, group in self._problem.groups()
            for axis in AXES
        )

    def _keeps_ports(self, tiles: Sequence[Tile]) -> bool:
        floor, node_class = self._problem.floor, self._objective.tariff.node_class
        reads: Counter[Tile] = Counter()
        writes: Counter[Tile] = Counter()
        for stream in self._problem.streams:
            source = tiles[stream.writer]
            far = {tiles[each] for each in stream.readers if not floor.is_near(source, tiles[each])}
            reads.update(far)
            writes[source] += bool(far)
        return all(n <= limit(node_class(tile).fan_in) for tile, n in reads.items()) and all(
            n <= limit(node_class(tile).fan_out) for tile, n in writes.items()
        )

    def _is_spaced(self, tiles: Sequence[Tile]) -> bool:
        if not self._limits:
            return True
        if not all(tile in self._board.index for tile in tiles):
            return False
        nodes, limits = (
            np.array([self._board.index[each] for each in tiles]),
            np.array(self._limits),
        )
        hops = self._board.hops.between(*nodes[limits[:, :2].astype(np.int64).T])
        return bool(np.all((limits[:, 2] <= hops) & (hops <= limits[:, 3])))


def _breadth(coordinates: Iterable[int]) -> int:
    ordered = sorted(coordinates)
    return ordered[-1] - ordered[0]
