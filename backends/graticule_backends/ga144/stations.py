"""Adds what a design's streams need besides links: pins, room for their depth, forks and hubs.

No two streams share a node that could hold up one for the other, and none has less room than it
was declared with. So the result deadlocks only if the design does.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import networkx

from graticule_backends.backend import refuse
from graticule_backends.ga144 import pins, plumbing
from graticule_backends.ga144.design import Design, Stream
from graticule_backends.ga144.instructions import Item
from graticule_language.places import Place
from graticule_language.prose import abridged

_OUTSIDE = "outside"
_MOST_NAMED = 9  # of the channels that cannot all be routed


class Role(StrEnum):
    KERNEL = "kernel"
    INPUT = "input"
    OUTPUT = "output"
    RELAY = "relay"
    FORK = "fork"
    HUB = "hub"

    @property
    def has_pin(self) -> bool:
        return self in (Role.INPUT, Role.OUTPUT)


@dataclass(slots=True)
class Station:
    """What one node does."""

    role: Role
    name: str  # of its kernel or its stream
    items: Sequence[Item]
    place: Place
    links: dict[int, int] = field(default_factory=dict)  # by its code's port


class Socket(NamedTuple):
    station: int
    port: int


class Link(NamedTuple):
    """Its ends need not be neighbours: each node between them is a copy of `filler`."""

    start: int
    end: int
    legs: tuple[int, ...]  # several only between a kernel and its hubs
    filler: Station


class Leg(NamedTuple):
    """A stream from a part, a fork or the outside, to one of those."""

    stream: int
    ends: tuple[Hashable, Hashable]  # a part is its number
    ports: tuple[int, int]  # of the parts among them
    room: int  # in tokens


class Circuit:
    """The first stations are the design's parts. Raises ProgramError if streams must cross."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.legs = _legs(design)
        self.stations = [Station(Role.KERNEL, p.name, p.items, p.place) for p in design.parts]
        self.links: list[Link] = []
        self._sockets: dict[tuple[int, int], Socket] = {}  # by leg and end
        for vertex, ends in _rotations(design, self.legs).items():
            if vertex == _OUTSIDE:
                self._add_pins(ends)
            elif not isinstance(vertex, int):
                self._add_forks(ends)
            elif design.parts[vertex].has_hub:
                self._add_hubs(vertex, ends)
            else:
                self._sockets |= {(n, e): Socket(vertex, self.legs[n].ports[e]) for n, e in ends}
        for number, leg in enumerate(self.legs):
            stream, start = design.streams[leg.stream], self._sockets[number, 0]
            held = _held(stream)
            for _ in range(leg.room * stream.layout.words // held):
                relay = self._add(Role.RELAY, stream, plumbing.relay_code(held))
                self._join(start, Socket(relay, 0), number)
                start = Socket(relay, 1)
            self._join(start, self._sockets[number, 1], number)

    def stream_on(self, link: int) -> int:
        """Of a link that does not lead to a hub, and so carries only one."""
        return self.legs[self.links[link].legs[0]].stream

    def _stream_of(self, leg: int) -> Stream:
        return self.design.streams[self.legs[leg].stream]

    def _add(self, role: Role, stream: Stream, items: Sequence[Item]) -> int:
        self.stations.append(Station(role, stream.name, items, stream.place))
        return len(self.stations) - 1

    def _join(self, start: Socket, end: Socket, leg: int) -> None:
        stream = self._stream_of(leg)
        filler = Station(Role.RELAY, stream.name, plumbing.relay_code(1), stream.place)
        self._link(start, end, (leg,), filler)

    def _link(self, start: Socket, end: Socket, legs: tuple[int, ...], filler: Station) -> None:
        for station, port in (start, end):
            self.stations[station].links[port] = len(self.links)
        self.links.append(Link(start.station, end.station, legs, filler))

    def _add_pins(self, ends: Sequence[tuple[int, int]]) -> None:
        for leg, end in sorted(ends):
            role, code = (Role.OUTPUT, pins.output_code) if end else (Role.INPUT, pins.input_code)
            pin = self._add(role, self._stream_of(leg), code())
            self._sockets[leg, end] = Socket(pin, pins.LINK.index)

    def _add_forks(self, ends: Sequence[tuple[int, int]]) -> None:
        """A chain, which serves the readers in the order in which they lie around it."""
        at = next(position for position, (_, end) in enumerate(ends) if end)
        trunk, before = ends[at][0], None
        for served, is_last in _in_threes([*ends[at + 1 :], *ends[:at]]):
            code = plumbing.fork_code(len(served) + (not is_last))
            fork = self._add(Role.FORK, self._stream_of(trunk), code)
            if before:
                self._join(before, Socket(fork, 0), trunk)
            else:
                self._sockets[trunk, 1] = Socket(fork, 0)
            self._sockets |= {end: Socket(fork, port) for port, end in enumerate(served, 1)}
            before = Socket(fork, 3)

    def _add_hubs(self, part: int, ends: Sequence[tuple[int, int]]) -> None:
        """A chain too. The kernel's only link is to the first."""
        kernel, before, waiting = self.stations[part], Socket(part, 0), list(ends)

        def hub(ports: Sequence[tuple[int, bool]]) -> Station:
            branches = {
                self.legs[leg].ports[end]: plumbing.Branch(
                    port, bool(end), self._stream_of(leg).layout.words, is_nested
                )
                for (leg, end), (port, is_nested) in zip(waiting, ports, strict=True)
            }
            return Station(Role.HUB, kernel.name, plumbing.hub_code(branches), kernel.place)

        for served, _ in _in_threes(ends):
            own = [(port, False) for port in range(1, len(served) + 1)]
            number = len(self.stations)
            self.stations.append(hub(own + [(3, True)] * (len(waiting) - len(served))))
            legs = tuple(leg for leg, _ in waiting)
            self._link(before, Socket(number, 0), legs, hub([(1, True)] * len(waiting)))
            self._sockets |= {end: Socket(number, port) for port, end in enumerate(served, 1)}
            before, waiting = Socket(number, 3), waiting[len(served) :]


def nodes_for_room(design: Design) -> int:
    """How many relays the depths take."""
    legs = ((leg.room, design.streams[leg.stream]) for leg in _legs(design))
    return sum(room * stream.layout.words // _held(stream) for room, stream in legs)


def _held(stream: Stream) -> int:
    """The words that one relay holds. A remainder of a token would be stuck in it."""
    return max(n for n in range(1, plumbing.MOST_HELD + 1) if stream.layout.words % n == 0)


def _in_threes(ends: Sequence[tuple[int, int]]) -> list[tuple[Sequence[tuple[int, int]], bool]]:
    """Two for each node of a chain, and up to three for the last, which leads to no other."""
    starts = range(0, len(ends) - 1, 2)
    return [(ends[n:], True) if n == starts[-1] else (ends[n : n + 2], False) for n in starts]


def _legs(design: Design) -> list[Leg]:
    """Each reader of an input has a pin of its own, since none of them waits for another.

    Behind a fork each has room for a token, so that the order of its writes does not matter.
    """
    writers: dict[int, tuple[Hashable, int]] = {}
    readers: dict[int, list[tuple[Hashable, int]]] = {}
    for number, part in enumerate(design.parts):
        for port, connection in enumerate(part.connections):
            if connection.is_inward:
                readers.setdefault(connection.stream, []).append((number, port))
            else:
                writers[connection.stream] = number, port
    legs = []
    for number, stream in enumerate(design.streams):
        if number not in writers and number not in readers:
            continue
        source, port = writers.get(number, (_OUTSIDE, 0))
        room = stream.depth if number in writers and number in readers else 0
        targets = readers.get(number, [(_OUTSIDE, 0)])
        if number in writers and len(targets) > 1:
            legs.append(Leg(number, (source, ("fork", number)), (port, 0), 0))
            source, room = ("fork", number), max(room, 1)
        legs += (Leg(number, (source, target), (port, at), room) for target, at in targets)
    return legs


def _rotations(design: Design, legs: Sequence[Leg]) -> dict[Hashable, list[tuple[int, int]]]:
    """The ends of legs around each vertex, in a drawing without crossings.

    Pins are on the chip's edge, so the outside is one more vertex of that drawing.
    """
    graph = networkx.Graph()
    for number, leg in enumerate(legs):
        networkx.add_path(graph, [leg.ends[0], (number, 0), (number, 1), leg.ends[1]])
    is_planar, found = networkx.check_planarity(graph, counterexample=True)
    if not is_planar:
        crossed = [design.streams[leg.stream] for n, leg in enumerate(legs) if (n, 0) in found]
        names = list(dict.fromkeys(f"`{each.name}`" for each in crossed))
        message = (
            f"however `{design.name}` is placed, two of {abridged(names, _MOST_NAMED)} "
            f"must cross{', with its ports on the edge of the chip' if _OUTSIDE in found else ''}, "
            "and a GA144 node cannot pass on two channels without polling"
        )
        hint = "send the values of one of them through a kernel on the way, beside its own"
        refuse(crossed[-1].place, message, hint)
    vertices = dict.fromkeys(vertex for leg in legs for vertex in leg.ends)
    return {vertex: list(found.neighbors_cw_order(vertex)) for vertex in vertices}
