"""Chooses how a batch is spread over threads, and how each of its arrays is reached."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.ir.dataflow import read_by
from graticule_analysis.ir.invariance import invariant_operations
from graticule_analysis.ir.model import Function, Op, Operation, Value, buffer_of, walk
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout
from graticule_backends.c.interface import Pointer, pointers_of
from graticule_backends.gpu.loops import SharedLoop, shared_loops

_SHARED_BYTES = 32 << 10  # the least that OpenCL 1.2 promises a group
_GROUPS = (128, 64, 32)
_PRIVATE_BYTES = 1 << 20  # of a whole group, which a CPU's driver keeps on one stack
_WIDEST = 8  # bytes in a scalar
# A warp that reads values this small straight from memory uses all of the lines that it fetches.
_DIRECT_BYTES = 16
_MOST_UNIFORMS = 1_024
_LONG_BYTES = 512  # an element with more has enough loads for a group of its own


@dataclass(frozen=True, slots=True)
class Variant:
    """A broadcast value is in C order. In a planar array, its scalars are `count` apart."""

    layouts: tuple[Layout, ...]  # one for each pointer
    rank: int = 1  # of the batch, if any array is strided


@dataclass(frozen=True, slots=True)
class Plan:
    function: Function
    cells: Cells
    groups: Sequence[Sequence[Pointer]]  # of each parameter, and then of the result
    layouts: Mapping[Pointer, Layout]
    rank: int
    size: int  # of a group, in threads
    tiled: Sequence[Pointer] = ()  # copied through shared memory
    hoisted: Sequence[Operation] = ()
    uniforms: Sequence[Value] = ()  # what the rest of the body needs of those
    loops: Mapping[Operation, SharedLoop] | None = None  # if a whole group takes each element
    shared_bytes: int = 0

    @property
    def elements_a_group(self) -> int:
        return 1 if self.loops else self.size

    @property
    def works_in_place(self) -> bool:
        """Whether all of an element's arguments are read before any of its result is written."""
        if self.loops:
            return False
        if set(self.groups[-1]) <= set(self.tiled):
            return True
        *parameters, result = self.function.body.parameters
        has_written = False
        for operation in self.function.body.operations:
            reached = {x.operands[0] for x in operation.walk() if x.op in (Op.LOAD, Op.STORE)}
            has_written |= result in reached
            if has_written and not reached.isdisjoint(parameters):
                return False
        return True


def value_bytes(pointer: Pointer, cells: Cells) -> int:
    return pointer.stream.size * cells.size(pointer.stream.scalar)


def tile_pitch(pointer: Pointer) -> int:
    """Odd, so that the threads of a warp read different banks."""
    return pointer.stream.size | 1


def buffer_bytes(buffers: Iterable[Value], cells: Cells) -> int:
    return sum(cells.width(shape) * shape.length for shape in map(buffer_of, buffers))


def made_by(function: Function, op: Op) -> list[Value]:
    return [each.results[0] for each in function.body.walk() if each.op is op]


def plan_of(function: Function, cells: Cells, variant: Variant) -> Plan:
    groups = pointers_of(function)
    layouts = dict(zip((x for group in groups for x in group), variant.layouts, strict=True))
    common = (function, cells, groups, layouts, variant.rank)
    packed = [pointer for pointer, layout in layouts.items() if layout is Layout.PACKED]

    arrays = buffer_bytes(made_by(function, Op.ALLOCATE), cells)
    is_long = sum(value_bytes(pointer, cells) for pointer in packed) > _LONG_BYTES
    if is_long and (loops := shared_loops(function)):
        handed = sum(len(x.fold.results) + len(x.terms.results) for x in loops.values())
        for size in _GROUPS:
            if (needed := arrays + size * _WIDEST * handed) <= _SHARED_BYTES:
                return Plan(*common, size, loops=loops, shared_bytes=needed)

    broadcast = [
        buffer
        for buffer, group in zip(function.body.parameters[:-1], groups, strict=False)
        if all(layouts[each] is Layout.BROADCAST for each in group)
    ]
    hoisted, uniforms = _hoisting(function, broadcast)
    wide = [pointer for pointer in packed if value_bytes(pointer, cells) > _DIRECT_BYTES]
    tiled = sorted(wide, key=lambda pointer: value_bytes(pointer, cells))
    sizes = [size for size in _GROUPS if size * arrays <= _PRIVATE_BYTES] or _GROUPS[-1:]
    while True:
        a_thread = sum(tile_pitch(each) * cells.size(each.stream.scalar) for each in tiled)
        for size in sizes:
            if (needed := _WIDEST * len(uniforms) + size * a_thread) <= _SHARED_BYTES:
                return Plan(*common, size, tiled, hoisted, uniforms, None, needed)
        tiled.pop()


def _hoisting(
    function: Function, broadcast: Sequence[Value]
) -> tuple[Sequence[Operation], Sequence[Value]]:
    invariant = invariant_operations(function, broadcast) if broadcast else ()
    hoisted = [each for each in invariant if each.op not in (Op.CONSTANT, Op.TABLE)]
    moved = set(walk(hoisted))
    needed = {x for each in function.body.walk() if each not in moved for x in read_by(each)}
    uniforms = [value for each in hoisted for value in each.results if value in needed]
    return (hoisted, uniforms) if len(uniforms) <= _MOST_UNIFORMS else ((), ())
