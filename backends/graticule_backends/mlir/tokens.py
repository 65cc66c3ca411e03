"""Finds the arrays in a token's row, and those that can stay in the port's own buffer.

Scalar code stores a received array cell by cell, and loads one that it sends.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, cast

from graticule_analysis.ir.dataflow import all_blocks
from graticule_analysis.ir.model import (
    PORT_OPERATIONS,
    Block,
    Op,
    Operation,
    Value,
    buffer_of,
)
from graticule_backends.mlir.facts import Facts
from graticule_backends.mlir.vectors import FEWEST_LANES


class Span(NamedTuple):
    """Cells of a row that are consecutive in a buffer too."""

    offset: int  # in the row
    length: int
    buffer: Value
    start: Value  # in the buffer


class Tokens:
    """`may_hold(port)` says whether its buffer may be kept while waiting on another port, and
    `may_stay(port, span)` whether that array can do without a buffer of its own."""

    def __init__(
        self,
        body: Block,
        facts: Facts,
        may_hold: Callable[[int], bool],
        may_stay: Callable[[int, Span], bool],
    ) -> None:
        self.spans: dict[Operation, list[Span]] = {}
        self.absorbed: set[Operation] = set()  # the loads and stores that the spans stand for
        self.in_place: dict[Value, tuple[Operation, Span]] = {}
        # The sends that take their buffer before an operation, and the receives that give it up
        # after one.
        self.opened_before: defaultdict[Operation, list[Operation]] = defaultdict(list)
        self.closed_after: defaultdict[Operation, list[Operation]] = defaultdict(list)
        self._direct: set[Operation] = set()  # of the block being planned, not of those in it
        self._facts = facts
        self._may_hold = may_hold
        self._may_stay = may_stay
        for block in all_blocks(body):
            if any(each.op in PORT_OPERATIONS for each in block.operations):
                self._plan(block.operations)

    def _plan(self, operations: Sequence[Operation]) -> None:
        positions = {inner: at for at, each in enumerate(operations) for inner in each.walk()}
        self._direct = set(operations)
        sends = [each for each in operations if each.op is Op.SEND]
        receives = [each for each in operations if each.op is Op.RECV]
        movers: defaultdict[Value, list[Operation]] = defaultdict(list)
        for transfer in (*sends, *receives):
            is_send = transfer.op is Op.SEND
            found = self._sent(transfer, positions) if is_send else self._received(transfer)
            self.spans[transfer] = list(found)
            for span in self.spans[transfer]:
                movers[span.buffer].append(transfer)
        waits = [(at, self._port(x)) for x, at in positions.items() if x.op in PORT_OPERATIONS]
        # A send that takes its buffer early is one more wait for those that are planned after it.
        for transfer in (*reversed(sends), *receives):
            own, port = positions[transfer], self._port(transfer)
            reach = own
            for span in self.spans[transfer] if port is not None else ():
                users = {*self._facts.users[span.buffer], *movers[span.buffer]}
                if span.buffer in self.in_place or not users <= positions.keys():
                    continue
                users -= self.absorbed & self._direct
                first, last = min(used := [positions[each] for each in users]), max(used)
                if (last if transfer.op is Op.SEND else first) != own:
                    continue
                others = [x for at, x in waits if first <= at <= last]
                others.remove(port)
                if self._can_stay(cast("int", port), span, others):
                    self.in_place[span.buffer] = transfer, span
                    reach = min(reach, first) if transfer.op is Op.SEND else max(reach, last)
            if transfer.op is Op.RECV:
                self.closed_after[operations[reach]].append(transfer)
            elif reach != own:
                self.opened_before[operations[reach]].append(transfer)
                waits.append((reach, port))

    def _can_stay(self, port: int, span: Span, waits: Sequence[int | None]) -> bool:
        if span.length != _length(span.buffer) or not self._may_stay(port, span):
            return False
        if self._facts.definitions[span.buffer].op is not Op.ALLOCATE:
            return False
        return not waits or (port not in waits and None not in waits and self._may_hold(port))

    def _port(self, transfer: Operation) -> int | None:
        return cast("int | None", self._facts.known(transfer.operands[0]))

    def _received(self, receive: Operation) -> Iterator[Span]:
        """Whole buffers that are filled, in order, before anything else touches them."""
        facts, row = self._facts, receive.results
        for offset, value in enumerate(row):
            first = next((each for each in facts.users[value] if each.op is Op.STORE), None)
            if not first or first.operands[2] is not value or facts.known(first.operands[1]) != 0:
                continue
            buffer = first.operands[0]
            stores = facts.users[buffer][: _length(buffer)]
            found = [(facts.known(x.operands[1]), *x.operands[2:]) for x in stores]
            if found != list(enumerate(row[offset : offset + _length(buffer)])):
                continue
            if len(stores) == _length(buffer) and self._direct.issuperset(stores):
                self.absorbed.update(stores)
                yield Span(offset, len(stores), buffer, first.operands[1])

    def _sent(self, send: Operation, positions: dict[Operation, int]) -> Iterator[Span]:
        facts = self._facts
        runs: list[tuple[int, list[Operation]]] = []
        for offset, value in enumerate(send.operands[1:]):
            load = facts.definitions.get(value)
            if load and load.op is Op.LOAD and load in positions:
                start, loads = runs[-1] if runs else (0, [])
                if loads and start + len(loads) == offset and self._follows(load, loads[-1]):
                    loads.append(load)
                else:
                    runs.append((offset, [load]))
        for offset, loads in runs:
            buffer, cell = loads[0].operands
            between = range(min(positions[each] for each in loads), positions[send])
            stores = (each for each in facts.users[buffer] if each.op is Op.STORE)
            is_long = len(loads) >= min(FEWEST_LANES, _length(buffer))
            if is_long and not any(positions.get(each, -1) in between for each in stores):
                self.absorbed.update(x for x in loads if facts.users[x.results[0]] == [send])
                yield Span(offset, len(loads), buffer, cell)

    def _follows(self, load: Operation, previous: Operation) -> bool:
        here, before = (self._facts.linear(each.operands[1]) for each in (load, previous))
        is_next = here.terms == before.terms and here.constant == before.constant + 1
        return is_next and load.operands[0] is previous.operands[0]


def _length(buffer: Value) -> int:
    return buffer_of(buffer).length
