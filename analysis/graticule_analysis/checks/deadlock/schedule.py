"""A kernel's order of port events: all that the check of a network knows about its code."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from graticule_language.places import Place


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


@dataclass(frozen=True, slots=True)
class Schedule:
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
        # Thousands of nodes can share one long schedule.
        return hash((self.prefix[:4], len(self.prefix), self.cycle[:4], len(self.cycle)))

    @property
    def is_exact(self) -> bool:
        return self.tail in (Tail.REPEATS, Tail.ENDS)

    def counts(self, position: int) -> Counter[int]:
        """How many of the first `position` events are on each port."""
        counts = _leading(self.prefix, position)
        if self.cycle and position > events(self.prefix):
            cycles, rest = divmod(position - events(self.prefix), events(self.cycle))
            counts.update({port: rate * cycles for port, rate in rates(self.cycle).items()})
            counts.update(_leading(self.cycle, rest))
        return counts

    def ports(self) -> Iterator[int]:
        """The port of each event in turn."""
        for port, length in itertools.chain(self.prefix, itertools.cycle(self.cycle)):
            yield from itertools.repeat(port, length)

    def restricted(self, ports: Collection[int]) -> Schedule:
        """An exact schedule's events on some of its ports."""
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
    stopped_at: Place | None = None  # the branch or loop past which the order is not known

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
    result: list[Run] = []
    for run in runs:
        if result and result[-1].port == run.port:
            result[-1] = Run(run.port, result[-1].length + run.length)
        else:
            result.append(Run(run.port, run.length))
    return tuple(result)


def rates(runs: Iterable[Run | Step]) -> Counter[int]:
    """The number of events on each port."""
    counts: Counter[int] = Counter()
    for run in runs:
        counts[run.port] += run.length
    return counts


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


def _shortest_period(cycle: tuple[Run, ...]) -> tuple[Run, ...]:
    if len(cycle) == 1:
        return (Run(cycle[0].port, 1),)
    for period in range(2, len(cycle) // 2 + 1):
        if len(cycle) % period == 0 and cycle[period:] == cycle[:-period]:
            return cycle[:period]
    return cycle
