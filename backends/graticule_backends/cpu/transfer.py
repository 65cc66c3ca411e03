"""Copies elements between a caller's streams and the rows that a body works on."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product

from graticule_backends.cpu import transpose
from graticule_backends.cpu.cells import Cells
from graticule_backends.cpu.streams import Layout, Stream, packed_strides
from graticule_backends.cpu.translator import Memory
from graticule_backends.cpu.writer import I32, I64, Kind, Operand, Routine, integer

# A longer value is copied by a loop; a shorter one cell by cell, so that it stays in registers.
_UNROLLED_CELLS = 64
_PREFETCH_BYTES = 1_024
CACHE_LINE = 64


@dataclass(frozen=True, slots=True)
class Access:
    """A stream in the caller's memory. Strides are in bytes, and agree with the layout."""

    stream: Stream
    layout: Layout
    pointer: Operand
    stride: Operand  # from one element of the batch to the next
    strides: tuple[Operand, ...]  # along the stream's own axes
    is_long: bool = False  # too long to be in the cache
    bypass: Operand | None = None  # whether stores go straight to memory; see `bypass_alignment`

    @staticmethod
    def packed(stream: Stream, pointer: Operand, item: int) -> "Access":
        strides = tuple(map(integer, packed_strides(stream.shape, item)))
        return Access(stream, Layout.PACKED, pointer, integer(item * stream.size), strides)


def bypass_alignment(layout: Layout, vector_bytes: int) -> int | None:
    """What storing past the cache needs of a stream's addresses, where it pays at all.

    It is very slow unless each cache line is filled by one store, or by stores in a row.
    """
    if layout is Layout.PACKED and vector_bytes >= 16:
        return 16
    return CACHE_LINE if layout is Layout.PLANAR and vector_bytes >= CACHE_LINE else None


class Transfer:
    """Moves one stream of the elements from `index` on, as many as the row has lanes."""

    def __init__(
        self, routine: Routine, cells: Cells, access: Access, row: Memory, index: Operand
    ) -> None:
        self._routine = routine
        self._access = access
        self._row = row
        self._kind = Kind(cells.stored(access.stream.scalar), row.lanes)
        self._vector_bytes = cells.size(access.stream.scalar) * row.lanes
        self._start = routine.advance(access.pointer, index, access.stride)

    def read(self) -> None:
        routine = self._routine
        if self._is_transposed:
            vectors = [self._load(pointer) for pointer in self._vectors()]
            planes = transpose.to_planes(routine, vectors)
            for plane, (_, cell) in zip(planes, self._places(), strict=True):
                routine.store(plane, cell)
            return
        for outside, cell in self._places():
            routine.store(self._load(outside), cell)

    def write(self) -> None:
        routine = self._routine
        if self._is_transposed:
            planes = [routine.load(self._kind, cell) for _, cell in self._places()]
            vectors = transpose.from_planes(routine, planes)
            for vector, pointer in zip(vectors, self._vectors(), strict=True):
                self._store(vector, pointer)
            return
        for outside, cell in self._places():
            self._store(routine.load(self._kind, cell), outside)

    @property
    def _is_transposed(self) -> bool:
        packed = self._access.layout is Layout.PACKED
        return packed and self._row.lanes > 1 and self._access.stream.size > 1

    @property
    def _is_adjacent(self) -> bool:
        return self._row.lanes == 1 or self._access.layout in (Layout.PACKED, Layout.PLANAR)

    def _load(self, pointer: Operand) -> Operand:
        routine, kind = self._routine, self._kind
        if self._is_adjacent:
            self._prefetch(pointer)
            return routine.load(kind, pointer)
        vector = Operand(kind, "poison")
        for lane, address in self._lanes(pointer):
            item = routine.load(Kind(kind.element), address)
            vector = routine.value(kind, f"insertelement {vector}, {item}, i32 {lane}")
        return vector

    def _store(self, vector: Operand, pointer: Operand) -> None:
        routine = self._routine
        alignment = bypass_alignment(self._access.layout, self._vector_bytes)
        if self._access.bypass and alignment:
            cached, end = routine.label(), routine.label()
            routine.leave_unless(self._access.bypass, cached)
            routine.store_past_cache(vector, pointer, alignment)
            routine.jump(end)
            routine.start(cached)
            self._prefetch(pointer)
            routine.store(vector, pointer)
            routine.enter(end)
            return
        if self._is_adjacent:
            routine.store(vector, pointer)
            return
        for lane, address in self._lanes(pointer):
            item = routine.value(Kind(vector.kind.element), f"extractelement {vector}, i32 {lane}")
            routine.store(item, address)

    def _prefetch(self, pointer: Operand) -> None:
        """The processor's own prefetcher cannot follow a stream for every coefficient."""
        if self._access.is_long and self._row.lanes > 1:
            reading, second_level, data = (integer(flag, I32) for flag in (0, 2, 1))
            ahead = self._routine.offset(pointer, _PREFETCH_BYTES)
            self._routine.perform("llvm.prefetch.p0", ahead, reading, second_level, data)

    def _lanes(self, pointer: Operand) -> Iterator[tuple[int, Operand]]:
        for lane in range(self._row.lanes):
            yield lane, self._routine.advance(pointer, integer(lane), self._access.stride)

    def _vectors(self) -> Iterator[Operand]:
        for number in range(self._access.stream.size):
            yield self._routine.offset(self._start, number * self._vector_bytes)

    def _places(self) -> Iterator[tuple[Operand, Operand]]:
        """Each scalar's address in the stream and in the row, while its code is being written."""
        routine, stream = self._routine, self._access.stream
        if stream.size <= _UNROLLED_CELLS or self._is_transposed:
            for indices in product(*map(range, stream.shape)):
                yield self._place([integer(index) for index in indices])
            return
        with ExitStack() as loops:
            counted = (
                routine.counting(routine.variable(I64, integer(0)), integer(length))
                for length in stream.shape
            )
            yield self._place([loops.enter_context(loop) for loop in counted])

    def _place(self, indices: Sequence[Operand]) -> tuple[Operand, Operand]:
        routine, stream = self._routine, self._access.stream
        outside, cell = self._start, integer(stream.first)
        for index, stride, step in zip(indices, self._access.strides, stream.steps, strict=True):
            outside = routine.advance(outside, index, stride)
            cell = routine.binary("add", cell, routine.binary("mul", index, integer(step)))
        return outside, self._row.cell(routine, cell)
