"""Applies a function to arrays of any rank and strides, with code made for their layouts."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import failed_check
from graticule_analysis.ir.model import Function
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout, Stream, packed_strides, signature_streams
from graticule_backends.cpu.batch import Batch, write_batch
from graticule_backends.cpu.doubling import with_doubles
from graticule_backends.cpu.guard import WORD, Objects, Words, pack_words, write_guard
from graticule_backends.cpu.long_batches import for_long_batch
from graticule_backends.cpu.machine import Processor, compile_module, link
from graticule_backends.cpu.transfer import CACHE_LINE, Access
from graticule_backends.cpu.writer import I64, POINTER, Module, Operand, Routine, integer
from graticule_language.diagnostics import Diagnostic
from graticule_language.formats import FLOAT64
from graticule_language.types import Cell

UNLIKE = -1
# A failure is returned as one word: the element's position, and below it the check's number.
_CHECK_BITS = 20
# A shorter run gains less from alignment than the single elements before it cost.
_ALIGNED_RUN = 512


@dataclass(frozen=True, slots=True)
class Strides:
    """Of one stream, in bytes."""

    outer: tuple[int, ...]
    element: int  # along the axis that the inner loop takes
    own: tuple[int, ...]

    def layout(self, stream: Stream, item: int) -> Layout:
        if self.element == 0:
            return Layout.BROADCAST
        axes = zip(stream.shape, self.own, packed_strides(stream.shape, item), strict=True)
        in_order = all(length == 1 or stride == packed for length, stride, packed in axes)
        if in_order and self.element == item * stream.size:
            return Layout.PACKED
        return Layout.PLANAR if self.element == item else Layout.STRIDED


@dataclass(frozen=True, slots=True)
class Variant:
    """What a function's code is specialised for."""

    number: NumberFormat
    layouts: tuple[Layout, ...]  # of each stream
    is_long: bool  # the batch does not fit in the cache, so memory sets the pace
    doubled: frozenset[Cell] = frozenset()  # the kinds whose arrays hold doubles


def pack_walk(length: int, outer: Sequence[int], strides: Sequence[Strides]) -> bytes:
    """Describes a batch: the length of its inner axis, and of the others, the fastest first."""
    words = [length, len(outer)]
    for stream in strides:
        words += [stream.element, *stream.own]
    for axis, outer_length in enumerate(outer):
        words += [outer_length, *(stream.outer[axis] for stream in strides)]
    return pack_words(words)


def pack_job(guard: bytes, start: int, stop: int, walk: bytes) -> bytes:
    """Asks for the elements from `start` to `stop`, in the order of the walk."""
    return guard + pack_words((start, stop)) + walk


class StridedFunction:
    """`run(job, arrays)` gives 0, or `UNLIKE` if the job's guard fails, or else a `failure`.

    `arrays` is a tuple of an array for each stream, and then one of `scratch_bytes` if any are
    needed. Looking into it here spares the caller the dearest part of a short call.
    """

    def __init__(
        self, function: Function, variant: Variant, objects: Objects, processor: Processor
    ) -> None:
        module = Module()
        routine = module.routine("run", I64, [POINTER, POINTER])
        vector_bytes = CACHE_LINE if variant.is_long else processor.vector_bytes
        writer = _WalkWriter(routine, variant, vector_bytes, objects)
        self.scratch_bytes = writer.write(with_doubles(function, variant.doubled))
        self.object_code = compile_module(module, processor).object_code
        self.run = link(self.object_code, "run", ctypes.c_int64, ctypes.c_char_p, ctypes.py_object)
        self._checks = list(function.checks())

    def failure(self, status: int) -> tuple[int, Diagnostic]:
        """The position in the walk of the element that failed, and why it did."""
        position, number = divmod(status, 1 << _CHECK_BITS)
        check = self._checks[number - 1]
        return position, failed_check(check.attribute, check.origin.place)


