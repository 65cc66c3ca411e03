"""Some links of a network with the schedules of their nodes, numbered on their own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from graticule_analysis.checks.deadlock.schedule import Schedule
from graticule_analysis.checks.deadlock.structure import processes_of
from graticule_analysis.checks.deadlock.wiring import End, Link, Wire, Wiring
from graticule_analysis.systems.network import BoundKernel

Schedules = Callable[[BoundKernel, frozenset[int]], Schedule]


@dataclass(frozen=True, slots=True)
class Model:
    """Each port that a schedule uses is an end of one of the wires."""

    schedules: tuple[Schedule, ...]
    wires: tuple[Wire, ...]

    def counts_at(self, positions: Sequence[int]) -> list[Counter[int]]:
        """Each node's events so far, by port."""
        points = list(zip(self.schedules, positions, strict=True))
        counts = {point: point[0].counts(point[1]) for point in dict.fromkeys(points)}
        return [counts[point] for point in points]


@dataclass(frozen=True, slots=True)
class Part:
    """A model, and what its numbers stand for in the whole network."""

    model: Model
    processes: tuple[int, ...]
    wires: tuple[int, ...]
    ports: tuple[frozenset[int], ...]  # those that each schedule covers

    def with_depths(self, depths: Mapping[int, int]) -> Part:
        """`depths` is by the network's wires."""
        wires = tuple(
            Wire(depths[index], wire.writer, wire.readers) if index in depths else wire
            for index, wire in zip(self.wires, self.model.wires, strict=True)
        )
        return replace(self, model=Model(self.model.schedules, wires))

    def in_network(self, link: Link) -> Link:
        writer, reader = (End(self.processes[node], port) for node, port in link[1:])
        return Link(self.wires[link.wire], writer, reader)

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
