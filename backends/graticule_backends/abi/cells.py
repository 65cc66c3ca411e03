"""How scalars are stored. A buffer's cells all have the size of its widest kind."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from graticule_analysis.ir.arithmetic import NumberFormat, as_kind, format_of
from graticule_analysis.ir.model import Buffer, Function, Kind, Quire
from graticule_backends.soft import conversions, quires
from graticule_backends.soft.terms import Helper, Sort
from graticule_language.formats import UINT64, Format, Integer
from graticule_language.types import Cell, Number, Scalar

_STRUCT_CODES = {Sort.DOUBLE: "d", Sort.FLOAT: "f", Sort.BOOL: "?"} | {
    Sort.integer(bits, is_signed): code if is_signed else code.upper()
    for bits, code in ((8, "b"), (16, "h"), (32, "i"), (64, "q"))
    for is_signed in (False, True)
}
_NARROWEST_LANE = 4
STACK_BYTES = 16_384
"""Threads may have small stacks, so a function keeps buffers past this total elsewhere."""


@dataclass(frozen=True, slots=True)
class EncodingStruct:
    """As a `struct.Struct`, for rows in which some numbers are stored as their formats' bits."""

    bits: struct.Struct
    formats: Sequence[Format | None]

    def pack(self, *row: Number) -> bytes:
        pairs = zip(row, self.formats, strict=True)
        return self.bits.pack(*(of.encode(value) if of else value for value, of in pairs))

    def pack_into(self, memory: bytearray, offset: int, *row: Number) -> None:
        memory[offset : offset + self.bits.size] = self.pack(*row)

    def unpack_from(self, memory: bytearray, offset: int) -> tuple[Any, ...]:
        pairs = zip(self.bits.unpack_from(memory, offset), self.formats, strict=True)
        return tuple(of.decode(value) if of else value for value, of in pairs)


@dataclass(frozen=True, slots=True)
class Cells:
    number: NumberFormat

    def format(self, kind: Kind) -> Format:
        return format_of(kind, self.number)

    def in_memory(self, scalar: Cell) -> Sort:
        return Sort.BOOL if scalar is Scalar.BOOL else conversions.stored(self.format(scalar))

    def in_register(self, kind: Kind) -> Sort:
        if isinstance(kind, Quire):
            return Sort.CELLS
        return Sort.BOOL if kind is Scalar.BOOL else conversions.held(self.format(kind))

    def c_type(self, scalar: Cell) -> str:
        """In memory."""
        return self.in_memory(scalar).value

    def loader(self, scalar: Cell) -> Helper | None:
        return conversions.loader(self.format(scalar))

    def storer(self, scalar: Cell) -> Helper | None:
        return conversions.storer(self.format(scalar))

    def size(self, scalar: Cell) -> int:
        return self.in_memory(scalar).bytes

    def width(self, buffer: Buffer) -> int:
        return max(map(self.size, set(buffer.pattern)), default=1)

    def lane_bytes(self, function: Function) -> int:
        """The share of a vector register that one element of a batch takes."""
        kinds = {value.type for each in function.body.walk() for value in each.results}
        named = [each for each in kinds if isinstance(each, Format)]
        reals = [Scalar.REAL] if Scalar.REAL in kinds or not named else []
        return max(_NARROWEST_LANE, *(self.in_register(each).bytes for each in (*named, *reals)))

    def quire_buffer(self, quire: Quire) -> Buffer:
        of = self.format(quire)
        assert not isinstance(of, Integer)
        return Buffer((UINT64,), quires.cell_count(of))

    def held_value(self, value: Number, scalar: Cell) -> Number:
        """Rounded, as a register has it."""
        value = as_kind(value, scalar, self.number)
        return conversions.held_value(value, self.format(scalar))

    def stored_value(self, value: Number, scalar: Cell) -> Number:
        if self.storer(scalar):
            return self.format(scalar).encode(as_kind(value, scalar, self.number))
        return self.held_value(value, scalar)

    def codec(self, scalars: Sequence[Cell], width: int) -> struct.Struct | EncodingStruct:
        """Packs a row whose values are already rounded."""
        codes, encoded = {}, dict[Cell, Format]()
        for scalar in set(scalars):
            code = _STRUCT_CODES[self.in_memory(scalar)]
            if conversions.is_encoded(self.format(scalar)):
                code, encoded[scalar] = code.upper(), self.format(scalar)
            codes[scalar] = code + "x" * (width - self.size(scalar))
        bits = struct.Struct("=" + "".join(codes[scalar] for scalar in scalars))
        return EncodingStruct(bits, list(map(encoded.get, scalars))) if encoded else bits

    def struct_codes(self, scalars: Sequence[Cell]) -> str:
        """A letter for each one's type in memory, as the `struct` module has them."""
        codes = {scalar: _STRUCT_CODES[self.in_memory(scalar)] for scalar in set(scalars)}
        return "".join(map(codes.__getitem__, scalars))

    def buffer_codec(self, buffer: Buffer) -> struct.Struct | EncodingStruct:
        pattern = buffer.pattern
        scalars = [pattern[cell % len(pattern)] for cell in range(buffer.length)]
        return self.codec(scalars, self.width(buffer))

    def rounded(self, row: Sequence[Number], pattern: Sequence[Cell]) -> list[Number]:
        pairs = zip(row, cycle(pattern))
        return [as_kind(value, scalar, self.number) for value, scalar in pairs]
