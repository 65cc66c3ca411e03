"""How a token's row lies in an object of a FIFO, and an array in a buffer. A DMA moves words."""

from collections.abc import Sequence

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.ir.model import Value, buffer_of
from graticule_backends.mlir.cells import bits_of, cell_bits, cell_value, in_memory
from graticule_language.types import Cell, Number

WORD_BYTES = 4


def object_shape(row: Sequence[Cell], number: NumberFormat) -> tuple[str, int]:
    """The element and the length of its memref."""
    element = in_memory(row, number)
    per_word = max(1, 8 * WORD_BYTES // bits_of(element))
    return element, max(1, -(-len(row) // per_word)) * per_word


def object_bytes(row: Sequence[Cell], number: NumberFormat) -> int:
    element, length = object_shape(row, number)
    return length * bits_of(element) // 8


def buffer_bytes(value: Value, number: NumberFormat) -> int:
    shape = buffer_of(value)
    return shape.length * bits_of(in_memory(shape.pattern, number)) // 8


def encode(row: Sequence[Cell], values: Sequence[Number], number: NumberFormat) -> bytes:
    element, length = object_shape(row, number)
    size = bits_of(element) // 8
    cells = (cell_bits(value, kind, number) for value, kind in zip(values, row, strict=True))
    return b"".join(each.to_bytes(size, "little") for each in cells).ljust(length * size, b"\0")


def decode(row: Sequence[Cell], data: bytes, number: NumberFormat) -> Row:
    size = bits_of(in_memory(row, number)) // 8
    return tuple(
        cell_value(int.from_bytes(data[at * size : (at + 1) * size], "little"), kind, number)
        for at, kind in enumerate(row)
    )
