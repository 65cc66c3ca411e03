"""Runs a model's schedules against each other, counting values instead of computing them.

A Kahn network reaches the same limit under every fair scheduler, so one run decides. Nodes that
might go on for ever are held to one period at a time: completing one repeats a state.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.checks.deadlock.balance import Balance
from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.schedule import Tail, events
from graticule_analysis.checks.deadlock.wiring import End, Link, links

_ENDLESS = 1 << 200
_NO_PORT = -1


class Wait(NamedTuple):
    """A node that cannot move until the other end of a link does."""

    link: Link
    is_send: bool
    wanted: int  # values that it will go on to move before it turns to another port
    is_abandoned: bool  # the reader has ended

    @property
    def blocked(self) -> End:
        return self.link.writer if self.is_send else self.link.reader

    @property
    def awaited(self) -> End:
        return self.link.reader if self.is_send else self.link.writer


@dataclass(frozen=True, slots=True)
class Outcome:
    knot: tuple[Wait, ...]  # a cycle of waits, or one abandoned send; empty if there is neither
    waits: tuple[Wait, ...]
    is_settled: bool  # every node has stopped for good or is known to repeat
    positions: tuple[int, ...]  # the events that each node has completed
    work: int


def execute(model: Model, balance: Balance, budget: int) -> Outcome:
    return _Execution(model, budget).outcome(balance)


class _Node:
    __slots__ = ("ended", "index", "left", "limit", "port", "position", "starting")

    def __init__(self) -> None:
        self.starting = True  # in its prefix
        self.ended = False
        self.index = -1  # of the current run
        self.port = _NO_PORT
        self.left = 0  # events in the current run
        self.position = 0
        self.limit = _ENDLESS

    def wanted(self) -> int:
        return self.left if self.left < _ENDLESS // 2 else 1


class _Execution:
    def __init__(self, model: Model, budget: int) -> None:
        self._model = model
        self._budget = budget
        self._work = 0
        self._nodes = [_Node() for _ in model.schedules]
        self._sent = [0] * len(model.wires)
        self._taken = [[0] * len(wire.readers) for wire in model.wires]
        self._wire_at: list[dict[int, int]] = [{} for _ in model.schedules]
        for index, wire in enumerate(model.wires):
            for process, port in (wire.writer, *wire.readers):
                self._wire_at[process][port] = index
        self._pending: deque[int] = deque()
        self._is_pending = [False] * len(model.wires)
        for process in range(len(self._nodes)):
            self._next_run(process)

    def outcome(self, balance: Balance) -> Outcome:
        lengths: list[int] = self._model.of_cycles(events)
        unproved = list(balance.periods)
        patience = 1
        while True:
            started = [self._allow(period, lengths, patience) for period in unproved]
            self._run()
            waits = tuple(self._waits())
            knot = knot_among(waits)
            unproved = [
                period
                for period, is_started in zip(unproved, started, strict=True)
                if not (is_started and all(map(self._is_held, period)))
            ]
            is_settled = not self._pending and not any(
                self._is_held(process) for period in unproved for process in period
            )
            if knot or is_settled or self._work > self._budget:
                break
            patience *= 2
        positions = tuple(node.position for node in self._nodes)
        return Outcome(knot, waits, is_settled, positions, self._work)

    def _allow(self, period: dict[int, int], lengths: list[int], patience: int) -> bool:
        """Lets these nodes run on for whole periods, and tells whether all have started up."""
        for process, cycles in period.items():
            node = self._nodes[process]
            node.limit = node.position + cycles * lengths[process] * patience
            self._wake(process)
        self._work += len(period)
        return not any(self._nodes[process].starting for process in period)

    def _is_held(self, process: int) -> bool:
        return self._nodes[process].position == self._nodes[process].limit

    def _run(self) -> None:
        while self._pending and self._work <= self._budget:
            wire = self._pending.popleft()
            self._is_pending[wire] = False
            self._transfer(wire)

    def _transfer(self, index: int) -> None:
        """Moves as many values along a wire as its nodes' current runs allow."""
        depth, (writing, write_port), readers = self._model.wires[index]
        nodes, taken, before = self._nodes, self._taken[index], self._sent[index]
        self._work += len(readers)
        writer = nodes[writing]
        reach = [
            count + min(node.left, node.limit - node.position)
            if (node := nodes[process]).port == port
            else count
            for (process, port), count in zip(readers, taken, strict=True)
        ]
        sent = visible = before
        if writer.port == write_port:
            sent = min(before + writer.left, before + writer.limit - writer.position)
            sent = visible = self._sent[index] = min(sent, min(reach) + depth)
            if depth == 0 and sent < before + writer.left:
                visible += 1
            if sent > before:
                self._advance(writing, sent - before)
        for number, (process, port) in enumerate(readers):
            count = min(reach[number], visible) - taken[number]
            if count > 0:
                taken[number] += count
                self._advance(process, count)
            if writer.ended and nodes[process].port == port and taken[number] == sent:
                self._end(process)

    def _advance(self, process: int, count: int) -> None:
        node = self._nodes[process]
        node.position += count
        node.left -= count
        if not node.left:
            self._next_run(process)

    def _next_run(self, process: int) -> None:
        node, schedule = self._nodes[process], self._model.schedules[process]
        node.index += 1
        runs = schedule.prefix if node.starting else schedule.cycle
        if node.index == len(runs):
            node.starting, node.index, runs = False, 0, schedule.cycle
        if runs:
            node.port, node.left = runs[node.index]
            if len(runs) == 1 and not node.starting:
                node.left = _ENDLESS
            self._wake(process)
        elif schedule.tail is Tail.ENDS:
            self._end(process)
        else:
            node.port = _NO_PORT

    def _end(self, process: int) -> None:
        node = self._nodes[process]
        node.ended, node.port = True, _NO_PORT
        for wire in self._wire_at[process].values():
            self._enqueue(wire)

    def _wake(self, process: int) -> None:
        port = self._nodes[process].port
        if port != _NO_PORT:
            self._enqueue(self._wire_at[process][port])

    def _enqueue(self, wire: int) -> None:
        if not self._is_pending[wire]:
            self._is_pending[wire] = True
            self._pending.append(wire)

    def _waits(self) -> Iterator[Wait]:
        counts = (taken for readers in self._taken for taken in readers)
        for link, taken in zip(links(self._model.wires), counts, strict=True):
            writer, reader = self._nodes[link.writer.process], self._nodes[link.reader.process]
            depth, sent = self._model.wires[link.wire].depth, self._sent[link.wire]
            is_sending = writer.port == link.writer.port
            is_receiving = reader.port == link.reader.port
            visible = sent + (is_sending and depth == 0)
            if is_sending and sent >= taken + depth and not is_receiving:
                yield Wait(link, True, writer.wanted(), reader.ended)
            elif is_receiving and taken >= visible and not writer.ended:
                yield Wait(link, False, reader.wanted(), False)


