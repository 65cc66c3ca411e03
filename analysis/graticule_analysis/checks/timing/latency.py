"""Bounds on the time from the newest input that a value depends on until it leaves the system."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import islice
from typing import NamedTuple

from graticule_analysis.budget import OutOfBudgetError
from graticule_analysis.checks.deadlock.wiring import End, links
from graticule_analysis.checks.timing.cycles import CriticalCycle
from graticule_analysis.checks.timing.events import ARRIVED, DONE, Arc, Event, Order
from graticule_analysis.checks.timing.figures import Bound, Cause, Figure, Share, gathered
from graticule_analysis.checks.timing.model import Course
from graticule_analysis.checks.timing.throughput import Pace

_MOST_READERS = 4  # of inputs, that are told apart on the way to one event
_BETWEEN_CHECKPOINTS = 8192


class _Path(NamedTuple):
    """The longest way to an event from the read of an input at `position`."""

    position: int
    length: int
    arc: Arc | None = None
    before: _Path | None = None

    def bound(self) -> Bound:
        shares, path = [], self
        while path.arc and path.before:
            shares.append(path.arc.share(path.arc.least))
            path = path.before
        return Bound(gathered(reversed(shares)))


_UNSURE, _OTHERS = -1, -2
_Paths = Mapping[int, _Path]
"""From each node's latest read of an input. Any of them may be the newest, so the shortest counts.
One that may not have happened is under _UNSURE, and the shortest of too many under _OTHERS."""


def latencies(
    order: Order, course: Course, paces: Sequence[Pace], budget: int
) -> dict[End, tuple[Figure, Figure]]:
    """The worst and the first, for each output that an input may lead to."""
    model, cycles = order.model, course.cycles
    reach = {
        node: course.stops.get(node, len(each.prefix) + 2 * cycles.get(node, 0) * len(each.cycle))
        for node, each in enumerate(model.profiles)
    }
    ends = [end for end in model.outputs if end.process in model.fed]
    ends = [end for end in ends if next(_sends(order, end, reach[end.process]), None)]
    shortest, longest = _Shortest(order, budget), _Longest(order, course, budget)
    steady = {end: most for each in paces for end, most in _steady(order, each, ends, budget)}
    found = {}
    for end in ends:
        first, worst = shortest.of(_sends(order, end, reach[end.process]))
        most = None
        if (start := longest.start_up) is not None:
            if end.process in course.stops or not model.profiles[end.process].rates[end.port]:
                most = Bound((start,))
            elif later := steady.get(end):
                most = Bound((*later.shares, start), 1, later.timetable)
        bounds = filter(None, (most, first and first[0] and longest.until(first[0])))
        first_most = min(bounds, key=lambda each: each.value, default=None)
        found[end] = Figure(worst, most), Figure(first[1] if first else Bound(()), first_most)
    return found


def _sends(order: Order, end: End, reach: int) -> Iterator[Event]:
    acts = enumerate(islice(order.model.profiles[end.process].acts(), min(reach, 1 << 32)))
    return (order.departure(end.process, at) for at, act in acts if act.port == end.port)


class _Shortest:
    """A value takes at least as long as its longest way from its input, with nothing in the way."""

    def __init__(self, order: Order, budget: int) -> None:
        self._order = order
        self._budget = budget
        self._paths: dict[Event, _Paths] = {}

    def of(self, sends: Iterable[Event]) -> tuple[tuple[Event | None, Bound] | None, Bound]:
        """The first send that has a latency, if that is certain, with its bound; and the worst."""
        first, worst, is_first = None, _Path(0, 0), True
        with suppress(OutOfBudgetError):
            for send in sends:
                self._order.evaluate([send], self._paths, self._rule, self._budget, True)
                paths = self._paths[send]
                is_sure = self._order.model.profiles[send[1]].act(send[2]).is_sure
                if is_sure and paths.keys() - {_UNSURE}:
                    path = min(paths.values(), key=lambda each: each.length)
                    first = (send, path.bound()) if is_first else first
                    worst = path if path.length > worst.length else worst
                is_first = is_first and not paths
        return first, worst.bound()

    def _rule(self, event: Event, arcs: list[Arc]) -> _Paths:
        kind, node, position = event
        paths: dict[int, _Path] = {}
        if kind == DONE and position >= 0:
            act = self._order.model.profiles[node].act(position)
            if (node, act.port) in self._order.model.inputs:
                if act.is_sure:
                    return {node: _Path(position, 0)}
                paths[_UNSURE] = _Path(0, 0)
        for arc in arcs:
            for reader, before in self._paths[arc.tail].items():
                path = _Path(before.position, before.length + arc.least, arc, before)
                if reader not in paths and len(paths) >= _MOST_READERS and reader != _UNSURE:
                    reader = _OTHERS
                rival = paths.setdefault(reader, path)
                if path[:2] > rival[:2] if reader >= 0 else path.length < rival.length:
                    paths[reader] = path
        return paths


class _Longest:
    """The latest that events can happen, counted from the soonest that an input can be read."""

    def __init__(self, order: Order, course: Course, budget: int) -> None:
        self._order = order
        self._budget = budget
        self._times: dict[Event, int] = {}
        self._first_read = min(self._first_reads(), default=0)
        self.start_up: Share | None = None  # by when every node is in its cycle, or has stopped
        with suppress(OutOfBudgetError):
            self.start_up = self._since_first_read(max(self._settling(course), default=0))

    def until(self, event: Event) -> Bound | None:
        with suppress(OutOfBudgetError):
            return Bound((self._since_first_read(self._time(event)),))
        return None

    def _since_first_read(self, time: int) -> Share:
        return Share(Cause.START, max(0, time - self._first_read))

    def _time(self, event: Event) -> int:
        self._order.evaluate([event], self._times, self._rule, self._budget)
        return self._times[event]

    def _rule(self, _: Event, arcs: list[Arc]) -> int:
        return max((self._times[arc.tail] + arc.most for arc in arcs), default=0)

    def _first_reads(self) -> Iterator[int]:
        model = self._order.model
        for node in {end.process for end in model.inputs}:
            profile, time = model.profiles[node], 0
            for act in islice(profile.acts(), len(profile.prefix) + len(profile.cycle)):
                time += act.effort.least
                if (node, act.port) in model.inputs:
                    yield time
                    break

    def _settling(self, course: Course) -> Iterator[int]:
        model = self._order.model
        for node, profile in enumerate(model.profiles):
            if node in course.stops:
                yield self._time((DONE, node, course.stops[node] - 1))
            else:
                extra = max(0, profile.entry.most - profile.cycle[0].effort.most)
                yield self._time((DONE, node, len(profile.prefix) - 1)) + extra
        for index, (node, port), reader in links(model.wires):
            number, early = model.wire_at[reader][1] or 0, model.profiles[node].early_uses(port)
            if early and node not in course.stops and self._order.may_queue(index, number):
                yield self._time((ARRIVED, (index, number), early - 1))


def _steady(
    order: Order, pace: Pace, ends: Iterable[End], budget: int
) -> Iterator[tuple[End, Bound]]:
    """When an input is read, so much has surely happened, since channels hold only so much. All
    the rest then keeps to the timetable, put back by how far the most backward event can lag."""
    ends = [end for end in ends if end.process in pace.period]
    if not ends or (cycle := pace.slowest) is None:
        return
    model, graph, scale = order.model, cycle.graph, cycle.period.denominator
    reads: list[int] = []
    sends: dict[End, list[int]] = {end: [] for end in ends}
    for number, (kind, node, position) in enumerate(graph.events):
        if kind == DONE:
            act = model.profiles[node].act(position)
            if (end := End(node, act.port)) in sends:
                sends[end].append(graph.number(order.departure(node, position)))
            elif act.is_sure and end in model.inputs:
                reads.append(number)
    nearest = _distances(order, cycle, reads, along_data=True)
    wanted = {nearest[each][1] for numbers in sends.values() for each in numbers if each in nearest}
    lags = _lags(order, cycle, sorted(wanted), budget)
    for end, numbers in sends.items():
        if numbers and all(each in nearest for each in numbers):
            way, read = max((nearest[each] for each in numbers), key=lambda x: x[0] + lags[x[1]])
            shares = (Share(Cause.WAITING, Fraction(each, scale)) for each in (way, lags[read]))
            yield end, Bound(tuple(shares), 1, pace.most.timetable)


def _lags(order: Order, cycle: CriticalCycle, reads: list[int], budget: int) -> dict[int, int]:
    """For each read, how far behind the timetable an event that need not precede it can be."""
    lap, scale = cycle.period.as_integer_ratio()
    slowest = [scale * max(edge.arc.most for edge in edges) for edges in cycle.graph.incoming]
    lags = {}
    for read in reads[: max(1, budget // (4 * len(slowest)))]:
        before = _distances(order, cycle, [read], backwards=True)
        lags[read] = max(gap - lap + slowest[event] for event, (gap, _) in before.items())
    if len(lags) < len(reads):
        after = _distances(order, cycle, lags)
        lags.update({read: lags[after[read][1]] + after[read][0] for read in reads[len(lags) :]})
    return lags


def _distances(
    order: Order,
    cycle: CriticalCycle,
    starts: Iterable[int],
    along_data: bool = False,
    backwards: bool = False,
) -> dict[int, tuple[int, int]]:
    """By Dijkstra's search: for each event, the nearest start in the timetable, and how near."""
    graph, found = cycle.graph, dict[int, tuple[int, int]]()
    pending = [(0, start, start) for start in starts]
    heapify(pending)
    while pending:
        distance, event, start = heappop(pending)
        if event in found:
            continue
        found[event] = distance, start
        if not len(found) % _BETWEEN_CHECKPOINTS:
            order.checkpoint()
        pairs = ((event, e) for e in graph.incoming[event]) if backwards else graph.outgoing[event]
        for head, edge in pairs:
            other = edge.tail if backwards else head
            if other not in found and (not along_data or edge.arc.carries_data):
                heappush(pending, (distance + cycle.gap(head, edge), other, start))
    return found
