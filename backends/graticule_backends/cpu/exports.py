"""The entry points that an object offers to C."""

from graticule_analysis.ir.model import Function
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout, Stream, packed_strides, signature_streams
from graticule_backends.c.interface import Entry
from graticule_backends.c.names import symbol
from graticule_backends.cpu.batch import Batch, write_batch
from graticule_backends.cpu.transfer import Access
from graticule_backends.cpu.writer import I32, I64, POINTER, Module, Operand, Routine, integer


def write_entry(
    module: Module, entry: Entry, name: str, function: Function, cells: Cells, vector_bytes: int
) -> int:
    """Gives the bytes of scratch memory that it needs. If none, it takes no pointer to any."""
    groups = signature_streams(function)
    counts = [] if entry is Entry.CALL else [I64]
    pointers = [POINTER for group in groups for _ in group]
    routine = module.routine(symbol(entry.value, name), I32, [*counts, *pointers, POINTER])
    parameters = iter(routine.parameters)
    count = next(parameters) if counts else integer(1)
    accesses = [
        [_access(routine, entry, stream, next(parameters), count, cells) for stream in group]
        for group in groups
    ]
    batch = Batch(accesses, count, next(parameters), lambda n, _: routine.finish(integer(n, I32)))
    scratch_bytes = write_batch(routine, function, cells, batch, vector_bytes)
    routine.finish(integer(0, I32))
    if not scratch_bytes:
        routine.parameters = routine.parameters[:-1]
    return scratch_bytes


def _access(
    routine: Routine, entry: Entry, stream: Stream, pointer: Operand, count: Operand, cells: Cells
) -> Access:
    item = cells.size(stream.scalar)
    packed = Access.packed(stream, pointer, item)
    match entry:
        case Entry.CALL:
            return Access(stream, Layout.BROADCAST, pointer, integer(0), packed.strides)
        case Entry.BATCH:
            return packed
        case Entry.PLANAR:
            steps = packed_strides(stream.shape, item)
            strides = tuple(routine.binary("mul", count, integer(step)) for step in steps)
            return Access(stream, Layout.PLANAR, pointer, integer(item), strides)
