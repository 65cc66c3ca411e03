"""The loop that applies a function to a batch: whole vectors of elements, then the rest singly.

An element's arguments are all read before its result is written, so the two may share memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

from graticule_analysis.ir.cost import cost
from graticule_analysis.ir.model import Function, Op, Operation, Value
from graticule_backends.cpu.cells import Cells
from graticule_backends.cpu.lanes import Lanes, LaneTranslator
from graticule_backends.cpu.streams import Layout
from graticule_backends.cpu.transfer import Access, Transfer
from graticule_backends.cpu.translator import Arena, Memory, Translator, buffer_of, checks
from graticule_backends.cpu.variance import varying_values
from graticule_backends.cpu.writer import I64, Operand, Routine, Variable, integer
from graticule_language.types import Scalar

# Threads may have small stacks. Buffers past this total go in memory that the caller provides.
_STACK_BYTES = 16_384
# Past these, a body gains too little from vectors for the stack and the compile time they take.
_LANE_CELLS = 1_024
_LANE_OPERATIONS = 8_000
# Wider vectors transpose more slowly, which takes this much arithmetic to make up for.
_TRANSPOSING_VECTOR_BYTES = 32
_OPERATIONS_A_TRANSPOSED_SCALAR = 10


@dataclass(frozen=True, slots=True)
class Batch:
    accesses: Sequence[Sequence[Access]]  # for each parameter, and then for the result
    count: Operand
    scratch: Operand
    fail: Callable[[int, Operand], None]  # returns from the routine, given a check and an element


def write_batch(
    routine: Routine, function: Function, cells: Cells, batch: Batch, vector_bytes: int
) -> int:
    """Gives the number of bytes needed at `batch.scratch`."""
    index = routine.variable(I64, integer(0))
    single = _ElementTranslator(routine, function, cells, batch, index)
    *parameters, result = function.body.parameters
    varying = [result]
    for buffer, accesses in zip(function.body.parameters, batch.accesses, strict=True):
        single.buffers[buffer] = single.allocate(buffer)
        if buffer is result:
            continue
        if any(access.layout is not Layout.BROADCAST for access in accesses):
            varying.append(buffer)
            continue
        # Read before the loop, so that LLVM can hoist all that depends on it alone.
        for access in accesses:
            Transfer(routine, cells, access, single.buffers[buffer], integer(0)).read()

    if _mostly_transposes(function, batch):
        vector_bytes = min(vector_bytes, _TRANSPOSING_VECTOR_BYTES)
    lanes = Lanes(vector_bytes // cells.size(Scalar.REAL), varying_values(function, varying))
    if len(varying) > 1 and _suits_lanes(function, lanes):
        # After a failed check, the loop below finds the element and the check.
        rest = routine.label()
        wide = LaneTranslator(routine, function, cells, lanes, abandon=rest)
        wide.buffers.update({buffer: single.buffers[buffer] for buffer in parameters})
        wide.buffers.update({buffer: wide.allocate(buffer) for buffer in varying})
        with routine.counting(index, batch.count, lanes.count, as_written=True) as first:
            _write_elements(wide, batch, varying, first)
        routine.enter(rest)
    with routine.counting(index, batch.count, as_written=True) as element:
        _write_elements(single, batch, varying, element)
    return single.scratch.size


def _write_elements(
    translator: Translator, batch: Batch, varying: Sequence[Value], index: Operand
) -> None:
    routine, cells = translator.routine, translator.cells
    *parameters, (result, outputs) = zip(
        translator.function.body.parameters, batch.accesses, strict=True
    )
    for buffer, accesses in parameters:
        for access in accesses if buffer in varying else ():
            Transfer(routine, cells, access, translator.buffers[buffer], index).read()
    translator.translate()
    for access in outputs:
        Transfer(routine, cells, access, translator.buffers[result], index).write()


def _mostly_transposes(function: Function, batch: Batch) -> bool:
    accesses = (access for group in batch.accesses for access in group)
    scalars = sum(access.stream.size for access in accesses if access.needs_transposing)
    return sum(astuple(cost(function))) < _OPERATIONS_A_TRANSPOSED_SCALAR * scalars


def _suits_lanes(function: Function, lanes: Lanes) -> bool:
    operations = list(function.body.walk())
    buffers = [value for value in function.body.parameters if value in lanes.varying]
    buffers += [operation.results[0] for operation in operations if operation.op is Op.ALLOCATE]
    return (
        len(operations) <= _LANE_OPERATIONS
        and sum(buffer_of(buffer).length for buffer in buffers) <= _LANE_CELLS
    )


class _ElementTranslator(Translator):
    def __init__(
        self, routine: Routine, function: Function, cells: Cells, batch: Batch, index: Variable
    ) -> None:
        super().__init__(routine, function, cells)
        self.scratch = Arena()
        self._batch = batch
        self._index_of_element = index
        self._stack_left = _STACK_BYTES
        self._checks = {check: number for number, check in enumerate(checks(function), 1)}

    def allocate(self, buffer: Value) -> Memory:
        width = self.cells.width(buffer_of(buffer))
        size = width * buffer_of(buffer).length
        if size > self._stack_left:
            offset = self.scratch.reserve(size)
            return Memory(self.routine.offset(self._batch.scratch, offset), width)
        self._stack_left -= size
        return Memory(self.routine.stack(size), width)

    def check(self, operation: Operation, condition: Operand) -> None:
        passed, failed = self.routine.label(), self.routine.label()
        self.routine.branch(condition, passed, failed)
        self.routine.start(failed)
        self._batch.fail(self._checks[operation], self.routine.read(self._index_of_element))
        self.routine.start(passed)
