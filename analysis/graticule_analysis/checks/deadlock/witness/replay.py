"""Runs real kernels against each other, to see whether an input makes them wait for good."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from graticule_analysis.checks.deadlock.waits import Blockage, Wait, knot_among
from graticule_analysis.checks.deadlock.wiring import End, Link, Wire
from graticule_analysis.ir.interpreter import Kernel, Receive, Row, Send

_EVENTS_A_TURN = 16
_FIRST_LOOK = 64

Feed = Callable[[End, int], Row | None]
"""The value at a position of the input that a port reads, or None if there is no more."""


class _Node:
    __slots__ = ("event", "has_ended", "has_offered", "is_ready", "kernel", "moved")

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.event: Send | Receive | None = None
        self.moved: dict[int, int] = {}  # by port
        self.has_offered = self.has_ended = False
        self.is_ready = True


class Replay:
    """`wires` holds those between the processes that `kernels` has, by their numbers."""

    def __init__(
        self, kernels: Mapping[int, Kernel], wires: Mapping[int, Wire], feed: Feed
    ) -> None:
        self.events = 0
        self._wires = wires
        self._feed = feed
        self._nodes = {process: _Node(kernel) for process, kernel in kernels.items()}
        self._ready = deque(kernels)
        self._wire_at: dict[tuple[int, int], Wire] = {
            end: wire for wire in wires.values() for end in (wire.writer, *wire.readers)
        }
        self._unread: dict[tuple[int, int], deque[Row]] = {
            end: deque() for wire in wires.values() for end in wire.readers
        }

    def moved(self, end: End) -> int:
        return self._nodes[end.process].moved.get(end.port, 0)

    def run(self, events: int, checkpoint: Callable[[], None]) -> Blockage | None:
        """Goes on for about that many events. Raises DiagnosticError if a kernel fails."""
        last, look = self.events + events, self.events + _FIRST_LOOK
        while self._ready and self.events < last:
            checkpoint()
            self._turn(self._ready.popleft())
            if self.events >= look:
                look = 2 * self.events
                if blockage := self._blockage():
                    return blockage
        return self._blockage()

    def run_out(self, events: int, checkpoint: Callable[[], None]) -> Blockage | None:
        """The same, but it does not stop at a knot while other nodes can move."""
        while self._ready and self.events < events:
            checkpoint()
            self._turn(self._ready.popleft())
        return self._blockage()

    def _turn(self, process: int) -> None:
        node = self._nodes[process]
        for _ in range(_EVENTS_A_TURN):
            event, reply = node.event, None
            if isinstance(event, Receive):
                is_done = (reply := self._receive(process, event.port)) is not None
            else:
                is_done = event is None or self._send(process, event)
            if not is_done:
                node.is_ready = False
                return
            if event:
                node.moved[event.port] = node.moved.get(event.port, 0) + 1
            self.events += 1
            try:
                node.event = node.kernel.send(reply)
            except StopIteration:
                self._end(process)
                return
        self._ready.append(process)

    def _receive(self, process: int, port: int) -> Row | None:
        wire = self._wire_at.get((process, port))
        if wire is None:
            return self._feed(End(process, port), self._nodes[process].moved.get(port, 0))
        if unread := self._unread[process, port]:
            self._wake(wire.writer.process)
            return unread.popleft()
        if self._nodes[wire.writer.process].has_ended:
            self._end(process)
        return None

    def _send(self, process: int, event: Send) -> bool:
        node, wire = self._nodes[process], self._wire_at.get((process, event.port))
        if wire is None:
            return True
        if not node.has_offered:
            if self._laggards(wire):
                return False
            for reader in wire.readers:
                self._unread[reader].append(event.row)
                self._wake(reader.process)
        # At depth 0 the value is on offer for as long as the writer waits.
        node.has_offered = wire.depth == 0 and bool(self._laggards(wire))
        return not node.has_offered

    def _laggards(self, wire: Wire) -> Sequence[End]:
        return [end for end in wire.readers if len(self._unread[end]) >= (wire.depth or 1)]

    def _end(self, process: int) -> None:
        node = self._nodes[process]
        node.has_ended, node.event = True, None
        for wire in self._wires.values():
            if wire.writer.process == process:
                for reader in wire.readers:
                    self._wake(reader.process)

    def _wake(self, process: int) -> None:
        node = self._nodes[process]
        if not node.is_ready and not node.has_ended:
            node.is_ready = True
            self._ready.append(process)

    def _waits(self) -> Iterator[Wait]:
        for index, wire in self._wires.items():
            writer = self._nodes[wire.writer.process]
            is_sending = writer.event is not None and writer.event.port == wire.writer.port
            for end in wire.readers:
                reader, unread = self._nodes[end.process], len(self._unread[end])
                is_receiving = reader.event is not None and reader.event.port == end.port
                if is_sending and not is_receiving and unread >= (wire.depth or 1):
                    yield Wait(Link(index, wire.writer, end), True, reader.has_ended)
                elif is_receiving and not unread and not writer.has_ended:
                    yield Wait(Link(index, wire.writer, end), False)

    def _blockage(self) -> Blockage | None:
        if not (knot := knot_among(list(self._waits()))):
            return None
        moved = {end: self.moved(end) for wait in knot for end in wait.link[1:]}
        events = (self._nodes[wait.blocked.process].event for wait in knot)
        return Blockage(knot, moved, tuple(event.place for event in events if event))
