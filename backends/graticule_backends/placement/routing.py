"""Routes every channel, a broadcast as a tree, within the links' lanes and bandwidth.

This is McMurchie and Ebeling's negotiated congestion: each channel takes its cheapest route, and an
overloaded link grows dearer until enough of them have gone another way.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from typing import NamedTuple

from graticule_analysis.checks.colocation.room import Route, leading_to
from graticule_analysis.hardware.floor import Arc, Tile
from graticule_analysis.tariff import Tariff
from graticule_backends.placement.board import Board
from graticule_backends.placement.objective import Objective
from graticule_backends.placement.trees import MOST_READERS, branches

_MOST_ROUNDS = 60
_MOST_NEGOTIATED = 1_500_000  # tiles visited after the first round
_GROWTH = 1.4  # of the price of overloading a link, in each round
_HASTE = 1 + 1e-6  # of two equal ways, the one that has come further is followed first


class Routing(NamedTuple):
    routes: tuple[Route, ...]
    blocked: frozenset[int]  # the nets that have no route, or one over an overloaded link


class Router:
    """`prices` has, for each net, those of the grades of link. `lengths` is roughly like each."""

    def __init__(
        self,
        objective: Objective,
        board: Board,
        lengths: tuple[float, ...],
        prices: Sequence[tuple[float, ...]],
    ) -> None:
        self._floor, self._grade = objective.floor, objective.tariff.grade
        self._nets, self._is_bound = objective.workload.nets, objective.problem.is_routed
        self._board, self._metric = board, board.metric(lengths)
        self._distance = board.distance(lengths)
        scaled = {each: _no_shorter(each, lengths) for each in set(prices)}
        self._prices = [scaled[each] for each in prices]
        self._users: Counter[Hashable] = Counter()
        self._rates: defaultdict[Hashable, Fraction] = defaultdict(Fraction)
        self._history: Counter[Hashable] = Counter()
        self._penalty = 0.0
        self._visited = 0

    def route(self, tiles: Sequence[Tile]) -> Routing:
        """A router is used once."""
        routes: list[Route] = []
        for net in range(len(self._nets)):
            if (route := self._tree(net, tiles)) is None:
                return Routing((), frozenset((net,)))
            routes.append(route)
            self._load(net, route, 1)
        self._visited, self._penalty = 0, 0.5
        for _ in range(_MOST_ROUNDS):
            if not (blocked := self._blocked(routes)) or self._visited > _MOST_NEGOTIATED:
                break
            self._history.update({a.pool for n in blocked for a in routes[n] if self._is_over(a)})
            for net in blocked:
                if any(map(self._is_over, routes[net])):
                    self._load(net, routes[net], -1)
                    routes[net] = self._tree(net, tiles) or ()
                    self._load(net, routes[net], 1)
            self._penalty *= _GROWTH
        if blocked := self._blocked(routes):
            return Routing(tuple(routes), frozenset(blocked))
        if self._history:
            self._shorten(routes, tiles)
        return Routing(tuple(routes), frozenset())

    def _shorten(self, routes: list[Route], tiles: Sequence[Tile]) -> None:
        """Takes back detours round links that have since been freed."""
        self._history.clear()
        self._penalty = math.inf
        for net, route in enumerate(routes):
            self._load(net, route, -1)
            options = (route, self._tree(net, tiles) or route)
            prices = self._prices[net]
            routes[net] = min(options, key=lambda each: sum(prices[self._grade(a)] for a in each))
            self._load(net, routes[net], 1)

    def _blocked(self, routes: Sequence[Route]) -> list[int]:
        if not self._is_bound:
            return []
        return [net for net, route in enumerate(routes) if any(map(self._is_over, route))]

    def _load(self, net: int, route: Route, sign: int) -> None:
        rate = self._nets[net].traffic.rate
        for pool in {arc.pool for arc in route}:
            self._users[pool] += sign
            if rate:
                self._rates[pool] += sign * rate

    def _is_over(self, arc: Arc) -> bool:
        return self._users[arc.pool] > arc.lanes or self._rates.get(arc.pool, 0) > arc.bandwidth

    def _surcharge(self, net: int, arc: Arc) -> float:
        rate, excess = self._nets[net].traffic.rate, self._users[arc.pool] + 1 - arc.lanes
        if rate and self._rates[arc.pool] + rate > arc.bandwidth:
            excess = max(excess, 1)
        return self._history[arc.pool] / 2 + (self._penalty * excess if excess > 0 else 0.0)

    def _tree(self, net: int, tiles: Sequence[Tile]) -> Route | None:
        source, *sinks = dict.fromkeys(tiles[member] for member in self._nets[net].members)
        if len(sinks) == 1 and self._floor.is_plain and not self._penalty:
            return tuple(self._staircase(source, sinks[0]))
        tree: dict[Tile, Arc | None] = {source: None}
        for toward, goal in self._legs(source, sinks):
            path = self._path(net, tree, toward, goal)
            if path is None:
                return None
            tree.update((arc.end, arc) for arc in path)
        return pruned(tree, sinks)

    def _staircase(self, tile: Tile, goal: Tile) -> Iterator[Arc]:
        """On a plain grid any step closer will do, so it takes the link with fewer users."""
        while tile != goal:
            arc = min(self._floor.steps_toward(tile, goal), key=lambda it: self._users[it.pool])
            yield arc
            tile = arc.end

    def _legs(self, source: Tile, sinks: Sequence[Tile]) -> Iterable[tuple[Tile | None, Tile]]:
        """Where to lead the tree in turn, and from about where."""
        board = self._board
        if len(sinks) == 1:
            return [(source, sinks[0])]
        nearest = sorted(sinks, key=lambda sink: self._distance(source, sink))
        is_plain = not (1 < len(sinks) <= MOST_READERS) or self._distance(source, nearest[-1]) <= 1
        if is_plain or self._penalty or not all(each in board.index for each in (source, *sinks)):
            return [(None, sink) for sink in nearest]
        paths = branches(self._metric, [board.index[each] for each in (source, *sinks)])
        # The last are already reached, unless the board hid the way to them.
        return [*((board.tiles[a], board.tiles[b]) for a, b in paths), *((None, s) for s in sinks)]

    def _path(
        self, net: int, tree: Mapping[Tile, object], toward: Tile | None, goal: Tile
    ) -> list[Arc] | None:
        """A* from the goal back to the tree. Of equal links it takes the one with fewer users."""
        prices, grade, users = self._prices[net], self._grade, self._users
        distance: Callable[[Tile, Tile], float] = self._distance if toward else lambda *_: 0.0
        costs, onward = {goal: 0.0}, dict[Tile, Arc]()
        pending = [(0.0, 0, 0.0, goal)]
        while pending:
            _, _, cost, tile = heappop(pending)
            if tile in tree:
                return list(_followed(onward, tile))
            self._visited += 1
            for arc in self._floor.entries(tile) if cost <= costs[tile] else ():
                total = cost + prices[grade(arc)]
                if self._penalty:
                    total += self._surcharge(net, arc)
                if total < costs.get(arc.start, math.inf):
                    costs[arc.start], onward[arc.start] = total, arc
                    left = 0.0 if arc.start in tree else distance(toward or goal, arc.start)
                    entry = round(total + left * _HASTE, 9), users[arc.pool], total, arc.start
                    heappush(pending, entry)
        return None


def pruned(tree: Mapping[Tile, Arc | None], sinks: Iterable[Tile]) -> Route:
    """The arcs that lead to a sink. `tree` has the arc into each tile, outward from the root."""
    return leading_to([*filter(None, tree.values())], sinks)


def boarding_once(tariff: Tariff, route: Route) -> Route:
    """Where a tree takes a bus again, the tile that first took it sends there instead."""
    boarded: dict[Hashable, Tile] = {}
    arcs = []
    for arc in route:
        first = boarded.setdefault(arc.pool, arc.start)
        ways = tariff.floor.entries(arc.end) if first != arc.start else ()
        direct = (it for it in ways if (it.start, it.pool) == (first, arc.pool))
        arcs.append(next((it for it in direct if tariff.grade(it) == tariff.grade(arc)), arc))
    return tuple(arcs)


def _followed(onward: Mapping[Tile, Arc], tile: Tile) -> Iterator[Arc]:
    while tile in onward:
        yield onward[tile]
        tile = onward[tile].end


def _no_shorter(prices: Sequence[float], lengths: Sequence[float]) -> tuple[float, ...]:
    """In proportion, but none below its length, so that distances never overestimate."""
    least = min(price / length for price, length in zip(prices, lengths, strict=True))
    return tuple(price / least for price in prices)
