"""Runs a bounded Kahn network until nothing can move. Every target's kernels are run by this."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from graticule_analysis.ir.interpreter import Budget, Kernel, Receive, Row, Send
from graticule_analysis.systems.network import Network
from graticule_backends.backend import Executable
from graticule_backends.running.waits import Node, Pipe, find_deadlock
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.places import Place
from graticule_language.types import Direction

_EVENTS_A_TURN = 64
# By default a run may go on for about this long without progress, computing or passing values.
_IDLE_SECONDS = 3
_IDLE_EVENTS = 1_000_000


class Allowance:
    """How long a run may go on. Unless the steps are given, it starts afresh whenever an input is
    read or an awaited output appears, so that it stops an endless run and not a long one."""

    def __init__(self, steps: int | None, pace: int) -> None:
        self.budget = Budget(_IDLE_SECONDS * pace if steps is None else steps)
        self._is_default = steps is None
        self._events = 0

    def renew(self) -> None:
        if self._is_default:
            self.budget.left, self._events = self.budget.steps, 0

    def count_event(self, place: Place) -> None:
        self._events += 1
        if self._is_default and self._events > _IDLE_EVENTS:
            message = (
                f"the run did not end within {_IDLE_EVENTS:,} sends and receives "
                "after it last read an input"
            )
            hint = "stop after N values with `--take N`, or set a limit of your own with `--steps`"
            raise DiagnosticError(Diagnostic(Code.LIMIT_EXCEEDED, message, place, hint=hint))


@dataclass(frozen=True, slots=True)
class Outcome:
    """By the number of each port's channel."""

    outputs: Mapping[int, Sequence[Row]]
    unread: Mapping[int, int]


class Scheduler:
    """Nodes take turns, first come first served, each until it waits or has had its share."""

    def __init__(
        self,
        network: Network,
        programs: Sequence[Executable],
        inputs: Mapping[int, Sequence[Row]],
        allowance: Allowance,
        take: int | None,
    ) -> None:
        self._network = network
        self._inputs = inputs
        self._allowance = allowance
        self._take = take
        self._pipes = [Pipe(channel) for channel in network.channels]
        self._nodes = [Node(process) for process in network.processes]
        for node in self._nodes:
            for connection in node.process.connections:
                given = inputs.get(connection.channel, ())
                node.connect(self._pipes[connection.channel], connection.direction, given)
        self._turns = {
            node: self._drive(node, program.start(allowance.budget))
            for node, program in zip(self._nodes, programs, strict=True)
        }
        self._ready = deque(self._nodes)
        self._outputs = {
            number: pipe.output
            for number, pipe in enumerate(self._pipes)
            if pipe.channel.port is Direction.OUT
        }
        self._outputs_awaited = len(self._outputs)
        self._has_enough = take == 0 and bool(self._outputs)

    def run(self) -> Outcome:
        """Raises DiagnosticError if a check fails, the allowance is spent, or nodes deadlock."""
        try:
            while self._ready and not self._has_enough:
                next(self._turns[self._ready.popleft()], None)
        except DiagnosticError as error:
            # That others ran on is no excuse for a deadlock.
            if error.diagnostic.code is Code.LIMIT_EXCEEDED:
                self._refuse_deadlock()
            raise
        if not self._has_enough:
            self._refuse_deadlock()
        unread = {
            number: max((len(queue) for _, queue in self._pipes[number].readers), default=len(rows))
            for number, rows in self._inputs.items()
        }
        return Outcome(self._outputs, unread)

    def _refuse_deadlock(self) -> None:
        if deadlock := find_deadlock(self._network, self._nodes):
            raise DiagnosticError(deadlock) from None

    def _drive(self, node: Node, kernel: Kernel) -> Iterator[None]:
        """Yields whenever the node's turn is over."""
        count_event, place = self._allowance.count_event, node.process.place
        reply, share = None, _EVENTS_A_TURN
        with suppress(StopIteration):
            while True:
                event, reply = kernel.send(reply), None
                count_event(place)
                if isinstance(event, Receive):
                    pipe, queue = node.ports[event.port]
                    while not queue and not pipe.is_closed:
                        node.waiting = event
                        yield
                    if not queue:
                        break
                    reply = queue.popleft()
                    self._taken_from(pipe)
                elif event is not None:
                    yield from self._send(node, event)
                share -= 1
                if event is None or not share:
                    share = _EVENTS_A_TURN
                    self._ready.append(node)
                    yield
        self._end(node)

    def _send(self, node: Node, event: Send) -> Iterator[None]:
        pipe, _ = node.ports[event.port]
        # At depth 0 the value is on offer for as long as the writer waits.
        is_rendezvous = pipe.channel.depth == 0
        while not is_rendezvous and pipe.laggards():
            node.waiting = event
            yield
        for reader, queue in pipe.readers:
            queue.append(event.row)
            self._wake(reader)
        if pipe.channel.port is Direction.OUT:
            self._collect(pipe.output, event.row)
            if self._has_enough:
                yield
        while is_rendezvous and pipe.laggards():
            node.waiting = event
            yield

    def _collect(self, output: list[Row], row: Row) -> None:
        if self._take is None:
            output.append(row)
        elif len(output) < self._take:
            output.append(row)
            self._allowance.renew()
            self._outputs_awaited -= len(output) == self._take
            self._has_enough = not self._outputs_awaited

    def _taken_from(self, pipe: Pipe) -> None:
        if pipe.writer is None:
            self._allowance.renew()
        else:
            self._wake(pipe.writer)

    def _end(self, node: Node) -> None:
        node.has_ended = True
        for pipe, _ in node.ports:
            if pipe.writer is node:
                pipe.is_closed = True
                for reader, _ in pipe.readers:
                    self._wake(reader)

    def _wake(self, node: Node) -> None:
        if node.waiting is not None:
            node.waiting = None
            self._ready.append(node)
