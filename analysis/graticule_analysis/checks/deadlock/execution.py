"""Runs a model's schedules against each other, counting values instead of computing them.

A Kahn network reaches the same limit under every fair scheduler, so one run decides. Nodes that
might go on for ever are held to one period at a time: completing one repeats a state. Where a
stretch of the run could be done over and over, as when a deep channel fills, it is skipped.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.checks.deadlock.balance import Balance
from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.schedule import ENDLESS, NO_PORT, Tail
from graticule_analysis.checks.deadlock.waits import Knot, Wait, knot_among
from graticule_analysis.checks.deadlock.wiring import links

BUDGET = 1_500_000  # transfers along a link, for one system
_MOST_LOGGED = 100_000
_WORK_BETWEEN_CHECKPOINTS = 5_000

Transfer = tuple[int, int, tuple[int, ...]]
"""A wire, and the values that its writer and each reader have moved along it by then."""


class Repetition(NamedTuple):
    """The latest `length` transfers happen `times` more."""

    length: int
    times: int


@dataclass(frozen=True, slots=True)
class Outcome:
    knot: Knot  # empty if there is none
    waits: tuple[Wait, ...]
    is_settled: bool  # every node has stopped for good or is known to repeat
    positions: tuple[int, ...]  # the events that each node has completed
    laps: tuple[int, ...]  # how many of those, at the end, are known to repeat for ever
    log: tuple[Transfer | Repetition, ...] | None  # None if it is too long
    work: int


class _Mark(NamedTuple):
    """An earlier state of the run."""

    positions: list[int]
    sent: list[int]
    taken: list[tuple[int, ...]]
    logged: int


class Execution:
    """A wire without readers stands for the outside, and never makes its node wait."""

    def __init__(self, model: Model, budget: int, checkpoint: Callable[[], None]) -> None:
        size = len(model.schedules)
        self.positions = [0] * size
        self.work = 0
        self._model = model
        self._budget = budget
        self._checkpoint = checkpoint
        self._index = [0] * size  # of each node's current run
        self._port = [NO_PORT] * size
        self._left = [0] * size  # events in the current run
        self._limit = [ENDLESS] * size
        self._offers_at_limit = [True] * size
        self._ended = [False] * size
        self._sent = [0] * len(model.wires)
        self._taken = [(0,) * len(wire.readers) for wire in model.wires]
        self._wire_at: list[dict[int, int]] = [{} for _ in model.schedules]
        for index, wire in enumerate(model.wires):
            for process, port in (wire.writer, *wire.readers):
                self._wire_at[process][port] = index
        self._pending: dict[int, None] = {}
        self._log: list[Transfer | Repetition] = []
        for process in range(size):
            self._seek(process, 0)

    def outcome(self, balance: Balance) -> Outcome:
        schedules, positions = self._model.schedules, self.positions
        laps = [0] * len(schedules)
        unproved = list(balance.periods)
        patience = 1
        while True:
            before = positions.copy()
            for period in unproved:
                self.work += len(period)
                for node, cycles in period.items():
                    self.hold(node, before[node] + cycles * schedules[node].cycle_events * patience)
            is_quiet = self.run()
            waits = tuple(self._waits())
            knot = knot_among(waits)
            periods, unproved = unproved, []
            for period in periods:
                if all(
                    self._is_held(n) and before[n] >= schedules[n].prefix_events for n in period
                ):
                    for node in period:
                        laps[node] = positions[node] - before[node]
                else:
                    unproved.append(period)
            is_settled = is_quiet and not any(self._is_held(n) for each in unproved for n in each)
            if knot or is_settled or self.work > self._budget:
                break
            patience *= 2
        log = tuple(self._log) if len(self._log) < _MOST_LOGGED else None
        return Outcome(knot, waits, is_settled, tuple(positions), tuple(laps), log, self.work)

    def hold(self, process: int, position: int, offering: bool = True) -> None:
        """Lets a node go no further. Unless it is `offering`, it does not even start a `send`."""
        self._limit[process], self._offers_at_limit[process] = position, offering
        self._wake(process)

    def run(self) -> bool:
        """Goes on until nothing can move, or else gives False once the budget is spent."""
        pause = max(8, (len(self.positions) + len(self._sent)) // 2)
        mark, looks, patience = None, 0, 2
        next_look, next_checkpoint = self.work + 4 * pause, self.work + _WORK_BETWEEN_CHECKPOINTS
        while self._pending and self.work <= self._budget:
            for wire in list(self._pending):
                del self._pending[wire]
                self._transfer(wire)
            if self.work >= next_look:
                next_look, looks = self.work + pause, looks + 1
                if mark and self._repeat_since(mark):
                    mark, looks, patience = None, 0, 2
                elif looks >= patience:
                    # Brent's way of finding a period: the mark stays for ever longer.
                    state = self.positions.copy(), self._sent.copy(), self._taken.copy()
                    mark, looks, patience = _Mark(*state, len(self._log)), 0, patience * 2
            if self.work >= next_checkpoint:
                next_checkpoint = self.work + _WORK_BETWEEN_CHECKPOINTS
                self._checkpoint()
        return not self._pending

    def _is_held(self, process: int) -> bool:
        return self.positions[process] == self._limit[process]

    def _transfer(self, index: int) -> None:
        """Moves as many values along a wire as its nodes' current runs allow."""
        depth, (writer, write_port), readers = self._model.wires[index]
        ports, left, limit, positions = self._port, self._left, self._limit, self.positions
        before, earlier = self._sent[index], self._taken[index]
        self.work += len(readers) or 1
        reach = list(earlier)
        for number, (reader, port) in enumerate(readers):
            if ports[reader] == port:
                reach[number] += min(left[reader], limit[reader] - positions[reader])
        sent = visible = before
        if ports[writer] == write_port:
            most = before + min(left[writer], limit[writer] - positions[writer])
            sent = visible = min(most, min(reach) + depth) if reach else most
            is_sending = depth == 0 and sent < before + left[writer]
            if is_sending and (sent < most or self._offers_at_limit[writer]):
                visible += 1
            if sent > before:
                self._sent[index] = sent
                self._advance(writer, sent - before)
        has_moved = sent > before
        for number, (reader, port) in enumerate(readers):
            count = min(reach[number], visible) - earlier[number]
            if count > 0:
                has_moved = True
                self._advance(reader, count)
                reach[number] = earlier[number] + count
            else:
                reach[number] = earlier[number]
            if self._ended[writer] and ports[reader] == port and reach[number] == sent:
                self._end(reader)
        if has_moved:
            taken = self._taken[index] = tuple(reach)
            if len(self._log) < _MOST_LOGGED:
                self._log.append((index, sent, taken))

    def _advance(self, process: int, count: int) -> None:
        self.positions[process] += count
        self._left[process] -= count
        if self._left[process]:
            return
        schedule, index = self._model.schedules[process], self._index[process] + 1
        if len(schedule.cycle) < 2:
            self._seek(process, self.positions[process])
            return
        index = self._index[process] = index if index < len(schedule.runs) else len(schedule.prefix)
        self._port[process], self._left[process] = schedule.runs[index]
        self._pending[self._wire_at[process][self._port[process]]] = None

    def _seek(self, process: int, position: int) -> None:
        schedule = self._model.schedules[process]
        self.positions[process] = position
        self._index[process], self._port[process], self._left[process] = schedule.locate(position)
        if self._port[process] == NO_PORT and schedule.tail is Tail.ENDS:
            self._end(process)
        self._wake(process)

    def _end(self, process: int) -> None:
        self._ended[process], self._port[process] = True, NO_PORT
        self._pending.update(dict.fromkeys(self._wire_at[process].values()))

    def _wake(self, process: int) -> None:
        if (port := self._port[process]) != NO_PORT:
            self._pending[self._wire_at[process][port]] = None

    def _repeat_since(self, mark: _Mark) -> bool:
        """Does what has been done since the mark again, as often as it surely can be."""
        times = ENDLESS
        for bound in self._repetition_bounds(mark):
            if (times := min(times, bound)) < 2:
                return False
        if times > ENDLESS >> 64 or self.positions == mark.positions:
            return False
        for wire, (sent, taken) in enumerate(zip(mark.sent, mark.taken, strict=True)):
            if (sent, taken) != (self._sent[wire], self._taken[wire]):
                self._sent[wire] += times * (self._sent[wire] - sent)
                pairs = zip(self._taken[wire], taken, strict=True)
                self._taken[wire] = tuple(now + times * (now - then) for now, then in pairs)
                self._pending[wire] = None
        for node, (then, now) in enumerate(zip(mark.positions, self.positions, strict=True)):
            if now > then:
                self._seek(node, now + times * (now - then))
        self.work += len(self.positions)
        if len(self._log) < _MOST_LOGGED:
            self._log.append(Repetition(len(self._log) - mark.logged, times))
        return True

    def _repetition_bounds(self, mark: _Mark) -> Iterator[int]:
        for wire, (depth, _, _) in enumerate(self._model.wires):
            sent = self._sent[wire] - mark.sent[wire]
            for then, now in zip(mark.taken[wire], self._taken[wire], strict=True):
                fill, growth = mark.sent[wire] - then, sent - (now - then)
                if growth > 0:
                    yield (depth - fill - sent) // growth
                elif growth < 0:
                    yield (fill - (now - then)) // -growth
        for node, (then, now) in enumerate(zip(mark.positions, self.positions, strict=True)):
            if stride := now - then:
                yield 0 if self._ended[node] else (self._limit[node] - now) // stride
                yield (self._model.schedules[node].repeats_for(then, stride) - 1) // stride

    def _waits(self) -> Iterator[Wait]:
        counts = (taken for readers in self._taken for taken in readers)
        for link, taken in zip(links(self._model.wires), counts, strict=True):
            wire, (writer, write_port), (reader, read_port) = link
            depth, sent = self._model.wires[wire].depth, self._sent[wire]
            is_sending = self._port[writer] == write_port
            is_receiving = self._port[reader] == read_port
            visible = sent + (is_sending and depth == 0)
            if is_sending and sent >= taken + depth and not is_receiving:
                yield Wait(link, True, self._ended[reader], self._wanted(writer))
            elif is_receiving and taken >= visible and not self._ended[writer]:
                yield Wait(link, False, False, self._wanted(reader))

    def _wanted(self, process: int) -> int:
        return self._left[process] if self._left[process] < ENDLESS // 2 else 1
