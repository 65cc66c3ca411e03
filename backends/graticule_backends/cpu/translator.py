"""Translates a scalar body for one element at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.arithmetic import is_ready
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.model import (
    Block,
    Function,
    Op,
    Operation,
    Quire,
    Value,
    buffer_of,
    kind_of,
    scalar_of,
)
from graticule_backends.abi.cells import Cells
from graticule_backends.cpu import arithmetic, soft
from graticule_backends.cpu.kinds import constant, in_memory, in_register
from graticule_backends.cpu.writer import Kind, Operand, Routine, Variable, alignment_of, integer
from graticule_backends.soft import quires
from graticule_backends.soft.conversions import is_hardware
from graticule_backends.soft.operations import helper_for
from graticule_backends.soft.terms import Helper
from graticule_language.places import Place
from graticule_language.types import Scalar

# The quick code generator takes more than linear time over one basic block.
_LONGEST_BLOCK = 256
# A body with more operations calls the helpers of its formats, to keep the compile time down.
_INLINING_OPERATIONS = 24


@dataclass(frozen=True, slots=True)
class Memory:
    """Where a buffer is. With several lanes, each cell holds a vector."""

    pointer: Operand
    width: int  # of one lane of a cell, in bytes
    lanes: int = 1

    def cell(self, routine: Routine, index: Operand) -> Operand:
        return routine.advance(self.pointer, index, integer(self.width * self.lanes, index.kind))


class Arena:
    """Hands out offsets in a block of memory that the caller provides."""

    def __init__(self, start: int = 0) -> None:
        self.size = start

    def reserve(self, size: int) -> int:
        offset = self.size + -self.size % alignment_of(size)
        self.size = offset + size
        return offset


class Translator(ABC):
    """A subclass says where buffers live and what a failed check does."""

    def __init__(self, routine: Routine, function: Function, cells: Cells) -> None:
        self.routine = routine
        self.function = function
        self.cells = cells
        self.buffers: dict[Value, Memory] = {}
        self._operands: dict[Value, Operand] = {}
        self._hoisted: frozenset[Operation] = frozenset()
        self._fused = arithmetic.multiply_adds(function.body) if is_hardware(cells.number) else {}
        self._inlines = (
            sum(x.op is not Op.CONSTANT for x in function.body.walk()) <= _INLINING_OPERATIONS
        )

    def translate(self) -> None:
        """The parameters' buffers must be in `buffers` already."""
        self.block(self.function.body, self.function.place)

    def hoist(self, operations: Sequence[Operation]) -> None:
        """Translates these here and now, instead of where they stand."""
        for operation in operations:
            self.operation(operation)
        self._hoisted = frozenset(operations)

    def inherit(self, other: "Translator") -> None:
        """Takes over its buffers and what it has hoisted."""
        self.buffers, self._operands = dict(other.buffers), dict(other._operands)
        self._hoisted = other._hoisted

    @abstractmethod
    def allocate(self, buffer: Value) -> Memory: ...

    @abstractmethod
    def check(self, operation: Operation, condition: Operand) -> None: ...

    def lanes(self, value: Value) -> int:
        return 1

    def define(self, value: Value, operand: Operand) -> None:
        self._operands[value] = operand

    def use(self, value: Value) -> Operand:
        if value not in self._operands and isinstance(value.type, Quire):
            return self._empty_quire(value.type)
        return self._operands[value]

    def after_join(self, operation: Operation) -> None:  # noqa: B027
        """Called wherever control may have come through any of the operation's blocks."""

    def block(self, block: Block, place: Place) -> None:
        for number, operation in enumerate(block.operations, 1):
            if number % _LONGEST_BLOCK == 0:
                self.routine.enter(self.routine.label())
            if operation not in self._hoisted:
                self.operation(operation)

    def operation(self, operation: Operation) -> None:
        match operation.op:
            case Op.CONSTANT if isinstance(operation.results[0].type, Quire):
                pass  # each use starts a quire of its own
            case Op.CONSTANT:
                (result,) = operation.results
                self._operands[result] = constant(
                    self.cells, operation.attribute, scalar_of(result)
                )
            case Op.TABLE:
                self.buffers[operation.results[0]] = self._table(operation)
            case Op.ALLOCATE:
                self.buffers[operation.results[0]] = self.allocate(operation.results[0])
            case Op.LOAD:
                (buffer, cell), (result,) = operation.operands, operation.results
                element = in_memory(self.cells, scalar_of(result))
                loaded = self.load(self.buffers[buffer], self._index(cell), element)
                self.define(result, self.from_memory(loaded, result))
            case Op.STORE:
                buffer, cell, value = operation.operands
                self.store(self.buffers[buffer], self._index(cell), self.to_memory(value))
            case Op.CHECK:
                self.check(operation, self.use(operation.operands[0]))
            case Op.IF:
                results = self.variables(operation.results)
                self.branch(operation, self.use(operation.operands[0]), results)
                self.read(operation.results, results)
            case Op.FOR:
                self.count(operation)
            case _:
                self.define(operation.results[0], self._compute(operation))

    def load(self, memory: Memory, index: Operand, element: str) -> Operand:
        return self.routine.load(Kind(element, memory.lanes), memory.cell(self.routine, index))

    def store(self, memory: Memory, index: Operand, operand: Operand) -> None:
        self.routine.store(operand, memory.cell(self.routine, index))

    def from_memory(self, operand: Operand, value: Value) -> Operand:
        if value.type is Scalar.BOOL:
            return self.routine.compare("icmp ne", operand, integer(0, operand.kind))
        loader = self.cells.loader(scalar_of(value))
        return self._call(loader, operand) if loader else operand

    def to_memory(self, value: Value) -> Operand:
        operand = self.use(value)
        if value.type is Scalar.BOOL:
            return self.routine.cast("zext", operand, "i8")
        storer = self.cells.storer(scalar_of(value))
        return self._call(storer, operand) if storer else operand

    def branch(self, operation: Operation, condition: Operand, results: Sequence[Variable]) -> None:
        labels, end = (self.routine.label(), self.routine.label()), self.routine.label()
        self.routine.branch(condition, *labels)
        for label, block in zip(labels, operation.blocks, strict=True):
            self.routine.start(label)
            self.block(block, operation.origin.place)
            self.assign(results, block.results)
            self.routine.jump(end)
            self.after_join(operation)
        self.routine.start(end)

    def variables(self, values: Sequence[Value]) -> list[Variable]:
        kinds = (
            Kind(in_register(self.cells, kind_of(value)), self.lanes(value)) for value in values
        )
        return [self.routine.variable(kind) for kind in kinds]

    def assign(self, variables: Sequence[Variable], values: Sequence[Value]) -> None:
        for variable, value in zip(variables, values, strict=True):
            self.routine.assign(variable, self.use(value))

    def read(self, values: Sequence[Value], variables: Sequence[Variable]) -> None:
        for value, variable in zip(values, variables, strict=True):
            self.define(value, self.routine.read(variable))

    def count(self, operation: Operation) -> None:
        routine, (block,) = self.routine, operation.blocks
        start, stop, *initial = operation.operands
        variables = index, *carried = self.variables(block.parameters)
        self.assign(variables, (start, *initial))
        head, end = routine.label(), routine.label()
        routine.enter(head)
        self.after_join(operation)
        self.read(block.parameters, variables)
        position, limit = routine.alike(self.use(block.parameters[0]), self.use(stop))
        self.continue_while(routine.compare("icmp slt", position, limit), end)
        if exit_ := early_exit(operation):
            flag = routine.read(carried[exit_.position])
            self.continue_while(routine.binary("xor", flag, integer(exit_.when, flag.kind)), end)
        self.block(block, operation.origin.place)
        self.carry(carried, block.results)
        # Only a lane that has left the loop can overflow.
        add = "add nsw" if index.kind.lanes == 1 else "add"
        position = self.use(block.parameters[0])
        routine.assign(index, routine.binary(add, position, integer(1, index.kind)))
        routine.jump(head)
        routine.start(end)
        self.after_join(operation)
        self.read(operation.results, carried)

    def continue_while(self, condition: Operand, end: str) -> None:
        self.routine.leave_unless(condition, end)

    def carry(self, variables: Sequence[Variable], values: Sequence[Value]) -> None:
        """Assigns for just those elements that the code is running for."""
        self.assign(variables, values)

    def _compute(self, operation: Operation) -> Operand:
        fused = self._fused.get(operation)
        lanes = self.lanes(operation.results[0])
        values = fused.operands if fused else operation.operands
        operands = [self.routine.widen(self.use(value), lanes) for value in values]
        if fused:
            return fused.compute(self.routine, operands)
        if helper := helper_for(operation, self.cells.number):
            result = self._call(helper, *operands)
            return operands[0] if operation.op is Op.ACCUMULATE else result
        real = in_register(self.cells, Scalar.REAL)
        return arithmetic.compute(self.routine, operation.op, operands, real)

    def _call(self, helper: Helper, *operands: Operand) -> Operand:
        return soft.call(self.routine, helper, operands, self._inlines or helper.is_short)

    def _empty_quire(self, quire: Quire) -> Operand:
        buffer = self.cells.quire_buffer(quire)
        pointer = self.allocate(Value(buffer)).pointer
        self._call(quires.clearer(buffer.length), pointer)
        return pointer

    def _index(self, cell: Value) -> Operand:
        return self.routine.cast("sext", self.use(cell), "i64")

    def _table(self, operation: Operation) -> Memory:
        buffer = buffer_of(operation.results[0])
        if is_ready(operation.attribute, buffer.pattern, self.cells.number):
            contents = operation.attribute.data
        else:
            row = self.cells.rounded(operation.attribute, buffer.pattern)
            contents = self.cells.buffer_codec(buffer).pack(*row)
        return Memory(self.routine.module.table(contents), self.cells.width(buffer))
