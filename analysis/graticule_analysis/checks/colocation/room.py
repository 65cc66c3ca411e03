"""What a placement in the making has taken: of the nodes, and of their ports and links."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from graticule_analysis.checks.colocation.hosting import Hosting
from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.hardware.floor import Amount, Arc, Tile, limit

Route = tuple[Arc, ...]  # a tree, in which each arc comes after the one that leads to it

_ROUTING_ROUNDS = 8
_BUDGET_A_PROCESS = 200  # tiles and links looked at
_LEAST_BUDGET = 20_000


def budget_for(problem: Problem) -> int:
    return _LEAST_BUDGET + _BUDGET_A_PROCESS * (len(problem.sizes) + len(problem.streams))


class Room:
    """Slots and memory. It keeps scarce kinds of node for the units that can go nowhere else."""

    def __init__(self, hosting: Hosting) -> None:
        self.bytes: Counter[Tile] = Counter()
        self.slots: Counter[Tile] = Counter()
        self._hosting, self._floor = hosting, hosting.problem.floor
        needed: Counter[frozenset[int]] = Counter()
        for unit, domain in zip(hosting.units, hosting.domains, strict=True):
            needed[domain] += len(unit)
        every = self._floor.kinds
        self._spare = {
            kinds: sum(every[kind].nodes * every[kind].slots for kind in kinds)
            - sum(slots for domain, slots in needed.items() if domain <= kinds)
            for kinds in hosting.unions(range(len(hosting.units)))
        }
        self._eaten_into = {
            (domain, kind): [k for k in self._spare if kind in k and not domain <= k]
            for domain in needed
            for kind in domain
        }

    def admits(self, unit: int, kind: int) -> bool:
        reserves = self._eaten_into.get((self._hosting.domains[unit], kind))
        slots = len(self._hosting.units[unit])
        return reserves is not None and all(self._spare[each] >= slots for each in reserves)

    def fits(self, unit: int, tile: Tile) -> bool:
        if (kind := self._floor.kind_at(tile)) is None:
            return False
        node, hosting = self._floor.kinds[kind], self._hosting
        return (
            self.slots.get(tile, 0) + len(hosting.units[unit]) <= node.slots
            and self.bytes.get(tile, 0) + hosting.sizes[unit] <= node.memory
            and self.admits(unit, kind)
        )

    def load(self, unit: int, tile: Tile, sign: int = 1) -> None:
        slots = sign * len(self._hosting.units[unit])
        self.bytes[tile] += sign * self._hosting.sizes[unit]
        self.slots[tile] += slots
        for kinds in self._eaten_into[self._hosting.domains[unit], self._floor.kind_at(tile) or 0]:
            self._spare[kinds] -= slots


class Carriage:
    """Ports, lanes and bandwidth. What was taken last can be given back."""

    def __init__(self, problem: Problem) -> None:
        self.budget = budget_for(problem)
        self.routes: list[list[Arc]] = [[] for _ in problem.streams]
        self._problem, self._floor = problem, problem.floor
        self._users: defaultdict[Hashable, set[int]] = defaultdict(set)  # of each pool and port
        self._rates: defaultdict[Hashable, Amount] = defaultdict(int)
        self._taken: list[tuple[int, Hashable | None]] = []  # None for the last arc of its route

    @property
    def mark(self) -> int:
        return len(self._taken)

    def release(self, mark: int) -> None:
        while len(self._taken) > mark:
            stream, pool = self._taken.pop()
            if pool is None:
                self.routes[stream].pop()
            else:
                self._users[pool].remove(stream)
                self._rates[pool] -= self._problem.streams[stream].rate

    def connect(self, stream: int, writer: Tile, reader: Tile) -> bool:
        """After a failure, some of it may be taken."""
        if not self._floor.is_near(writer, reader) and not (
            self._port(stream, writer, False) and self._port(stream, reader, True)
        ):
            return False
        return not self._problem.is_routed or self._extend(stream, writer, reader)

    def _port(self, stream: int, tile: Tile, is_inward: bool) -> bool:
        node_class = self._floor.kinds[self._floor.kind_at(tile) or 0].node_class
        port = "port", tile, is_inward
        self._take(stream, port)
        most = node_class.fan_in if is_inward else node_class.fan_out
        return len(self._users[port]) <= limit(most)

    def _take(self, stream: int, pool: Hashable) -> None:
        if stream not in self._users[pool]:
            self._users[pool].add(stream)
            self._rates[pool] += self._problem.streams[stream].rate
            self._taken.append((stream, pool))

    def _has_room(self, stream: int, arc: Arc) -> bool:
        users, rate = self._users.get(arc.pool, ()), self._problem.streams[stream].rate
        return stream in users or (
            len(users) < arc.lanes
            and (not rate or self._rates.get(arc.pool, 0) + rate <= arc.bandwidth)
        )

    def _extend(self, stream: int, writer: Tile, reader: Tile) -> bool:
        """By a way that has room, found backwards from the reader by A*."""
        tree = {writer, *(arc.end for arc in self.routes[stream])}
        onward: dict[Tile, Arc | None] = {reader: None}
        pending = [(0, 0, reader)]
        while pending and self.budget >= 0:
            _, negated_hops, tile = heapq.heappop(pending)  # of equals, the furthest along
            if tile in tree:
                while arc := onward[tile]:
                    self._take(stream, arc.pool)
                    self.routes[stream].append(arc)
                    self._taken.append((stream, None))
                    tile = arc.end
                return True
            self.budget -= 1
            for arc in self._floor.entries(tile):
                if arc.start not in onward and self._has_room(stream, arc):
                    onward[arc.start], hops = arc, 1 - negated_hops
                    left = abs(arc.start[0] - writer[0]) + abs(arc.start[1] - writer[1])
                    heapq.heappush(pending, (hops + left, -hops, arc.start))
        return False


def routed(problem: Problem, tiles: Sequence[Tile]) -> tuple[Route, ...] | None:
    """The heaviest streams go first, but one that finds no way goes before them the next time."""
    streams, carriage = problem.streams, Carriage(problem)
    order = sorted(range(len(streams)), key=lambda index: -streams[index].rate)

    def connects(index: int) -> bool:
        writer, readers = streams[index].writer, streams[index].readers
        return all(carriage.connect(index, tiles[writer], tiles[each]) for each in readers)

    for _ in range(_ROUTING_ROUNDS):
        if (stuck := next((index for index in order if not connects(index)), None)) is None:
            return tuple(map(tuple, carriage.routes))
        carriage.release(0)
        order.remove(stuck)
        order.insert(0, stuck)
    return None


def leading_to(tree: Sequence[Arc], sinks: Iterable[Tile]) -> Route:
    """The arcs on the way to a sink. Those of `tree` are in order, outward from its root."""
    wanted, kept = set(sinks), []
    for arc in reversed(tree):
        if arc.end in wanted:
            wanted.add(arc.start)
            kept.append(arc)
    return tuple(reversed(kept))
