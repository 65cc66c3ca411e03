"""The LLVM types that hold each kind, in a register and in memory."""

from graticule_analysis.ir.model import Kind
from graticule_backends.abi.cells import Cells
from graticule_backends.cpu import writer
from graticule_backends.soft.terms import Sort
from graticule_language.types import Cell, Number, Scalar

_ELEMENTS = {Sort.BOOL: "i1", Sort.FLOAT: "float", Sort.DOUBLE: "double", Sort.CELLS: "ptr"}


def element(sort: Sort) -> str:
    return _ELEMENTS.get(sort) or f"i{8 * sort.bytes}"


def in_memory(cells: Cells, scalar: Cell) -> str:
    return "i8" if scalar is Scalar.BOOL else element(cells.in_memory(scalar))


def in_register(cells: Cells, kind: Kind) -> str:
    return element(cells.in_register(kind))


def constant(cells: Cells, value: Number, scalar: Cell) -> writer.Operand:
    kind, value = writer.Kind(in_register(cells, scalar)), cells.held_value(value, scalar)
    if cells.in_register(scalar).is_real:
        return writer.real(value, kind)
    return writer.integer(int(value), kind)
