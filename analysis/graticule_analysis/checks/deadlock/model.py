"""Some links of a network with the schedules of their nodes, numbered on their own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from graticule_analysis.checks.deadlock.schedule import Run, Schedule
from graticule_analysis.checks.deadlock.structure import processes_of
from graticule_analysis.checks.deadlock.wiring import End, Link, Wire, Wiring
from graticule_analysis.systems.network import BoundKernel

Schedules = Callable[[BoundKernel, frozenset[int]], Schedule]
T = TypeVar("T", int, Counter[int])


@dataclass(frozen=True, slots=True)
class Model:
    """Each port that a schedule uses is an end of one of the wires."""

    schedules: tuple[Schedule, ...]
    wires: tuple[Wire, ...]

    def of_cycles(self, measure: Callable[[Sequence[Run]], T]) -> list[T]:
        """`measure` of each node's cycle, taken once for the nodes that share a schedule."""
        measured = {schedule: measure(schedule.cycle) for schedule in dict.fromkeys(self.schedules)}
        return [measured[schedule] for schedule in self.schedules]


@dataclass(frozen=True, slots=True)
class Part:
    """A model, and what its numbers stand for in the whole network."""

    model: Model
    processes: tuple[int, ...]
    wires: tuple[int, ...]
    ports: tuple[frozenset[int], ...]  # those that each schedule covers

    @staticmethod
    def of(wiring: Wiring, links: Sequence[Link], schedules: Schedules) -> Part:
        processes = processes_of(links)
        numbers = {process: number for number, process in enumerate(processes)}
        used: list[set[int]] = [set() for _ in processes]

        def renumbered(end: End) -> End:
            used[numbers[end.process]].add(end.port)
            return End(numbers[end.process], end.port)

        readers = defaultdict(list)
        for link in links:
            readers[link.wire].append(renumbered(link.reader))
        wires = tuple(
            Wire(wiring.wires[index].depth, renumbered(wiring.wires[index].writer), tuple(ends))
            for index, ends in readers.items()
        )
        ports = tuple(map(frozenset, used))
        kernels = (wiring.kernels[process] for process in processes)
        model = Model(tuple(map(schedules, kernels, ports)), wires)
        return Part(model, tuple(processes), tuple(readers), ports)
