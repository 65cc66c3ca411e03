"""The loop that applies a function to a batch: whole vectors of elements, then the rest singly.

An element's arguments are all read before its result is written, so the two may share memory.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.ir.invariance import invariant_operations
from graticule_analysis.ir.model import Function, Op, Operation, Quire, Value, buffer_of
from graticule_backends.abi.cells import STACK_BYTES, Cells
from graticule_backends.abi.streams import Layout
from graticule_backends.cpu.lanes import Lanes, LaneTranslator
from graticule_backends.cpu.matrices import with_matrices
from graticule_backends.cpu.transfer import Access, Transfer
from graticule_backends.cpu.translator import Arena, Memory, Translator
from graticule_backends.cpu.variance import varying_values
from graticule_backends.cpu.work import estimated_work
from graticule_backends.cpu.writer import I64, Kind, Operand, Routine, Variable, integer
from graticule_backends.soft.conversions import is_hardware

# Past these, a body gains too little from vectors for the stack and the compile time they take.
_LANE_CELLS = 1_024
_LANE_OPERATIONS = 8_000
# Wider vectors transpose more slowly, which takes this much arithmetic to make up for.
_TRANSPOSING_VECTOR_BYTES = 32
_OPERATIONS_A_TRANSPOSED_SCALAR = 10
# A processor with the widest vectors has 32 registers for them.
_WIDEST_BYTES = 64
_SPARE_REGISTERS = 26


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
    *parameters, result = function.body.parameters
    accesses = dict(zip(function.body.parameters, batch.accesses, strict=True))
    varying = [
        buffer
        for buffer in parameters
        if any(access.layout is not Layout.BROADCAST for access in accesses[buffer])
    ]
    broadcast = [buffer for buffer in parameters if buffer not in varying]
    if varying and broadcast and is_hardware(cells.number):
        function = with_matrices(function, broadcast)
    index = routine.variable(I64, integer(0))
    single = _ElementTranslator(routine, function, cells, batch, index)
    single.buffers.update({buffer: single.allocate(buffer) for buffer in accesses})
    for transfer in _transfers(single, accesses, broadcast, integer(0)):
        transfer.read()
    if varying:
        single.hoist(invariant_operations(function, broadcast))

    count, reads_ahead = _vector_plan(function, cells, batch, vector_bytes)
    lanes = Lanes(count, varying_values(function, [*varying, result]))
    if varying and _suits_lanes(function, lanes):
        # After a failed check, the loop below finds the element and the check.
        rest = routine.label()
        wide = LaneTranslator(routine, function, cells, lanes, abandon=rest)
        wide.inherit(single)
        wide.buffers.update({buffer: wide.allocate(buffer) for buffer in (*varying, result)})
        _write_loop(wide, accesses, varying, index, batch.count, reads_ahead)
        routine.enter(rest)
    _write_loop(single, accesses, varying, index, batch.count, reads_ahead=False)
    return single.scratch.size


def _write_loop(
    translator: Translator,
    accesses: Mapping[Value, Sequence[Access]],
    varying: Sequence[Value],
    index: Variable,
    count: Operand,
    reads_ahead: bool,
) -> None:
    """Reading the next arguments before writing the results lets a processor overlap the two."""
    routine, result = translator.routine, translator.function.body.parameters[-1]
    lanes = translator.lanes(result)

    def read(position: Operand) -> None:
        for transfer in _transfers(translator, accesses, varying, position):
            transfer.read()

    last = routine.binary("sub", count, integer(lanes))
    with routine.when(routine.compare("icmp sle", routine.read(index), last)):
        if reads_ahead:
            read(routine.read(index))
        with routine.counting(index, count, lanes, as_written=True) as first:
            if not reads_ahead:
                read(first)
            translator.translate()
            if reads_ahead:
                following = routine.binary("add", first, integer(lanes))
                read(routine.call(I64, "llvm.smin.i64", following, last))
            for transfer in _transfers(translator, accesses, [result], first):
                transfer.write()


def _transfers(
    translator: Translator,
    accesses: Mapping[Value, Sequence[Access]],
    buffers: Sequence[Value],
    index: Operand,
) -> Iterator[Transfer]:
    routine, cells = translator.routine, translator.cells
    for buffer in buffers:
        for access in accesses[buffer]:
            yield Transfer(routine, cells, access, translator.buffers[buffer], index)


def _vector_plan(
    function: Function, cells: Cells, batch: Batch, vector_bytes: int
) -> tuple[int, bool]:
    """The number of lanes, and whether to read ahead."""
    moved = [a for group in batch.accesses for a in group if a.layout is not Layout.BROADCAST]
    lane = cells.lane_bytes(function)
    vector = Kind(f"i{8 * lane}", vector_bytes // lane)
    transposed = [access for access in moved if access.needs_transposing]
    by_segments = [access for access in transposed if not access.moves_whole(vector)]
    arithmetic = estimated_work(function) // _OPERATIONS_A_TRANSPOSED_SCALAR
    has_registers = vector_bytes == _WIDEST_BYTES and _scalars(moved) <= _SPARE_REGISTERS
    is_long = any(access.is_long for access in moved)
    reads_ahead = has_registers and bool(transposed) and not is_long
    if arithmetic < _scalars(by_segments):
        vector_bytes = min(vector_bytes, _TRANSPOSING_VECTOR_BYTES)
    return vector_bytes // lane, reads_ahead


def _scalars(accesses: Sequence[Access]) -> int:
    return sum(access.stream.size for access in accesses)


def _suits_lanes(function: Function, lanes: Lanes) -> bool:
    operations = list(function.body.walk())
    buffers = [value for value in function.body.parameters if value in lanes.varying]
    buffers += [operation.results[0] for operation in operations if operation.op is Op.ALLOCATE]
    return (
        sum(not lanes.varying.isdisjoint(each.operands) for each in operations) <= _LANE_OPERATIONS
        and sum(buffer_of(buffer).length for buffer in buffers) <= _LANE_CELLS
        and not any(isinstance(value.type, Quire) for each in operations for value in each.results)
    )


class _ElementTranslator(Translator):
    def __init__(
        self, routine: Routine, function: Function, cells: Cells, batch: Batch, index: Variable
    ) -> None:
        super().__init__(routine, function, cells)
        self.scratch = Arena()
        self._batch = batch
        self._index_of_element = index
        self._stack_left = STACK_BYTES
        self._checks = function.checks()

    def allocate(self, buffer: Value) -> Memory:
        width = self.cells.width(buffer_of(buffer))
        size = width * buffer_of(buffer).length
        if size > self._stack_left:
            offset = self.scratch.reserve(size)
            return Memory(self.routine.offset(self._batch.scratch, offset), width)
        self._stack_left -= size
        return Memory(self.routine.stack(size), width)

    def check(self, operation: Operation, condition: Operand) -> None:
        with self.routine.returning(condition, when=False):
            self._batch.fail(self._checks[operation], self.routine.read(self._index_of_element))
