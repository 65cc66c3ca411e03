"""The causal order of a model's events, and the finite graph of its steady state.

An event happens when the last of its causes has, each after a delay that is known within bounds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from graticule_analysis.budget import OutOfBudgetError
from graticule_analysis.checks.deadlock.wiring import End
from graticule_analysis.checks.timing.figures import Cause, Share
from graticule_analysis.checks.timing.model import Period, TimedModel
from graticule_language.places import Place

T = TypeVar("T")

DONE, OFFERED, ARRIVED = range(3)
Event = tuple[int, Any, int]
"""A node has DONE its event at a position, or OFFERED the value of a rendezvous there; or a
wire's value of some number has ARRIVED at a (wire, reader). Position -1 is the start of the run."""

_FAR = 1 << 64  # periods, after which every channel has been round its buffer
_BETWEEN_CHECKPOINTS = 4096


class Arc(NamedTuple):
    tail: Event
    least: int
    most: int
    cause: Cause
    subject: int
    place: Place | None

    @property
    def carries_data(self) -> bool:
        return self.cause is Cause.NODE or self.cause is Cause.CHANNEL

    def share(self, amount: int) -> Share:
        return Share(self.cause, amount, self.subject, self.place)


class Order:
    def __init__(self, model: TimedModel, checkpoint: Callable[[], None]) -> None:
        self.model = model
        self.checkpoint = checkpoint

    def causes(self, event: Event) -> list[Arc]:
        kind, node, position = event
        if position < 0:
            return []
        if kind == ARRIVED:
            index, number = node
            return self._arrival(index, number, position)
        model = self.model
        profile = model.profiles[node]
        port, effort, place, _ = profile.act(position)
        slowest = effort.most + model.tile_waits[node]
        own = Arc((DONE, node, position - 1), effort.least, slowest, Cause.NODE, node, place)
        if kind == OFFERED or (found := model.wire_at.get(End(node, port))) is None:
            return [own]
        (index, reader), ordinal = found, profile.ordinal(position)
        if reader is not None:
            if self.may_queue(index, reader):
                arrived = ARRIVED, (index, reader), ordinal
                return [own, Arc(arrived, 0, 0, Cause.CHANNEL, index, place)]
            return [own, self._flight(index, reader, ordinal, place)]
        wire = model.wires[index]
        arcs = [own if wire.depth else Arc((OFFERED, node, position), 0, 0, *own[3:])]
        if ordinal >= wire.depth:
            for end, way in zip(wire.readers, model.terrain.ways[index], strict=True):
                taken = model.profiles[end.process].position(end.port, ordinal - wire.depth)
                arcs.append(Arc((DONE, end.process, taken), *way.back, Cause.ROOM, index, place))
        return arcs

    def departure(self, node: int, position: int) -> Event:
        """When the value of a `send` leaves."""
        found = self.model.wire_at.get(End(node, self.model.profiles[node].act(position).port))
        return OFFERED if found and not self.model.wires[found[0]].depth else DONE, node, position

    def may_queue(self, wire: int, reader: int) -> bool:
        """Whether a value can find a link still held by the one before it."""
        model = self.model
        depth, writer, _ = model.wires[wire]
        port_time = model.terrain.hosts[writer.process].port_time
        return depth > 1 and model.terrain.ways[wire][reader].held.most > port_time

    def _flight(self, wire: int, reader: int, ordinal: int, place: Place | None) -> Arc:
        model = self.model
        (node, port), way = model.wires[wire].writer, model.terrain.ways[wire][reader]
        kind = DONE if model.wires[wire].depth else OFFERED
        sent = kind, node, model.profiles[node].position(port, ordinal)
        most = way.flight.most + way.hops.most * model.link_waits[wire]
        return Arc(sent, way.flight.least, most, Cause.CHANNEL, wire, place)

    def _arrival(self, wire: int, reader: int, ordinal: int) -> list[Arc]:
        least, held = self.model.terrain.ways[wire][reader].held
        queue = Arc((ARRIVED, (wire, reader), ordinal - 1), least, held, Cause.LINK, wire, None)
        return [self._flight(wire, reader, ordinal, None), *([queue] if ordinal else ())]

    def evaluate(
        self,
        events: Iterable[Event],
        found: dict[Event, T],
        rule: Callable[[Event, list[Arc]], T],
        budget: int,
        along_data: bool = False,
    ) -> None:
        """Adds to `found` what `rule` makes of each event, after all that come before it."""
        pending: list[tuple[Event, list[Arc] | None]] = [(event, None) for event in events]
        pending.reverse()
        while pending:
            event, arcs = pending.pop()
            if event in found:
                continue
            if arcs is not None:
                found[event] = rule(event, arcs)
                if not len(found) % _BETWEEN_CHECKPOINTS:
                    self.checkpoint()
                continue
            if len(found) + len(pending) // 2 > budget:
                raise OutOfBudgetError
            arcs = [arc for arc in self.causes(event) if arc.carries_data or not along_data]
            pending.append((event, arcs))
            pending += ((arc.tail, None) for arc in arcs if arc.tail not in found)


