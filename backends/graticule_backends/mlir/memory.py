"""Loads, stores and copies, of scalars or of vectors."""

from graticule_backends.mlir.arithmetic import Arithmetic
from graticule_backends.mlir.cells import Memory, bits_of
from graticule_backends.mlir.text import Ssa, Text, type_of

Cell = Ssa | int


def lanes_for(count: int, element_bits: int, vector_bits: int) -> int:
    """A power of two that fills a register at most, and leaves little of `count` over."""
    return min(vector_bits // element_bits, 1 << count.bit_length() - 1)


class Accesses:
    def __init__(self, text: Text, arithmetic: Arithmetic, vector_bits: int) -> None:
        self._text = text
        self._arithmetic = arithmetic
        self._vector_bits = vector_bits

    def load(self, memory: Memory, cell: Cell, element: str, lanes: int = 0) -> Ssa:
        place = self._place(memory, cell)
        text = f"memref.load {place}"
        if lanes:
            text = f"vector.load {place}, {type_of(memory.element, lanes)}"
        return self._arithmetic.as_cell(self._text.read(text, memory.element, lanes), element)

    def store(self, memory: Memory, cell: Cell, value: Ssa) -> None:
        value = self._arithmetic.as_cell(value, memory.element)
        operands = f"{value.name}, {self._place(memory, cell)}"
        text = f"vector.store {operands}, {value.type}"
        self._text.effect(text if value.lanes else f"memref.store {operands}")

    def copy(self, source: tuple[Memory, Cell], target: tuple[Memory, Cell], count: int) -> None:
        text, element = self._text, target[0].element

        def move(step: Cell, lanes: int) -> None:
            value = self.load(source[0], self._sum(source[1], step), element, lanes * (lanes > 1))
            self.store(target[0], self._sum(target[1], step), value)

        done = 0
        while done < count:
            lanes = lanes_for(count - done, bits_of(element), self._vector_bits)
            trips = (count - done) // lanes
            if trips == 1:
                move(done, lanes)
            else:
                with text.counting(
                    "cell", "i32", range(done, done + trips * lanes, lanes)
                ) as index:
                    move(index, lanes)
            done += trips * lanes

    def _sum(self, a: Cell, b: Cell) -> Cell:
        if isinstance(a, int) and isinstance(b, int):
            return a + b
        if a == 0 or b == 0:
            return b if a == 0 else a
        values = (self._text.constant(x, "i32") if isinstance(x, int) else x for x in (a, b))
        return self._arithmetic.apply("arith.addi", *values)

    def _place(self, memory: Memory, cell: Cell) -> str:
        cell = self._sum(cell, memory.offset)
        if isinstance(cell, int):
            index = self._text.constant(cell, "index")
        else:
            index = self._arithmetic.cast("index_cast", cell, "index")
        return f"{memory.name}[{index.name}] : {memory.type}"
