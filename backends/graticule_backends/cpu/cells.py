"""How scalars are stored. A buffer's cells all have the size of its widest kind."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from graticule_analysis.ir.arithmetic import FLOAT32, NumberFormat, as_kind
from graticule_analysis.ir.model import Buffer
from graticule_backends.cpu.writer import BYTES, Kind, Operand, integer, real
from graticule_language.types import Number, Scalar

_STRUCT_CODES = {"double": "d", "float": "f", "i32": "i", "i8": "?"}
_C_TYPES = {"double": "double", "float": "float", "i32": "int32_t", "i8": "bool"}


@dataclass(frozen=True, slots=True)
class Cells:
    number: NumberFormat

    def stored(self, scalar: Scalar) -> str:
        """The LLVM type in memory."""
        if scalar is Scalar.REAL:
            return "float" if self.number is FLOAT32 else "double"
        return "i32" if scalar is Scalar.INT else "i8"

    def held(self, scalar: Scalar) -> str:
        """The LLVM type in a register."""
        return "i1" if scalar is Scalar.BOOL else self.stored(scalar)

    def c_type(self, scalar: Scalar) -> str:
        return _C_TYPES[self.stored(scalar)]

    def size(self, scalar: Scalar) -> int:
        return BYTES[self.stored(scalar)]

    def width(self, buffer: Buffer) -> int:
        return max(map(self.size, set(buffer.pattern)), default=1)

    def constant(self, value: Number, scalar: Scalar) -> Operand:
        value = as_kind(value, scalar, self.number)
        kind = Kind(self.held(scalar))
        return real(value, kind) if scalar is Scalar.REAL else integer(int(value), kind)

    def codec(self, scalars: Sequence[Scalar], width: int) -> struct.Struct:
        """Packs a row whose values are already rounded."""
        codes = {
            scalar: _STRUCT_CODES[self.stored(scalar)] + "x" * (width - self.size(scalar))
            for scalar in set(scalars)
        }
        return struct.Struct("=" + "".join(codes[scalar] for scalar in scalars))

    def buffer_codec(self, buffer: Buffer) -> struct.Struct:
        pattern = buffer.pattern
        scalars = [pattern[cell % len(pattern)] for cell in range(buffer.length)]
        return self.codec(scalars, self.width(buffer))

    def rounded(self, row: Sequence[Number], pattern: Sequence[Scalar]) -> list[Number]:
        pairs = zip(row, cycle(pattern))
        return [as_kind(value, scalar, self.number) for value, scalar in pairs]
