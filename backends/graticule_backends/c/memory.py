"""Where the buffers of a body are, and how their cells are spelt."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Protocol

from graticule_analysis.ir.model import Buffer
from graticule_backends.abi.cells import Cells
from graticule_backends.c.expressions import Binding, Dialect, Expression
from graticule_backends.c.soft import MEMBERS, literal
from graticule_backends.c.text import Lines
from graticule_backends.soft.terms import WORD_MASK, Sort
from graticule_language.types import Cell, Number

STRIDE = "stride"
_LONG = (Sort.INT64, Sort.WORD)
_HALF_BITS = 32


@dataclass(frozen=True, slots=True)
class Array:
    """An array of one type of scalar, or of unions."""

    name: str
    unions: Cells | None = None

    @staticmethod
    def of(name: str, buffer: Buffer, dialect: Dialect) -> "Array":
        return Array(name, dialect.cells if len(_sorts(buffer, dialect)) > 1 else None)

    def cell(self, index: Expression, kind: Cell) -> str:
        member = f".{MEMBERS[self.unions.in_memory(kind)]}" if self.unions else ""
        return f"{self.name}[{index.text}]{member}"


@dataclass(frozen=True, slots=True)
class Strided:
    """The caller's memory, in which a value's scalars are `stride` apart."""

    name: str

    def cell(self, index: Expression, kind: Cell) -> str:
        offset = {"0": "0", "1": STRIDE}.get(index.text)
        return f"{self.name}[{offset or f'{index.within(Binding.PRODUCT)} * {STRIDE}'}]"


@dataclass(frozen=True, slots=True)
class MixedTable:
    """Held in doubles, since C++ cannot initialise a union as C does.

    Of a 64-bit integer they hold the low half, and `length` further on the high half.
    """

    name: str
    cells: Cells
    length: int

    def cell(self, index: Expression, kind: Cell) -> str:
        sort, text = self.cells.in_memory(kind), f"{self.name}[{index.text}]"
        if sort in _LONG:
            high = f"{self.name}[{index.within(Binding.SUM)} + {self.length}]"
            text = f"((uint64_t){high} << {_HALF_BITS} | (uint64_t){text})"
        return f"(({sort.value}){text})"


class Memory(Protocol):
    @property
    def name(self) -> str: ...

    def cell(self, index: Expression, kind: Cell) -> str: ...


def element_type(buffer: Buffer, dialect: Dialect) -> str:
    sorts = _sorts(buffer, dialect)
    return dialect.soft.union(sorts) if len(sorts) > 1 else sorts[0].value


def write_table(
    lines: Lines, name: str, buffer: Buffer, row: Sequence[Number], dialect: Dialect
) -> Memory:
    cells, sorts = dialect.cells, _sorts(buffer, dialect)
    is_mixed, items, halves = len(sorts) > 1, [], []
    for value, kind in zip(row, cycle(buffer.pattern)):
        sort, high = cells.in_memory(kind), 0
        if is_mixed and sort in _LONG:
            high, low = divmod(int(cells.stored_value(value, kind)) & WORD_MASK, 1 << _HALF_BITS)
            items.append(str(low))
        elif cells.storer(kind):
            items.append(literal(cells.stored_value(value, kind), sort))
        else:
            items.append(dialect.constant(value, kind).text)
        halves.append(str(high))
    items += halves if is_mixed and not set(sorts).isdisjoint(_LONG) else []
    element = "double" if is_mixed else sorts[0].value
    lines.paragraph()
    with lines.braces(f"static const {element} {name}[{max(len(items), 1)}] =", ";"):
        lines.add(", ".join(items) or "0", is_list=True)
    return MixedTable(name, cells, buffer.length) if is_mixed else Array(name)


def _sorts(buffer: Buffer, dialect: Dialect) -> list[Sort]:
    present = set(map(dialect.cells.in_memory, set(buffer.pattern))) or {Sort.BOOL}
    return [sort for sort in MEMBERS if sort in present]