class _WalkWriter:
    def __init__(
        self, routine: Routine, variant: Variant, vector_bytes: int, objects: Objects
    ) -> None:
        self._routine = routine
        self._variant = variant
        self._cells = Cells(variant.number)
        self._vector_bytes = vector_bytes
        self._objects = objects
        job, self._arrays = routine.parameters
        self._words = Words(routine, job)

    def write(self, function: Function) -> int:
        routine, groups = self._routine, signature_streams(function)
        flat = [stream for group in groups for stream in group]
        head, end, unlike = routine.label(), routine.label(), routine.label()
        write_guard(routine, self._words, self._objects, self._arrays, unlike)
        start, stop, length, rank = self._words.take(4)
        strides = [self._words.take(1 + len(stream.shape)) for stream in flat]
        position = routine.variable(I64, start)
        routine.enter(head)
        here = routine.read(position)
        routine.leave_unless(routine.compare("icmp slt", here, stop), end)

        row, first = routine.binary("udiv", here, length), routine.binary("urem", here, length)
        in_row = routine.binary("sub", length, first)
        count = routine.call(I64, "llvm.smin.i64", in_row, routine.binary("sub", stop, here))
        starts = [
            routine.advance(self._address(n), first, each[0]) for n, each in enumerate(strides)
        ]
        pointers = self._along_outer_axes(starts, row, rank)
        accesses = map(self._access, flat, self._variant.layouts, pointers, strides)
        grouped = [[next(accesses) for _ in group] for group in groups]
        if self._variant.is_long:
            lanes = self._vector_bytes // self._cells.lane_bytes(function)
            grouped = for_long_batch(routine, self._cells, grouped, lanes)
        count = self._up_to_next_line(grouped[-1], count)
        scratch, prologue = routine.variable(POINTER), routine.position
        batch = Batch(grouped, count, routine.read(scratch), partial(self._fail, here))
        scratch_bytes = write_batch(routine, function, self._cells, batch, self._vector_bytes)
        if scratch_bytes:
            with routine.back_at(prologue):
                routine.assign(scratch, self._address(len(flat)))
        routine.assign(position, routine.binary("add", here, count))
        routine.jump(head)
        routine.start(end)
        self._finish(integer(0))
        routine.start(unlike)
        routine.finish(integer(UNLIKE))
        return scratch_bytes

    def _address(self, number: int) -> Operand:
        return self._objects.address(self._routine, self._arrays, integer(number))

    def _along_outer_axes(
        self, starts: Sequence[Operand], row: Operand, rank: Operand
    ) -> list[Operand]:
        routine = self._routine
        pointers = [routine.variable(POINTER, start) for start in starts]
        rest, axes = routine.variable(I64, row), self._words.rest
        with routine.counting(routine.variable(I64, integer(0)), rank) as axis:
            words = routine.advance(axes, axis, integer((1 + len(starts)) * WORD))
            length, *strides = Words(routine, words).take(1 + len(starts))
            remaining = routine.read(rest)
            index = routine.binary("urem", remaining, length)
            routine.assign(rest, routine.binary("udiv", remaining, length))
            for pointer, stride in zip(pointers, strides, strict=True):
                routine.assign(pointer, routine.advance(routine.read(pointer), index, stride))
        return [routine.read(pointer) for pointer in pointers]

    def _access(
        self, stream: Stream, layout: Layout, pointer: Operand, strides: Sequence[Operand]
    ) -> Access:
        if stream.scalar in self._variant.doubled:
            stream = replace(stream, scalar=FLOAT64)
        item = self._cells.size(stream.scalar)
        if layout is Layout.PACKED:
            return Access.packed(stream, pointer, item)
        stride = integer(item) if layout is Layout.PLANAR else strides[0]
        return Access(stream, layout, pointer, stride, tuple(strides[1:]))

    def _up_to_next_line(self, results: Sequence[Access], count: Operand) -> Operand:
        """Cuts a long run short, where the next one's stores then start on a cache line."""
        routine = self._routine
        for access in results:
            cells = access.stream.size if access.layout is Layout.PACKED else 1
            if access.layout not in (Layout.PACKED, Layout.PLANAR) or cells % 2 == 0:
                continue
            # Solves address + elements * cells * item = 0, modulo the line.
            address = routine.cast("ptrtoint", access.pointer, "i64")
            scaled = routine.binary("mul", address, integer(-pow(cells, -1, CACHE_LINE)))
            gap = routine.binary("and", scaled, integer(CACHE_LINE - 1))
            elements = routine.binary("udiv", gap, integer(self._cells.size(access.stream.scalar)))
            is_off = routine.compare("icmp ne", elements, integer(0))
            is_long = routine.compare("icmp sge", count, integer(_ALIGNED_RUN))
            return routine.select(routine.binary("and", is_off, is_long), elements, count)
        return count

    def _fail(self, first: Operand, check: int, element: Operand) -> None:
        routine = self._routine
        position = routine.binary(
            "shl", routine.binary("add", first, element), integer(_CHECK_BITS)
        )
        self._finish(routine.binary("or", position, integer(check)))

    def _finish(self, status: Operand) -> None:
        if self._variant.is_long:
            # Stores that went past the cache are not otherwise ordered before the return.
            self._routine.do("fence seq_cst")
        self._routine.finish(status)
