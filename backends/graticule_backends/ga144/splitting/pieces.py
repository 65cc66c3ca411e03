"""The code of one node while a kernel is being split, and what all its pieces share.

Pieces share their Values: one that crosses a wire is the result of a RECV on the other side.
Constants, tables and arrays belong to no piece, and are declared in each that reads them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from graticule_analysis.ir.dataflow import definitions, uses
from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.model import (
    STATICS,
    Block,
    Buffer,
    Function,
    Op,
    Operation,
    Origin,
    Quire,
    Value,
    scalar_of,
    walk,
)
from graticule_analysis.ir.rewriting import rewritten
from graticule_backends.ga144.compiler.tokens import Layout, all_of, limb_count, to_whole
from graticule_backends.ga144.design import PORTS
from graticule_language.types import NOTHING, Cell, Number, Scalar

Operations = Sequence[Operation]

# (next) -> its operand of one round earlier; attribute: the constant that it gives at first. It
# stands only in the body of a piece's endless loop. Finished code has no other use for this Op.
DELAY = Op.HOLD


@dataclass(frozen=True, slots=True, eq=False)
class Wire:
    """A stream between two pieces, or one of the kernel's own ports."""

    layout: Layout
    port: int | None = None
    is_checked: bool = False  # a check may fail between the first word of a token and its last


class End(NamedTuple):
    wire: Wire
    is_inward: bool


@dataclass(frozen=True, slots=True)
class Piece:
    operations: tuple[Operation, ...]
    ends: tuple[End, ...]  # for each port of its code
    is_link: bool = False  # it is an endless loop from a RECV on port 0 to a SEND on port 1

    @property
    def has_hub(self) -> bool:
        return len(self.ends) > PORTS


def has(operations: Iterable[Operation], *ops: Op) -> bool:
    return any(each.op in ops for each in walk(operations))


class Workshop:
    def __init__(
        self, kernel: Function, bounds: Mapping[Value, Interval], saturating: Collection[Operation]
    ) -> None:
        self.kernel = kernel
        self.bounds = dict(bounds)
        self.saturating = set(saturating)
        self.statics: dict[Value, Operation] = {}
        self.origin = Origin(kernel.place, NOTHING)

    # Questions.

    def known(self, value: Value) -> Any:
        """The number that a constant is, or else None."""
        static = self.statics.get(value)
        return static.attribute if static and static.op is Op.CONSTANT else None

    def reads(self, operations: Operations) -> list[Value]:
        """What they need from other operations, in order."""
        own = definitions(operations)
        return [
            x for x in dict.fromkeys(uses(operations)) if x not in own and x not in self.statics
        ]

    def range_of(self, value: Value) -> Interval:
        """Of the whole numbers that stand for it, or for its cells."""
        kinds = value.type.pattern if isinstance(value.type, Buffer) else (value.type,)
        if len(kinds) == 1 and kinds[0] is not Scalar.BOOL and value in self.bounds:
            return self.bounds[value]
        return hull(all_of(cast("Cell", kind)) for kind in kinds)

    def words(self, value: Value) -> int:
        cells = value.type.length if isinstance(value.type, Buffer) else 1
        return cells * limb_count(self.range_of(value))

    def layout(self, values: Sequence[Value]) -> Layout:
        kinds = tuple(map(scalar_of, values))
        return Layout(kinds, tuple(map(self.range_of, values)))

    # New code.

    def value(self, kind: Cell | Buffer, bounds: Interval) -> Value:
        self.bounds[made := Value(kind)] = bounds
        return made

    def declare(self, op: Op, value: Value, attribute: Any, origin: Origin | None = None) -> Value:
        self.statics[value] = Operation(op, (), (value,), origin or self.origin, attribute)
        return value

    def constant(self, number: Number, kind: Cell = Scalar.INT) -> Value:
        whole = to_whole(number, kind)
        return self.declare(Op.CONSTANT, self.value(kind, Interval(whole, whole)), number)

    def operation(
        self, op: Op, operands: Sequence[Value], results: Sequence[Value] = (), *blocks: Block
    ) -> Operation:
        return Operation(op, tuple(operands), tuple(results), self.origin, None, blocks)

    def send(self, port: int, row: Sequence[Value], layout: Layout) -> Operation:
        return Operation(Op.SEND, (self.constant(port), *row), (), self.origin, layout)

    def receive(self, port: int, row: Sequence[Value], layout: Layout) -> Operation:
        return Operation(Op.RECV, (self.constant(port),), tuple(row), self.origin, layout)

    def forever(self, operations: Operations) -> Operation:
        return self.operation(Op.LOOP, (), (), Block((), tuple(operations), ()))

    def link(
        self,
        wires: Sequence[Wire],
        taken: Sequence[Value],
        work: Operations,
        given: Sequence[Value],
    ) -> Piece:
        before, after = wires
        round_ = self.receive(0, taken, before.layout), *work, self.send(1, given, after.layout)
        return Piece((self.forever(round_),), (End(before, True), End(after, False)), is_link=True)

    def without_statics(self, operations: Operations) -> tuple[Operation, ...]:
        self.statics |= {x.results[0]: x for x in walk(operations) if x.op in STATICS}
        for value in self.statics:
            if (number := self.known(value)) is not None and not isinstance(value.type, Quire):
                self.bounds[value] = Interval(*[to_whole(number, scalar_of(value))] * 2)
        return rewritten(operations, lambda each: () if each.op in STATICS else (each,))

    def substituted(self, operations: Operations, new: Mapping[Value, Value]) -> Operations:
        def row(values: Sequence[Value]) -> tuple[Value, ...]:
            return tuple(new.get(each, each) for each in values)

        def change(old: Operation) -> Iterator[Operation]:
            blocks = tuple(replace(block, results=row(block.results)) for block in old.blocks)
            made = replace(old, operands=row(old.operands), blocks=blocks)
            if old in self.saturating:
                self.saturating.add(made)
            yield made

        return rewritten(operations, change)
