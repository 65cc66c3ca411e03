"""Copies elements between a caller's streams and the rows that a body works on."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product

from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout, Stream, packed_strides
from graticule_backends.cpu.kinds import in_memory
from graticule_backends.cpu.translator import Memory
from graticule_backends.cpu.transpose import SEGMENT_BYTES, Transposer, suits_whole
from graticule_backends.cpu.writer import I32, I64, Kind, Operand, Routine, integer

# A longer value is copied by a loop; a shorter one cell by cell, so that it stays in registers.
_UNROLLED_CELLS = 64
_PREFETCH_BYTES = 512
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

    @property
    def needs_transposing(self) -> bool:
        return self.layout is Layout.PACKED and self.stream.size > 1

    def moves_whole(self, vector: Kind) -> bool:
        """Rather than by segments, which alone are aligned enough to be stored past the cache."""
        return not self.is_long and suits_whole(vector, self.stream.size)

    @staticmethod
    def packed(stream: Stream, pointer: Operand, item: int) -> "Access":
        strides = tuple(map(integer, packed_strides(stream.shape, item)))
        return Access(stream, Layout.PACKED, pointer, integer(item * stream.size), strides)


def bypass_alignment(layout: Layout, vector_bytes: int) -> int | None:
    """What storing past the cache needs of a stream's addresses, where it pays at all.

    It is very slow unless each cache line is filled by one store, or by stores in a row.
    """
    if layout is Layout.PACKED and vector_bytes >= SEGMENT_BYTES:
        return SEGMENT_BYTES
    return CACHE_LINE if layout is Layout.PLANAR and vector_bytes >= CACHE_LINE else None


class Transfer:
    """Moves one stream of the elements from `index` on, as many as the row has lanes."""

    def __init__(
        self, routine: Routine, cells: Cells, access: Access, row: Memory, index: Operand
    ) -> None:
        self._routine = routine
        self._access = access
        self._row = row
        self._kind = Kind(in_memory(cells, access.stream.scalar), row.lanes)
        self._vector_bytes = self._kind.bytes
        self._start = routine.advance(access.pointer, index, access.stride)

    def read(self) -> None:
        routine = self._routine
        if not self._is_transposed:
            for outside, cell in self._places():
                routine.store(self._load(outside), cell)
            return
        transposer = Transposer(routine, self._kind, self._access.moves_whole(self._kind))
        self._prefetch(self._start, self._vector_bytes * self._access.stream.size)
        pieces = [routine.load(transposer.segment, at) for at in self._pieces(transposer)]
        for plane, (_, cell) in zip(transposer.to_planes(pieces), self._places(), strict=True):
            routine.store(plane, cell)

    def write(self) -> None:
        routine = self._routine
        if not self._is_transposed:
            for outside, cell in self._places():
                self._store(routine.load(self._kind, cell), outside)
            return
        transposer = Transposer(routine, self._kind, self._access.moves_whole(self._kind))
        pieces = transposer.to_pieces([routine.load(self._kind, at) for _, at in self._places()])
        self._store_in_a_row(pieces, self._pieces(transposer))

    @property
    def _is_transposed(self) -> bool:
        return self._row.lanes > 1 and self._access.needs_transposing

    @property
    def _is_adjacent(self) -> bool:
        return self._row.lanes == 1 or self._access.layout in (Layout.PACKED, Layout.PLANAR)

    def _load(self, pointer: Operand) -> Operand:
        routine, kind = self._routine, self._kind
        if self._is_adjacent:
            self._prefetch(pointer, self._vector_bytes)
            return routine.load(kind, pointer)
        vector = Operand(kind, "poison")
        for lane, address in self._lanes(pointer):
            item = routine.load(Kind(kind.element), address)
            vector = routine.value(kind, f"insertelement {vector}, {item}, i32 {lane}")
        return vector

    def _store(self, vector: Operand, pointer: Operand) -> None:
        routine = self._routine
        if self._is_adjacent:
            self._store_in_a_row([vector], [pointer])
            return
        for lane, address in self._lanes(pointer):
            item = routine.value(Kind(vector.kind.element), f"extractelement {vector}, i32 {lane}")
            routine.store(item, address)

    def _store_in_a_row(self, pieces: Sequence[Operand], pointers: Sequence[Operand]) -> None:
        routine, stores = self._routine, list(zip(pieces, pointers, strict=True))
        alignment = bypass_alignment(self._access.layout, self._vector_bytes)
        cached, end = routine.label(), routine.label()
        if self._access.bypass and alignment:
            routine.leave_unless(self._access.bypass, cached)
            for piece, pointer in stores:
                routine.store_past_cache(piece, pointer, alignment)
            routine.jump(end)
            routine.start(cached)
        self._prefetch(pointers[0], sum(piece.kind.bytes for piece in pieces))
        for piece, pointer in stores:
            routine.store(piece, pointer)
        routine.enter(end)

    def _prefetch(self, pointer: Operand, size: int) -> None:
        """The processor's own prefetcher cannot follow a stream for every coefficient."""
        if self._access.is_long and self._row.lanes > 1:
            reading, second_level, data = (integer(flag, I32) for flag in (0, 2, 1))
            for line in range(0, size, CACHE_LINE):
                ahead = self._routine.offset(pointer, _PREFETCH_BYTES + line)
                self._routine.perform("llvm.prefetch.p0", ahead, reading, second_level, data)

    def _lanes(self, pointer: Operand) -> Iterator[tuple[int, Operand]]:
        for lane in range(self._row.lanes):
            yield lane, self._routine.advance(pointer, integer(lane), self._access.stride)

    def _pieces(self, transposer: Transposer) -> list[Operand]:
        size = self._vector_bytes * self._access.stream.size
        offsets = range(0, size, transposer.segment.bytes)
        return [self._routine.offset(self._start, offset) for offset in offsets]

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
