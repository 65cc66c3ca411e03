"""The state of a running network: who holds which values, and who waits. Times are ticks."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field

from graticule_analysis.costs import Crossing
from graticule_analysis.ir.interpreter import Receive, Row, Send
from graticule_analysis.systems.network import Channel, Network, Process
from graticule_backends.running.fabric import Link, Tile
from graticule_language.types import Direction

NO_INPUT = -1

Token = tuple[int, int, Row]
"""When it arrives; when the newest input that it depends on was read, or NO_INPUT; its value."""

Turns = Generator[int | None, None, None]
"""Yields the time at which to go on, or None to wait until another wakes it."""


@dataclass(eq=False, slots=True)
class Series:
    count: int = 0
    total: int = 0
    first: int = 0
    least: int = 0
    most: int = 0

    def add(self, time: int) -> None:
        if not self.count:
            self.first = self.least = self.most = time
        elif time > self.most:
            self.most = time
        elif time < self.least:
            self.least = time
        self.count += 1
        self.total += time


@dataclass(eq=False, slots=True)
class Outlet:
    """What the outside has taken from an output port, and when."""

    rows: list[Row] = field(default_factory=list)
    times: Series = field(default_factory=Series)
    latencies: Series = field(default_factory=Series)


@dataclass(eq=False, slots=True)
class Inbox:
    """One reader's end of a channel."""

    pipe: Pipe
    reader: Node
    queue: deque[Token] = field(default_factory=deque)
    taken: int = 0
    way_back: int = 0  # how long the writer takes to learn that a value was taken
    receipts: deque[int] = field(default_factory=deque)  # when it learns so, of each
    holds_reader: bool = False
    holds_writer: bool = False

    @property
    def unread(self) -> int:
        """Values that are still on their way count too."""
        return self.pipe.sent - self.taken


@dataclass(eq=False, slots=True)
class Leg:
    """Part of a route: links in a row, of which only the first may carry other channels too.

    Nothing can then overtake a value along it, so that crossing all of it is one event.
    """

    links: list[tuple[Link, Crossing]] = field(default_factory=list)
    inboxes: list[Inbox] = field(default_factory=list)  # at its end
    onward: list[Leg] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Pipe:
    """A channel. An input port has no writer and never closes: its reader waits for more."""

    number: int
    channel: Channel
    given: Sequence[Row]
    outlet: Outlet | None
    sent: int
    writer: Node | None = None
    is_closed: bool = False
    inboxes: list[Inbox] = field(default_factory=list)
    near: list[Inbox] = field(default_factory=list)  # those that no link leads to
    legs: list[Leg] = field(default_factory=list)  # that start at the writer
    last_arrival: int = 0


@dataclass(eq=False, slots=True)
class Node:
    number: int
    process: Process
    pipes: list[Pipe]  # by port
    inboxes: dict[int, Inbox] = field(default_factory=dict)  # likewise
    tile: Tile = field(default_factory=Tile)
    waiting: Send | Receive | None = None
    has_ended: bool = False
    running: int = 0
    queued: int = 0  # ready, while its tile was busy or waking
    energy: float = 0.0

    def awaited(self) -> list[Node]:
        """Those that must act before it can go on. It does not await a value on its way."""
        if self.waiting is None:
            return []
        pipe = self.pipes[self.waiting.port]
        if isinstance(self.waiting, Send):
            full = pipe.channel.depth or 1
            return [inbox.reader for inbox in pipe.inboxes if inbox.unread >= full]
        if pipe.writer is None or pipe.is_closed or self.inboxes[self.waiting.port].unread:
            return []
        return [pipe.writer]


def connect(network: Network, inputs: Mapping[int, Sequence[Row]]) -> tuple[list[Node], list[Pipe]]:
    """Each node has a tile to itself, and values arrive as they are sent."""
    pipes = []
    for number, channel in enumerate(network.channels):
        given = inputs.get(number, ())
        outlet = Outlet() if channel.port is Direction.OUT else None
        pipes.append(Pipe(number, channel, given, outlet, len(given)))
    nodes = []
    for number, process in enumerate(network.processes):
        node = Node(number, process, [pipes[each.channel] for each in process.connections])
        nodes.append(node)
        for port, (pipe, each) in enumerate(zip(node.pipes, process.connections, strict=True)):
            if each.direction is Direction.OUT:
                pipe.writer = node
                continue
            inbox = node.inboxes[port] = Inbox(pipe, node)
            pipe.inboxes.append(inbox)
            pipe.near.append(inbox)
    return nodes, pipes
