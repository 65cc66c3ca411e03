"""Minimises the real objective with CP-SAT.

Whatever the model leaves out or rounds only makes placements look cheaper, so its bound holds.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import IntVar

from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.hardware.floor import Arc, Tile
from graticule_backends import cp_sat
from graticule_backends.placement.board import Board, normalised
from graticule_backends.placement.bounds import least_hops
from graticule_backends.placement.objective import Objective
from graticule_backends.placement.routing import pruned
from graticule_backends.placement.search import Limit
from graticule_backends.placement.seats import Seats
from graticule_language.policies import Term

_DETERMINISTIC_TIME = 1.5
_MOST_FLOWS = 2_400  # readers times arcs, to choose routes as well
_DIGITS = 8  # of the cost
_CEILING = 10 ** (_DIGITS + 2)  # anything dearer cannot be part of a better placement
_BANDWIDTH_STEPS = 10**9


class Solution(NamedTuple):
    tiles: tuple[Tile, ...] | None  # None if nothing cheaper was found
    routes: Mapping[int, Route]  # for some of the nets
    bound: float  # `inf` if there is no placement


def minimise(
    objective: Objective, board: Board, limits: Sequence[Limit], known: float, wanted: float
) -> Solution:
    """Seeks a placement that costs at most `wanted`, a little less than `known`.

    With both `inf`, any will do.
    """
    spread = known - objective.fixed
    unit = 10.0 ** (math.floor(math.log10(spread)) - _DIGITS) if spread < math.inf else math.inf
    model = _Model(objective, board, limits, unit)
    if wanted < math.inf:
        model.model.add(model.cost <= math.floor((wanted - objective.fixed) / unit))
    solver, is_found, is_proved = cp_sat.solve(
        model.model, max_deterministic_time=_DETERMINISTIC_TIME
    )
    if not is_found:
        return Solution(None, {}, known if is_proved else 0.0)
    tiles = model.seats.tiles(solver)
    routes = {
        net: _tree_within(
            [arc for arc, is_used in used.items() if solver.value(is_used)],
            [tiles[each] for each in objective.workload.nets[net].members],
        )
        for net, used in model.trees.items()
    }
    bound = solver.best_objective_bound * unit if unit < math.inf else 0.0
    return Solution(tiles, routes, objective.fixed + bound)


def _tree_within(arcs: Sequence[Arc], terminals: Sequence[Tile]) -> Route:
    tree: dict[Tile, Arc | None] = {terminals[0]: None}
    reached = [terminals[0]]
    for tile in reached:
        for arc in arcs:
            if arc.start == tile and arc.end not in tree:
                tree[arc.end] = arc
                reached.append(arc.end)
    return pruned(tree, terminals)


class _Model:
    def __init__(
        self, objective: Objective, board: Board, limits: Sequence[Limit], unit: float
    ) -> None:
        self._objective, self._board, self._unit = objective, board, unit
        self._nets, self._grade = objective.workload.nets, objective.tariff.grade
        self.model = cp_model.CpModel()
        self.seats = Seats(self.model, objective.problem, board, limits)
        self.trees: dict[int, dict[Arc, IntVar]] = {}
        self._flows: dict[tuple[int, int], dict[Arc, IntVar]] = {}
        self._choose_routes()
        self._share_links()
        sites = (self._on_kind(process, row) for process, row in enumerate(objective.sites))
        links = [self._link_cost(net) for net in range(len(self._nets))]
        self.cost = sum(links) + sum(sites) + self._critical_path() + self._pressure()
        self.model.minimize(self.cost)

    def _whole(self, cost: float) -> int:
        """Rounded down, but for the last digits of a float."""
        return int(min(cost / self._unit * (1 + 1e-12), _CEILING))

    def _at_least(self, amounts: Iterable[Any]) -> IntVar:
        most = self.model.new_int_var(0, _CEILING, "")
        for amount in amounts:
            self.model.add(most >= amount)
        return most

    def _on_kind(self, process: int, costs: Mapping[int, float]) -> Any:
        if len(set(costs.values())) == 1:
            return self._whole(next(iter(costs.values())))
        kinds, choice = self._board.kinds, self.seats.choice(process)
        return sum(self._whole(costs[kinds[node]]) * there for node, there in choice.items())

    def _choose_routes(self) -> None:
        """Where routes interact or trade time for cost, all of them; else those of broadcasts."""
        objective, board = self._objective, self._board
        is_timed = objective.weights[Term.CRITICAL_PATH] and len(objective.tariff.grades) > 1
        # Half the perimeter of the box around them is the length of a tree on up to three tiles.
        wide = [at for at, n in enumerate(self._nets) if len(n.members) > 2 + bool(board.lattice)]
        if len(board.tiles) > _MOST_FLOWS:
            return
        exits = objective.floor.exits
        arcs = [arc for tile in board.tiles for arc in exits(tile) if arc.end in board.index]
        every = range(len(self._nets)) if objective.problem.is_routed or is_timed else wide
        for nets in (every, wide):
            if sum(len(self._nets[n].traffic.readers) for n in nets) * len(arcs) <= _MOST_FLOWS:
                self.trees = {net: self._tree(net, arcs) for net in nets}
                return

    def _tree(self, net: int, arcs: Sequence[Arc]) -> dict[Arc, IntVar]:
        """Whether each arc is used, given that one unit flows over used arcs to each reader."""
        model, (writer, *readers) = self.model, self._nets[net].members
        used = {arc: model.new_bool_var("") for arc in arcs}
        for reader in readers:
            flow = {arc: model.new_bool_var("") for arc in arcs} if readers[1:] else used
            self._flows[net, reader] = flow
            leaving: dict[Tile, Any] = dict.fromkeys(self._board.tiles, 0)
            for arc, is_taken in flow.items():
                model.add_implication(is_taken, used[arc])
                leaving[arc.start] += is_taken
                leaving[arc.end] -= is_taken
            source, sink = self.seats.choice(writer), self.seats.choice(reader)
            for node, balance in enumerate(leaving.values()):
                model.add(balance == source.get(node, 0) - sink.get(node, 0))
        for tile in self._board.tiles:
            model.add_at_most_one(each for arc, each in used.items() if arc.end == tile)
        return used

    def _share_links(self) -> None:
        if not self._objective.problem.is_routed:
            return
        pools: defaultdict[Hashable, defaultdict[int, list[IntVar]]] = defaultdict(
            lambda: defaultdict(list)
        )
        samples = {}
        for net, used in self.trees.items():
            for arc, is_used in used.items():
                pools[arc.pool][net].append(is_used)
                samples[arc.pool] = arc
        for pool, users in pools.items():
            arc, takes = samples[pool], {net: self.model.new_bool_var("") for net in users}
            for net, arcs in users.items():
                self.model.add_max_equality(takes[net], arcs)
            if arc.lanes < len(takes):
                self.model.add(sum(takes.values()) <= int(arc.lanes))
            if arc.bandwidth < math.inf:
                shares = (min(self._nets[net].traffic.rate / arc.bandwidth, 2) for net in takes)
                steps = [int(share * _BANDWIDTH_STEPS) for share in shares]
                load = cp_model.LinearExpr.weighted_sum(list(takes.values()), steps)
                self.model.add(load <= _BANDWIDTH_STEPS)

    def _along(self, arcs: Mapping[Arc, IntVar], prices: Sequence[float]) -> Any:
        return sum(self._whole(prices[self._grade(arc)]) * each for arc, each in arcs.items())

    def _apart(self, members: Sequence[int], prices: Sequence[float]) -> Any:
        """No more than a tree from the first to the others costs."""
        if self._board.lattice:
            return self._whole(prices[0]) * self.seats.half_perimeter(tuple(members))
        unit, lengths = normalised(prices)
        nodes = np.arange(len(self._board.tiles))
        gaps = self._board.metric(lengths).between(nodes[:, None], nodes)
        with np.errstate(invalid="ignore"):
            costs = np.minimum(np.round(gaps * unit / self._unit, 3), _CEILING)
        costs = np.where(np.isfinite(gaps), costs, _CEILING + 1).astype(np.int64)
        found = self.model.new_int_var(0, _CEILING, "")
        for reader in members[1:]:
            self.seats.bound_below(found, members[0], reader, costs)
        return found

    def _link_cost(self, net: int) -> Any:
        members, prices = self._nets[net].members, self._objective.freights[net].prices
        if len(members) == 1:
            return 0
        least = least_hops(self._objective.problem, len(members)) * self._whole(min(prices))
        apart = self._apart(members, prices)
        if net in self.trees:
            cost = self._along(self.trees[net], prices)
            self.model.add(cost >= apart)
            self.model.add(cost >= least)
            return cost
        if self._board.lattice:
            return apart
        self.model.add(apart >= least)
        return apart

    def _critical_path(self) -> Any:
        objective = self._objective
        if not (haste := objective.weights[Term.CRITICAL_PATH]):
            return 0
        times = [
            self._on_kind(process, {kind: haste * each.time for kind, each in cycles.items()})
            for process, cycles in enumerate(objective.workload.cycles)
        ]
        starts = [self._at_least(()) for _ in times]
        for net, writer, reader in objective.chains.steps:
            prices = [haste * each for each in objective.freights[net].times]
            flights = [self._apart((writer, reader), prices)]
            if flow := self._flows.get((net, reader)):
                flights.append(self._along(flow, prices))
            for flight in flights:
                self.model.add(starts[reader] >= starts[writer] + times[writer] + flight)
        return self._at_least(start + time for start, time in zip(starts, times, strict=True))

    def _pressure(self) -> Any:
        objective = self._objective
        weight, sizes = objective.weights[Term.MEMORY_PRESSURE], objective.problem.sizes
        if not (weight and any(sizes)):
            return 0
        loads: list[Any] = [0] * len(self._board.tiles)
        for process in filter(sizes.__getitem__, range(len(sizes))):
            for node, is_there in self.seats.choice(process).items():
                memory = objective.floor.kinds[self._board.kinds[node]].memory
                loads[node] += self._whole(weight * sizes[process] / memory) * is_there
        return self._at_least(loads)
