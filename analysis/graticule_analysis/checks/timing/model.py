"""A network with its kernels' profiles, a chip's costs and what is known of its placement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from graticule_analysis.checks.deadlock.balance import balance
from graticule_analysis.checks.deadlock.execution import BUDGET, Execution
from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.wiring import End, Wire, downstream, links
from graticule_analysis.checks.timing.profiles import Profile
from graticule_analysis.checks.timing.terrain import Terrain

Period = Mapping[int, int]
"""Nodes that run for ever in step, each with its cycles in one period."""


class Course(NamedTuple):
    """What becomes of each node when the inputs never end."""

    periods: tuple[Period, ...]
    stops: Mapping[int, int]  # the other nodes, with the events that they complete

    @property
    def cycles(self) -> dict[int, int]:
        """Of each node that runs for ever, in its period."""
        return {node: count for period in self.periods for node, count in period.items()}


@dataclass(frozen=True, eq=False)
class TimedModel:
    profiles: tuple[Profile, ...]
    wires: tuple[Wire, ...]
    inputs: frozenset[End]
    outputs: Mapping[End, int]  # with their channels
    terrain: Terrain
    has_waits: bool = True  # for tiles and links that are busy, and for waking

    def with_depths(self, depths: Mapping[int, int]) -> TimedModel:
        wires = (w._replace(depth=depths.get(at, w.depth)) for at, w in enumerate(self.wires))
        return replace(self, wires=tuple(wires))

    def undisturbed(self) -> TimedModel:
        """With the shortest routes that there can be, and nothing in their way."""
        return replace(self, terrain=self.terrain.undisturbed(), has_waits=False)

    @cached_property
    def is_exact(self) -> bool:
        """Whether it has just one behaviour."""
        return self.terrain.layout is not None and all(each.is_exact for each in self.profiles)

    @cached_property
    def is_contended(self) -> bool:
        return any(self.tile_waits) or any(self.link_waits)

    def course(self, checkpoint: Callable[[], None]) -> Course | None:
        """None if it deadlocks, or the budget runs out."""
        ports = ({run.port for run in each.schedule.runs} for each in dict.fromkeys(self.profiles))
        used = dict(zip(dict.fromkeys(self.profiles), ports, strict=True))
        ends = (End(n, port) for n, each in enumerate(self.profiles) for port in sorted(used[each]))
        outside = (Wire(0, end, ()) for end in ends if end not in self.wire_at)
        model = Model(tuple(each.schedule for each in self.profiles), (*self.wires, *outside))
        balanced = balance(model)
        outcome = Execution(model, BUDGET, checkpoint).outcome(balanced)
        if outcome.knot or not outcome.is_settled:
            return None
        periods = (each for each in balanced.periods if all(outcome.laps[node] for node in each))
        stops = {node: at for node, at in enumerate(outcome.positions) if not outcome.laps[node]}
        return Course(tuple(periods), stops)

    @cached_property
    def wire_at(self) -> Mapping[End, tuple[int, int | None]]:
        """The wire of each end, and which of its readers that is."""
        found: dict[End, tuple[int, int | None]] = {}
        for index, wire in enumerate(self.wires):
            found[wire.writer] = index, None
            found.update((end, (index, reader)) for reader, end in enumerate(wire.readers))
        return found

    @cached_property
    def written(self) -> Mapping[int, Sequence[int]]:
        """The wires that each node writes."""
        written: dict[int, list[int]] = {node: [] for node in range(len(self.profiles))}
        for index, wire in enumerate(self.wires):
            written[wire.writer.process].append(index)
        return written

    def flows(self, period: Period) -> Iterator[tuple[int, int]]:
        """The wires that a period uses, each with the values that it carries."""
        for node, cycles in period.items():
            for index in self.written[node]:
                if rate := self.profiles[node].rates[self.wires[index].writer.port]:
                    yield index, rate * cycles

    @cached_property
    def fed(self) -> set[int]:
        """The nodes that some input leads to."""
        readers = (
            node
            for node, port in self.inputs
            if self.profiles[node].rates[port] or self.profiles[node].early_uses(port)
        )
        return downstream(readers, links(self.wires))

    @cached_property
    def tile_waits(self) -> list[int]:
        """For each node, the longest that it can wait for its tile. The tile serves in turn, so
        each of its other nodes gets in first at most once."""
        if not self.has_waits:
            return [0] * len(self.profiles)
        waking = [host.wake_time for host in self.terrain.hosts]
        longest = [each.longest for each in self.profiles]
        if (layout := self.terrain.layout) is None:
            others = sum(nlargest(self.terrain.slots - 1, longest))
            return [time + others for time in waking]
        loads: defaultdict[object, int] = defaultdict(int)
        for tile, own in zip(layout.tiles, longest, strict=True):
            loads[tile] += own
        return [waking[at] + loads[tile] - longest[at] for at, tile in enumerate(layout.tiles)]

    @cached_property
    def link_waits(self) -> list[int]:
        """For each wire, the longest that a value can wait at one link, if another wire uses it.
        No channel has more values on their way than its depth."""
        if not self.has_waits:
            return [0] * len(self.wires)
        depths = [max(wire.depth, 1) for wire in self.wires]
        if self.terrain.layout is None:
            holds = [max(way.held.most for way in ways) for ways in self.terrain.ways]
            queues = [depth * held for depth, held in zip(depths, holds, strict=True)]
            # On a bus, a wire can even be in its own way.
            whole, turns = sum(queues), self.terrain.turns
            return [
                whole * turns - held if whole * turns > own > 0 else 0
                for own, held in zip(queues, holds, strict=True)
            ]
        loads: defaultdict[object, int] = defaultdict(int)
        for hops, depth in zip(self.terrain.hops, depths, strict=True):
            for hop in hops:
                loads[hop.pool] += depth * hop.crossing.occupied
        return [
            max(
                (
                    loads[pool] - it.occupied
                    for *_, pool, it in hops
                    if loads[pool] > depth * it.occupied
                ),
                default=0,
            )
            for hops, depth in zip(self.terrain.hops, depths, strict=True)
        ]
