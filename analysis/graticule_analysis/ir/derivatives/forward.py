"""Emits scalar operations again, with the tangents of their results in one or more directions.

The operations are a draft: built in the same `Builder`, but not part of its body. Stand-ins take
the place of what varies, so that nothing else can be confused with it, not even an equal value.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from graticule_analysis.ir import control
from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.builder import Builder, Scope
from graticule_analysis.ir.dataflow import copies
from graticule_analysis.ir.derivatives.rules import Rule, Tangent
from graticule_analysis.ir.model import (
    Block,
    Buffer,
    Op,
    Operation,
    Quire,
    Value,
    buffer_of,
    kind_of,
)
from graticule_analysis.reachability import reachable
from graticule_language.types import is_real

_HOISTED = (ARITHMETIC | {Op.LOAD, Op.CHECK}) - {Op.ACCUMULATE}


class Cells(NamedTuple):
    """A buffer, from one of its cells on."""

    buffer: Value
    start: Value


Held = Value | Cells
"""What a scalar or a buffer of the draft stands for, or its tangent."""


class _Lane(NamedTuple):
    """One direction."""

    varying: Collection[Value]  # whatever may have a tangent, on any round of any loop
    tangents: dict[Value, Held]


class Forward:
    def __init__(self, code: Builder, draft: Block, point: Mapping[Value, Held]) -> None:
        """`point` says what each stand-in stands for. The draft's results are the ones wanted."""
        self._code = code
        self._draft = draft
        self._values = dict(point)
        self._origin = code.origin  # a tangent has neither the unit nor the range of its value
        self._flows = [flow for operation in draft.walk() for flow in _flows(operation)]
        self._written = dict.fromkeys(x.operands[0] for x in draft.walk() if x.op is Op.STORE)
        self._lanes: list[_Lane] = []

    def hoist(self) -> None:
        """Computes now what a loop over directions would compute each time, slopes included."""
        code, waiting = self._code, set(self._written)
        varying = reachable(self._values, self._flows)
        for operation in self._draft.operations:
            if operation.op not in _HOISTED or not waiting.isdisjoint(operation.operands):
                waiting.update(operation.results)
                continue
            self._operation(operation)
            if operation.op in ARITHMETIC and operation.results[0] in varying:
                # The builder will share the slopes, and drop these tangents as unused.
                ones = [
                    code.constant(1, kind_of(each)) if each in varying else None
                    for each in operation.operands
                ]
                self._rule(operation).tangent(ones)

    def along(self, directions: Sequence[Mapping[Value, Held]]) -> list[list[Held]]:
        """For each direction, the results' tangents. An int or a bool stands for its own."""
        results = self._draft.results
        outputs = [each for each in results if isinstance(each.type, Buffer)]
        for direction in directions:
            seeds = {x: seed for x, seed in direction.items() if not self._is_zero(seed)}
            lane = _Lane(reachable([*seeds, *outputs], self._flows), seeds)
            for buffer in self._written:
                if buffer in lane.varying:
                    layout = buffer_of(buffer)
                    shadow = self._code.allocate(layout.pattern, layout.length)
                    lane.tangents[buffer] = Cells(shadow, self._code.integer(0))
            self._lanes.append(lane)
        self._run(self._draft)
        return [
            [lane.tangents[x] if x in outputs else self._shadow(lane, x) for x in results]
            for lane in self._lanes
        ]

    def _run(self, block: Block) -> None:
        for operation in block.operations:
            self._operation(operation)

    def _operation(self, operation: Operation) -> None:
        code = self._code
        code.origin = operation.origin
        match operation.op:
            case Op.IF:
                self._branch(operation)
            case Op.FOR:
                self._loop(operation)
            case Op.LOAD:
                self._load(operation)
            case Op.STORE:
                self._store(*operation.operands)
            case Op.CHECK:
                code.check(self._value(operation.operands[0]), operation.attribute)
            case Op.HOLD:
                self._values[operation.results[0]] = code.held(self._value(operation.operands[0]))
            case _:
                self._arithmetic(operation)
        code.origin = self._origin

    def _arithmetic(self, operation: Operation) -> None:
        (result,), operands = operation.results, map(self._value, operation.operands)
        if result not in self._values:
            self._values[result] = self._code.emit(operation.op, *operands, kind=kind_of(result))
        self._code.origin = self._origin
        for lane in self._lanes:
            if result in lane.varying:
                tangents = [self._tangent(lane, each) for each in operation.operands]
                if found := self._rule(operation).tangent(tangents):
                    lane.tangents[result] = found

    def _rule(self, operation: Operation) -> Rule:
        operands = [self._value(each) for each in operation.operands]
        return Rule(self._code, operation.op, operands, self._value(operation.results[0]))

    def _load(self, operation: Operation) -> None:
        code, (buffer, cell), (result,) = self._code, operation.operands, operation.results
        if result not in self._values:
            cells = self._values.get(buffer) or Cells(buffer, code.integer(0))
            self._values[result] = code.load(*self._address(cells, cell), kind_of(result))
        code.origin = self._origin
        for lane in self._lanes:
            if result in lane.varying:
                address = self._address(lane.tangents[buffer], cell)
                lane.tangents[result] = code.load(*address, kind_of(result))

    def _store(self, buffer: Value, cell: Value, value: Value) -> None:
        self._code.store(buffer, self._value(cell), self._value(value))
        self._code.origin = self._origin
        for lane in self._lanes:
            if buffer in lane.varying:
                address = self._address(lane.tangents[buffer], cell)
                self._code.store(*address, self._shadow(lane, value))

    def _branch(self, operation: Operation) -> None:
        code, slots, condition = self._code, operation.results, self._value(operation.operands[0])

        def side(block: Block) -> tuple[Scope, list[Value]]:
            scope = Scope()
            with code.inside(scope):
                self._run(block)
            return scope, self._row(slots, block.results)

        if (is_taken := code.known(condition)) is None:
            self._bind(slots, slots, control.branch(code, condition, *map(side, operation.blocks)))
        else:
            taken = operation.blocks[0 if is_taken else 1]
            self._run(taken)
            self._bind(slots, slots, self._row(slots, taken.results))

    def _loop(self, operation: Operation) -> None:
        (start, stop, *first), (body,) = operation.operands, operation.blocks
        counter, *slots = body.parameters

        def iterate(index: Value, row: Sequence[Value]) -> Sequence[Value]:
            self._values[counter] = index
            self._bind(slots, slots, row)
            self._run(body)
            return self._row(slots, body.results)

        bounds = self._value(start), self._value(stop)
        last = control.count(self._code, *bounds, self._row(slots, first), iterate)
        self._bind(slots, operation.results, last)

    def _row(self, slots: Sequence[Value], sources: Sequence[Value]) -> list[Value]:
        """What a branch yields or a loop carries: each value, then each tangent that may vary."""
        row = [self._value(source) for source in sources]
        for lane in self._lanes:
            pairs = zip(slots, sources, strict=True)
            row += [self._shadow(lane, source) for slot, source in pairs if slot in lane.varying]
        return row

    def _bind(self, slots: Sequence[Value], targets: Sequence[Value], row: Sequence[Value]) -> None:
        remaining = iter(row)
        self._values.update(zip(targets, remaining, strict=False))
        for lane in self._lanes:
            varying = [x for slot, x in zip(slots, targets, strict=True) if slot in lane.varying]
            lane.tangents.update(zip(varying, remaining, strict=False))

    def _value(self, value: Value) -> Value:
        return cast("Value", self._values.get(value, value))

    def _tangent(self, lane: _Lane, value: Value) -> Tangent:
        found = cast("Tangent", lane.tangents.get(value))
        return None if found is None or self._is_zero(found) else found

    def _shadow(self, lane: _Lane, value: Value) -> Value:
        if not _can_vary(value):
            return self._value(value)
        return self._tangent(lane, value) or self._code.constant(0, kind_of(value))

    def _is_zero(self, tangent: Held) -> bool:
        return isinstance(tangent, Value) and self._code.known(tangent) == 0

    def _address(self, cells: Held, cell: Value) -> tuple[Value, Value]:
        buffer, start = cast("Cells", cells)
        return buffer, self._code.emit(Op.ADD, self._value(cell), start)


def _can_vary(value: Value) -> bool:
    return is_real(value.type) or isinstance(value.type, Quire | Buffer)


def _flows(operation: Operation) -> Iterator[tuple[Value, Value]]:
    """Each value whose tangent this operation may pass on, and the value that it passes it to."""
    operands, results = operation.operands, operation.results
    match operation.op:
        case Op.HOLD:
            pairs = []
        case Op.STORE:
            pairs = [(operands[2], operands[0])]
        case Op.IF | Op.FOR:
            pairs = list(copies(operation))
        case _:
            pairs = [(operand, result) for operand in operands for result in results]
    return (pair for pair in pairs if all(map(_can_vary, pair)))
