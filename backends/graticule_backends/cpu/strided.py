"""Applies a function to arrays of any rank and strides, with code made for their layouts."""

import ctypes
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import failed_check
from graticule_analysis.ir.model import Function
from graticule_backends.cpu.batch import Batch, write_batch
from graticule_backends.cpu.cells import Cells
from graticule_backends.cpu.long_batches import for_long_batch
from graticule_backends.cpu.machine import Processor, compile_module, link
from graticule_backends.cpu.streams import Layout, Stream, packed_strides, signature_streams
from graticule_backends.cpu.transfer import CACHE_LINE, Access
from graticule_backends.cpu.translator import checks
from graticule_backends.cpu.writer import I64, POINTER, Module, Operand, Routine, integer
from graticule_language.diagnostics import Diagnostic
from graticule_language.types import Scalar

_WORD = 8
# A failure is returned as one word: the element's position, and below it the check's number.
_CHECK_BITS = 20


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


def pack_walk(length: int, outer: Sequence[int], strides: Sequence[Strides]) -> bytes:
    """Describes a batch: the length of its inner axis, and of the others, the fastest first."""
    words = [length, len(outer)]
    for stream in strides:
        words += [stream.element, *stream.own]
    for axis, outer_length in enumerate(outer):
        words += [outer_length, *(stream.outer[axis] for stream in strides)]
    return struct.pack(f"={len(words)}q", *words)


class StridedFunction:
    """`run(walk, arrays, start, stop, scratch)` computes the elements from `start` to `stop` in the
    order of the walk, and gives 0 unless a check fails.

    `arrays` holds an address for each stream, and `data_offset` bytes past that lies the pointer to
    its data. Reading it here spares the caller the dearest part of a short call.
    """

    def __init__(
        self, function: Function, variant: Variant, data_offset: int, processor: Processor
    ) -> None:
        module = Module()
        routine = module.routine("run", I64, [POINTER, POINTER, I64, I64, POINTER])
        vector_bytes = CACHE_LINE if variant.is_long else processor.vector_bytes
        writer = _WalkWriter(routine, variant, vector_bytes, data_offset)
        self.scratch_bytes = writer.write(function)
        self.object_code = compile_module(module, processor).object_code
        text, word = ctypes.c_char_p, ctypes.c_int64
        self.run = link(self.object_code, "run", word, text, text, word, word, ctypes.c_void_p)
        self._checks = checks(function)

    def failure(self, status: int) -> tuple[int, Diagnostic]:
        """The position in the walk of the element that failed, and why it did."""
        position, number = divmod(status, 1 << _CHECK_BITS)
        check = self._checks[number - 1]
        return position, failed_check(check.attribute, check.origin.place)


class _WalkWriter:
    def __init__(
        self, routine: Routine, variant: Variant, vector_bytes: int, data_offset: int
    ) -> None:
        self._routine = routine
        self._variant = variant
        self._cells = Cells(variant.number)
        self._vector_bytes = vector_bytes
        self._data_offset = data_offset
        self._walk, self._arrays, self._start, self._stop, self._scratch = routine.parameters
        self._words_read = 0

    def write(self, function: Function) -> int:
        routine, groups = self._routine, signature_streams(function)
        flat = [stream for group in groups for stream in group]
        length, rank = self._word(), self._word()
        strides = [[self._word() for _ in range(1 + len(stream.shape))] for stream in flat]
        position = routine.variable(I64, self._start)
        head, end = routine.label(), routine.label()
        routine.enter(head)
        here = routine.read(position)
        routine.leave_unless(routine.compare("icmp slt", here, self._stop), end)

        row, first = routine.binary("udiv", here, length), routine.binary("urem", here, length)
        in_row = routine.binary("sub", length, first)
        count = routine.call(I64, "llvm.smin.i64", in_row, routine.binary("sub", self._stop, here))
        starts = [routine.advance(self._data(n), first, each[0]) for n, each in enumerate(strides)]
        pointers = self._along_outer_axes(starts, row, rank)
        accesses = map(self._access, flat, self._variant.layouts, pointers, strides)
        grouped = [[next(accesses) for _ in group] for group in groups]
        if self._variant.is_long:
            lanes = self._vector_bytes // self._cells.size(Scalar.REAL)
            grouped, count = for_long_batch(routine, self._cells, grouped, count, lanes)
        batch = Batch(grouped, count, self._scratch, partial(self._fail, here))
        scratch_bytes = write_batch(routine, function, self._cells, batch, self._vector_bytes)
        routine.assign(position, routine.binary("add", here, count))
        routine.jump(head)
        routine.start(end)
        self._finish(integer(0))
        return scratch_bytes

    def _word(self) -> Operand:
        self._words_read += 1
        return self._at(self._walk, self._words_read - 1)

    def _at(self, words: Operand, index: int) -> Operand:
        return self._routine.load(I64, self._routine.offset(words, index * _WORD))

    def _data(self, number: int) -> Operand:
        routine = self._routine
        array = routine.load(POINTER, routine.offset(self._arrays, number * _WORD))
        return routine.load(POINTER, routine.offset(array, self._data_offset))

    def _along_outer_axes(
        self, starts: Sequence[Operand], row: Operand, rank: Operand
    ) -> list[Operand]:
        routine = self._routine
        pointers = [routine.variable(POINTER, start) for start in starts]
        rest, axes = (
            routine.variable(I64, row),
            routine.offset(self._walk, self._words_read * _WORD),
        )
        with routine.counting(routine.variable(I64, integer(0)), rank) as axis:
            words = routine.advance(axes, axis, integer((1 + len(starts)) * _WORD))
            length, remaining = self._at(words, 0), routine.read(rest)
            index = routine.binary("urem", remaining, length)
            routine.assign(rest, routine.binary("udiv", remaining, length))
            for number, pointer in enumerate(pointers, 1):
                moved = routine.advance(routine.read(pointer), index, self._at(words, number))
                routine.assign(pointer, moved)
        return [routine.read(pointer) for pointer in pointers]

    def _access(
        self, stream: Stream, layout: Layout, pointer: Operand, strides: Sequence[Operand]
    ) -> Access:
        item = self._cells.size(stream.scalar)
        if layout is Layout.PACKED:
            return Access.packed(stream, pointer, item)
        stride = integer(item) if layout is Layout.PLANAR else strides[0]
        return Access(stream, layout, pointer, stride, tuple(strides[1:]))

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
