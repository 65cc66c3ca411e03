"""Translates a scalar body for several elements at once, one in each lane of a vector.

What is the same for all of them stays scalar. Where they disagree on a branch, each side runs under
a mask, unless no lane takes it. A loop turns until the last lane has left it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.model import Function, Operation, Value, buffer_of
from graticule_backends.abi.cells import Cells
from graticule_backends.cpu.translator import Memory, Translator
from graticule_backends.cpu.writer import (
    BYTES,
    Kind,
    Operand,
    Routine,
    Variable,
    integer,
    integers,
)


@dataclass(frozen=True, slots=True)
class Lanes:
    count: int
    varying: frozenset[Value]


class LaneTranslator(Translator):
    """Jumps to `abandon` if a check fails in any lane."""

    def __init__(
        self, routine: Routine, function: Function, cells: Cells, lanes: Lanes, abandon: str
    ) -> None:
        super().__init__(routine, function, cells)
        self._lanes = lanes
        self._abandon = abandon
        self._mask = integer(1, Kind("i1", lanes.count))
        self._in_loop = routine.variable(self._mask.kind, self._mask)

    def lanes(self, value: Value) -> int:
        return self._lanes.count if value in self._lanes.varying else 1

    def allocate(self, buffer: Value) -> Memory:
        width, lanes = self.cells.width(buffer_of(buffer)), self.lanes(buffer)
        return Memory(self.routine.stack(buffer_of(buffer).length * width * lanes), width, lanes)

    def check(self, operation: Operation, condition: Operand) -> None:
        failing = self._within_mask(self._negated(self.routine.widen(condition, self._lanes.count)))
        self.routine.leave_unless(self._negated(self.routine.any(failing)), self._abandon)

    def load(self, memory: Memory, index: Operand, element: str) -> Operand:
        if index.kind.lanes == 1:
            return super().load(memory, index, element)
        kind, pointers = index.kind.of(element), self._pointers(memory, index, element)
        name = f"llvm.masked.gather.{kind.suffix}.{pointers.kind.suffix}"
        return self.routine.call(kind, name, pointers, self._mask, Operand(kind, "zeroinitializer"))

    def store(self, memory: Memory, index: Operand, operand: Operand) -> None:
        operand = self.routine.widen(operand, memory.lanes)
        if index.kind.lanes > 1:
            pointers = self._pointers(memory, index, operand.kind.element)
            name = f"llvm.masked.scatter.{operand.kind.suffix}.{pointers.kind.suffix}"
            self.routine.perform(name, operand, pointers, self._mask)
            return
        if memory.lanes > 1:
            old = super().load(memory, index, operand.kind.element)
            operand = self.routine.select(self._mask, operand, old)
        super().store(memory, index, operand)

    def branch(self, operation: Operation, condition: Operand, results: Sequence[Variable]) -> None:
        if condition.kind.lanes == 1:
            super().branch(operation, condition, results)
            return
        routine, outer = self.routine, self._mask
        masks = [self._within_mask(side) for side in (condition, self._negated(condition))]
        for mask, block in zip(masks, operation.blocks, strict=True):
            self._mask = mask
            with routine.when(routine.any(mask)):
                self.block(block, operation.origin.place)
                self.carry(results, block.results)
        self._mask = outer

    def count(self, operation: Operation) -> None:
        outer = self._mask, self._in_loop
        # A lane that has left must stay out, even once its index has wrapped.
        self._in_loop = self.routine.variable(self._mask.kind, self._mask)
        super().count(operation)
        self._mask, self._in_loop = outer

    def continue_while(self, condition: Operand, end: str) -> None:
        if condition.kind.lanes == 1:
            super().continue_while(condition, end)
            return
        routine = self.routine
        self._mask = routine.select(
            routine.read(self._in_loop), condition, integer(0, condition.kind)
        )
        routine.assign(self._in_loop, self._mask)
        routine.leave_unless(routine.any(self._mask), end)

    def carry(self, variables: Sequence[Variable], values: Sequence[Value]) -> None:
        routine = self.routine
        for variable, value in zip(variables, values, strict=True):
            new = routine.widen(self.use(value), variable.kind.lanes)
            if variable.kind.lanes > 1:
                new = routine.select(self._mask, new, routine.read(variable))
            routine.assign(variable, new)

    def _pointers(self, memory: Memory, index: Operand, element: str) -> Operand:
        offsets = [lane % memory.lanes * BYTES[element] for lane in range(self._lanes.count)]
        return self.routine.offset(memory.cell(self.routine, index), integers("i64", offsets))

    def _within_mask(self, condition: Operand) -> Operand:
        # Unlike `and`, this ignores whatever the other lanes hold.
        return self.routine.select(self._mask, condition, integer(0, condition.kind))

    def _negated(self, condition: Operand) -> Operand:
        return self.routine.binary("xor", condition, integer(1, condition.kind))
