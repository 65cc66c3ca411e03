"""Who waits for whom, and whether they will do so for good."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.checks.deadlock.wiring import End, Link
from graticule_language.places import Place


class Wait(NamedTuple):
    """A node that cannot move until the other end of a link does."""

    link: Link
    is_send: bool
    is_abandoned: bool = False  # the reader has ended
    wanted: int = 1  # values that it will go on to move before it turns to another port

    @property
    def blocked(self) -> End:
        return self.link.writer if self.is_send else self.link.reader

    @property
    def awaited(self) -> End:
        return self.link.reader if self.is_send else self.link.writer


Knot = tuple[Wait, ...]
"""A cycle of waits, or one abandoned send."""


@dataclass(frozen=True, slots=True)
class Blockage:
    """A knot, numbered as in the whole network, and how far its nodes have got."""

    knot: Knot
    moved: Mapping[End, int]  # the values that each end of its links has sent or received
    places: tuple[Place, ...]  # of each blocked operation


def knot_among(waits: Sequence[Wait]) -> Knot:
    """The shortest cycle, or else an abandoned send, or else nothing."""
    return _Cycles(waits).shortest() or next(((w,) for w in waits if w.is_abandoned), ())


class _Cycles:
    """Takes out one node of a cycle after another, and each node that then leads to none."""

    def __init__(self, waits: Sequence[Wait]) -> None:
        self._leaving: defaultdict[int, list[Wait]] = defaultdict(list)
        self._arriving: defaultdict[int, list[int]] = defaultdict(list)
        for wait in waits:
            blocked = wait.blocked.process
            self._leaving[blocked].append(wait)
            self._arriving[wait.awaited.process].append(blocked)
        self._stuck = {process: len(own) for process, own in self._leaving.items()}
        self._release([process for process in self._arriving if process not in self._stuck])

    def shortest(self) -> Knot:
        cycles = []
        for process in sorted(self._stuck):
            while process in self._stuck:
                start = self._on_a_cycle(process)
                cycles.append(self._cycle_through(start))
                del self._stuck[start]
                self._release([start])
        return min(cycles, key=len, default=())

    def _release(self, released: list[int]) -> None:
        for process in released:
            for waiter in self._arriving.get(process, ()):
                if waiter in self._stuck:
                    self._stuck[waiter] -= 1
                    if not self._stuck[waiter]:
                        del self._stuck[waiter]
                        released.append(waiter)

    def _onward(self, process: int) -> list[Wait]:
        return [wait for wait in self._leaving[process] if wait.awaited.process in self._stuck]

    def _on_a_cycle(self, process: int) -> int:
        visited = set()
        while process not in visited:
            visited.add(process)
            process = self._onward(process)[0].awaited.process
        return process

    def _cycle_through(self, start: int) -> Knot:
        arrivals: dict[int, Wait] = {}
        pending = deque([start])
        while start not in arrivals:
            for wait in self._onward(pending.popleft()):
                if wait.awaited.process not in arrivals:
                    arrivals[wait.awaited.process] = wait
                    pending.append(wait.awaited.process)
        cycle = [arrivals[start]]
        while cycle[-1].blocked.process != start:
            cycle.append(arrivals[cycle[-1].blocked.process])
        cycle.reverse()
        first = min(range(len(cycle)), key=lambda at: cycle[at].blocked.process)
        return (*cycle[first:], *cycle[:first])