def knot_among(waits: tuple[Wait, ...]) -> tuple[Wait, ...]:
    return _wait_cycle(waits) or next(((wait,) for wait in waits if wait.is_abandoned), ())


def _wait_cycle(waits: tuple[Wait, ...]) -> tuple[Wait, ...]:
    """The shortest cycle through the first node that is found to lie on one."""
    leaving: dict[int, list[Wait]] = {}
    arriving: dict[int, list[int]] = {}
    for wait in waits:
        leaving.setdefault(wait.blocked.process, []).append(wait)
        arriving.setdefault(wait.awaited.process, []).append(wait.blocked.process)
    stuck = {process: len(own) for process, own in leaving.items()}
    released = [process for process in arriving if process not in stuck]
    for process in released:
        for waiter in arriving.get(process, ()):
            stuck[waiter] -= 1
            if not stuck[waiter]:
                del stuck[waiter]
                released.append(waiter)
    if not stuck:
        return ()
    start, visited = min(stuck), set()
    while start not in visited:
        visited.add(start)
        start = next(w.awaited.process for w in leaving[start] if w.awaited.process in stuck)
    return _cycle_through(start, leaving)


def _cycle_through(start: int, leaving: dict[int, list[Wait]]) -> tuple[Wait, ...]:
    arrivals: dict[int, Wait] = {}
    pending = deque([start])
    while start not in arrivals:
        for wait in leaving.get(pending.popleft(), ()):
            if wait.awaited.process not in arrivals:
                arrivals[wait.awaited.process] = wait
                pending.append(wait.awaited.process)
    cycle = [arrivals[start]]
    while cycle[-1].blocked.process != start:
        cycle.append(arrivals[cycle[-1].blocked.process])
    cycle.reverse()
    first = min(range(len(cycle)), key=lambda at: cycle[at].blocked.process)
    return (*cycle[first:], *cycle[:first])
