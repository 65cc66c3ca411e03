"""The state of a running network, and whether its nodes wait on each other for good."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from graticule_analysis.ir.interpreter import Receive, Row, Send
from graticule_analysis.systems.network import Channel, Network, Process
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.prose import listed
from graticule_language.types import Direction

_WAITS_SHOWN = 8


@dataclass(eq=False, slots=True)
class Pipe:
    """A channel. An input port has no writer and never closes: its reader waits for more."""

    channel: Channel
    writer: Node | None = None
    readers: list[tuple[Node, deque[Row]]] = field(default_factory=list)  # and what is unread
    output: list[Row] = field(default_factory=list)  # what the outside has taken
    is_closed: bool = False

    def laggards(self) -> list[Node]:
        """The readers that a `send` has to wait for."""
        full = self.channel.depth or 1
        return [reader for reader, queue in self.readers if len(queue) >= full]


@dataclass(eq=False, slots=True)
class Node:
    process: Process
    ports: list[tuple[Pipe, deque[Row]]] = field(default_factory=list)
    waiting: Send | Receive | None = None
    has_ended: bool = False

    def connect(self, pipe: Pipe, direction: Direction, given: Iterable[Row]) -> None:
        queue = deque(given)
        self.ports.append((pipe, queue))
        if direction is Direction.IN:
            pipe.readers.append((self, queue))
        else:
            pipe.writer = self

    def awaited(self) -> list[Node]:
        if self.waiting is None:
            return []
        pipe, _ = self.ports[self.waiting.port]
        if isinstance(self.waiting, Send):
            return pipe.laggards()
        return [pipe.writer] if pipe.writer else []


def find_deadlock(network: Network, nodes: Sequence[Node]) -> Diagnostic | None:
    """A cycle of waits, or a `send` that an ended node will never take."""
    awaited = {node: node.awaited() for node in nodes}
    try:
        TopologicalSorter(awaited).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        hint = "make one of these nodes send before it receives, or give a channel more `depth`"
        return _deadlock(network, list(pairwise(cycle)), hint)
    for node, others in awaited.items():
        for other in others:
            if other.has_ended:
                hint = f"make `{other.process.name}` receive all that `{node.process.name}` sends"
                return _deadlock(network, [(node, other)], hint)
    return None


def _deadlock(network: Network, waits: Sequence[tuple[Node, Node]], hint: str) -> Diagnostic:
    labels = tuple(
        Label(node.waiting.place, _describe(node, node.waiting, other))
        for node, other in waits[:_WAITS_SHOWN]
        if node.waiting is not None
    )
    parts = [label.message for label in labels]
    if len(waits) > _WAITS_SHOWN:
        parts.append(f"so on around a cycle of {len(waits):,} nodes")
    message = f"`{network.name}` deadlocks on this input: {listed(parts)}"
    return Diagnostic(Code.DEADLOCK, message, network.place, labels, hint)


def _describe(node: Node, event: Send | Receive, other: Node) -> str:
    channel = node.ports[event.port][0].channel.name
    action = f"send on `{channel}` to" if isinstance(event, Send) else f"receive `{channel}` from"
    ending = ", which has ended" if other.has_ended else ""
    return f"`{node.process.name}` waits to {action} `{other.process.name}`{ending}"
