"""A kernel's order of port events: all that the check of a network knows about its code."""

from __future__ import annotations

import itertools
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from graticule_language.places import Place

ENDLESS = 1 << 200  # as a number of events
NO_PORT = -1


class Run(NamedTuple):
    """Consecutive events on one port, which is named by its position."""

    port: int
    length: int


class Step(NamedTuple):
    """Consecutive events from one `send` or `recv` in the source."""

    port: int
    length: int
    place: Place


class Tail(Enum):
    """What follows a schedule's prefix."""

    REPEATS = auto()  # the cycle, for ever; it is empty if the kernel leaves these ports alone
    SLIPS = auto()  # the cycle, until a counter that it follows wraps
    ENDS = auto()
    DATA = auto()  # events that depend on received values
    UNEXPLORED = auto()  # the budget ran out before anything repeated


@dataclass(frozen=True)
class Schedule:
    """A position in it is a number of events that have been completed."""

    prefix: tuple[Run, ...]
    cycle: tuple[Run, ...]
    tail: Tail
    horizon: int = 0  # if the cycle slips, a number of events for which it surely does not

    @staticmethod
    def of(
        prefix: Iterable[Run | Step], cycle: Iterable[Run | Step], tail: Tail, horizon: int = 0
    ) -> Schedule:
        return Schedule(merged(prefix), _shortest_period(merged(cycle)), tail, horizon)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # Thousands of nodes can share one long schedule.
        return hash((self.prefix[:4], len(self.prefix), self.cycle[:4], len(self.cycle)))

    @property
    def is_exact(self) -> bool:
        return self.tail in (Tail.REPEATS, Tail.ENDS)

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return self.prefix + self.cycle

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(itemgetter(1), self.runs))]

    @cached_property
    def prefix_events(self) -> int:
        return self._starts[len(self.prefix)]

    @cached_property
    def cycle_events(self) -> int:
        return self._starts[-1] - self.prefix_events

    @cached_property
    def cycle_rates(self) -> Counter[int]:
        return rates(self.cycle)

    def locate(self, position: int) -> tuple[int, int, int]:
        """The index in `runs` of the next event, its port, and the events left in that run."""
        if position >= self.prefix_events and self.cycle:
            if len(self.cycle) == 1:
                return len(self.prefix), self.cycle[0].port, ENDLESS
            position = self.prefix_events + (position - self.prefix_events) % self.cycle_events
        index = bisect_right(self._starts, position) - 1
        if index == len(self.runs):
            return index, NO_PORT, 0
        return index, self.runs[index].port, self._starts[index + 1] - position

    def repeats_for(self, position: int, stride: int) -> int:
        """How many events from `position` on are each on the same port as that `stride` later."""
        if self.cycle and position >= self.prefix_events and stride % self.cycle_events == 0:
            return ENDLESS
        index, port, left = self.locate(position)
        if stride < left:
            return left - stride
        later, *same = self.locate(position + stride)
        if (
            later <= index
            or same != [port, left]
            or stride > self._starts[-1] - self._starts[index]
        ):
            return 0
        alike = _alike(self.runs, index + 1, later + 1)
        return left + self._starts[index + 1 + alike] - self._starts[index + 1]

    def counts(self, position: int) -> Counter[int]:
        """How many of the first `position` events are on each port."""
        counts = _leading(self.prefix, position)
        if self.cycle and position > self.prefix_events:
            cycles, rest = divmod(position - self.prefix_events, self.cycle_events)
            counts.update({port: rate * cycles for port, rate in self.cycle_rates.items()})
            counts.update(_leading(self.cycle, rest))
        return counts

    def ports(self) -> Iterator[int]:
        """The port of each event in turn."""
        for port, length in itertools.chain(self.prefix, itertools.cycle(self.cycle)):
            yield from itertools.repeat(port, length)

    def restricted(self, ports: Collection[int]) -> Schedule:
        """An exact schedule's events on some of its ports."""
        if all(run.port in ports for run in set(self.runs)):
            return self
        prefix = (run for run in self.prefix if run.port in ports)
        cycle = (run for run in self.cycle if run.port in ports)
        return Schedule.of(prefix, cycle, self.tail)


@dataclass(frozen=True, slots=True)
class Trace:
    """A schedule that still knows its places."""

    prefix: tuple[Step, ...]
    cycle: tuple[Step, ...]
    tail: Tail
    horizon: int = 0
    stopped_at: Place | None = None  # the branch, loop or counter past which the order is not known
    passes: int = 0  # of the kernel's `loop`, in one cycle

    def schedule(self) -> Schedule:
        return Schedule.of(self.prefix, self.cycle, self.tail, self.horizon)

    def place_of(self, port: int, earlier: int) -> Place | None:
        """Where the kernel stands when it next uses `port`, having used it `earlier` times."""
        steps = self.prefix
        at_start, a_cycle = rates(self.prefix)[port], rates(self.cycle)[port]
        if earlier >= at_start and a_cycle:
            steps, earlier = self.cycle, (earlier - at_start) % a_cycle
        for step in steps:
            if step.port == port:
                earlier -= step.length
                if earlier < 0:
                    return step.place
        return None


def merged(runs: Iterable[Run | Step]) -> tuple[Run, ...]:
    pairs: list[tuple[int, int]] = []
    last = NO_PORT
    for run in runs:
        if run[0] == last:
            pairs[-1] = last, pairs[-1][1] + run[1]
        else:
            last = run[0]
            pairs.append(run[:2])
    # An unrolled loop has a great many runs, but few that differ.
    distinct = {pair: Run(*pair) for pair in set(pairs)}
    return tuple(map(distinct.__getitem__, pairs))


def rates(runs: Iterable[Run | Step]) -> Counter[int]:
    """The number of events on each port."""
    counts: dict[int, int] = {}
    for run in runs:
        counts[run[0]] = counts.get(run[0], 0) + run[1]
    return Counter(counts)


def events(runs: Sequence[Run | Step]) -> int:
    return sum(run.length for run in runs)


def _leading(runs: Iterable[Run], count: int) -> Counter[int]:
    counts: Counter[int] = Counter()
    for port, length in runs:
        if count <= 0:
            break
        counts[port] += min(length, count)
        count -= length
    return counts


def _alike(runs: tuple[Run, ...], first: int, second: int) -> int:
    """How many runs are equal, reading on from two indices."""
    count, stride = 0, 1
    while stride:
        ahead = runs[second + count : second + count + stride]
        if len(ahead) == stride and ahead == runs[first + count : first + count + stride]:
            count, stride = count + stride, stride * 2
        else:
            stride //= 2
    return count


def _shortest_period(cycle: tuple[Run, ...]) -> tuple[Run, ...]:
    if len(cycle) == 1:
        return (Run(cycle[0].port, 1),)
    for period in range(2, len(cycle) // 2 + 1):
        if len(cycle) % period == 0 and cycle[period:] == cycle[:-period]:
            return cycle[:period]
    return cycle
