"""Where the buffers of a body are, and how their cells are spelt."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from graticule_analysis.ir.model import Buffer
from graticule_backends.c.expressions import Binding, Dialect, Expression
from graticule_backends.c.text import Lines
from graticule_language.types import Number, Scalar

_MEMBERS = {Scalar.REAL: "real", Scalar.INT: "integer", Scalar.BOOL: "flag"}
STRIDE = "stride"


@dataclass(frozen=True, slots=True)
class Array:
    """An array of one kind of scalar, or of unions."""

    name: str
    is_mixed: bool

    def cell(self, index: Expression, kind: Scalar) -> str:
        return f"{self.name}[{index.text}]" + (f".{_MEMBERS[kind]}" if self.is_mixed else "")


@dataclass(frozen=True, slots=True)
class Strided:
    """The caller's memory, in which a value's scalars are `stride` apart."""

    name: str

    def cell(self, index: Expression, kind: Scalar) -> str:
        offset = {"0": "0", "1": STRIDE}.get(index.text)
        return f"{self.name}[{offset or f'{index.within(Binding.PRODUCT)} * {STRIDE}'}]"


@dataclass(frozen=True, slots=True)
class MixedTable:
    """Held in doubles, which are exact for every kind: C++ cannot initialise a union as C does."""

    name: str
    dialect: Dialect

    def cell(self, index: Expression, kind: Scalar) -> str:
        return f"(({self.dialect.cells.c_type(kind)}){self.name}[{index.text}])"


Memory = Array | Strided | MixedTable


def is_mixed(buffer: Buffer) -> bool:
    return len(set(buffer.pattern)) > 1


def element_type(buffer: Buffer, dialect: Dialect) -> str:
    if is_mixed(buffer):
        return dialect.need("any_cell")
    return dialect.cells.c_type(buffer.pattern[0] if buffer.pattern else Scalar.BOOL)


def write_table(
    lines: Lines, name: str, buffer: Buffer, row: Sequence[Number], dialect: Dialect
) -> Memory:
    element = "double" if is_mixed(buffer) else element_type(buffer, dialect)
    cells = (dialect.constant(*cell).text for cell in zip(row, cycle(buffer.pattern)))
    lines.paragraph()
    with lines.braces(f"static const {element} {name}[{max(buffer.length, 1)}] =", ";"):
        lines.add(", ".join(cells) or "0", is_list=True)
    return MixedTable(name, dialect) if is_mixed(buffer) else Array(name, is_mixed=False)