class Edge(NamedTuple):
    """An arc of the steady state, from an event `shift` periods earlier."""

    tail: int
    shift: int
    arc: Arc


class SteadyGraph:
    """One period's events, numbered. Every one leads to every other, as channels are bounded."""

    def __init__(self, order: Order, period: Period) -> None:
        self._order = order
        self._lanes: dict[object, tuple[int, int]] = {}  # where each begins to repeat, and its lap
        self._numbers: dict[Event, int] = {}
        self.events = list(self._events(period))
        self._numbers.update((self._fold(event)[0], at) for at, event in enumerate(self.events))
        self.incoming: list[list[Edge]] = []
        for number, event in enumerate(self.events):
            edges = []
            for arc in order.causes(event):
                tail, shift = self._fold(arc.tail)
                edges.append(Edge(self._numbers[tail], shift, arc))
            self.incoming.append(edges)
            if not number % _BETWEEN_CHECKPOINTS:
                order.checkpoint()

    @staticmethod
    def size(model: TimedModel, period: Period) -> int:
        return sum(cycles * len(model.profiles[node].cycle) for node, cycles in period.items())

    @cached_property
    def outgoing(self) -> list[list[tuple[int, Edge]]]:
        found: list[list[tuple[int, Edge]]] = [[] for _ in self.events]
        for head, edges in enumerate(self.incoming):
            for edge in edges:
                found[edge.tail].append((head, edge))
        return found

    def number(self, event: Event) -> int:
        return self._numbers[self._fold(event)[0]]

    def _events(self, period: Period) -> Iterator[Event]:
        model = self._order.model
        for node, cycles in period.items():
            profile = model.profiles[node]
            writers = (model.wire_at.get(End(node, port)) for port in profile.rates)
            wires = (model.wires[each[0]] for each in writers if each and each[1] is None)
            offering = {wire.writer.port for wire in wires if not wire.depth}
            for position in self._lane(node, len(profile.prefix), cycles * len(profile.cycle)):
                if offering and profile.act(position).port in offering:
                    yield OFFERED, node, position
                yield DONE, node, position
        for index, values in model.flows(period):
            _, (node, port), readers = model.wires[index]
            for reader in range(len(readers)):
                if self._order.may_queue(index, reader):
                    lane = self._lane(
                        (index, reader), model.profiles[node].early_uses(port), values
                    )
                    yield from ((ARRIVED, (index, reader), ordinal) for ordinal in lane)

    def _lane(self, name: object, start: int, length: int) -> range:
        self._lanes[name] = start, length
        return range(start + _FAR * length, start + (_FAR + 1) * length)

    def _fold(self, event: Event) -> tuple[Event, int]:
        kind, lane, position = event
        start, length = self._lanes[lane]
        laps, offset = divmod(position - start, length)
        return (kind, lane, offset), _FAR - laps
