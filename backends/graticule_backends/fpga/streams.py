"""How a token lies on the wires of a port."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from graticule_analysis.ir.interpreter import Row
from graticule_analysis.ir.model import Kind, Quire
from graticule_backends.fpga import gates, words
from graticule_backends.fpga.netlist import Net
from graticule_backends.fpga.operations import bits_of, range_of, whole_of
from graticule_backends.fpga.source import cells_of, remark
from graticule_backends.fpga.words import Word
from graticule_language.types import Direction, Number, Scalar, Type


@dataclass(frozen=True)
class Stream:
    """Cells are packed from bit 0 up, in one beat; or else each has a beat of its own."""

    name: str
    direction: Direction
    parts: tuple[tuple[str, Type], ...]  # of a token
    kinds: tuple[Kind, ...]
    is_serial: bool = False

    @cached_property
    def offsets(self) -> list[int]:
        return [0, *accumulate(map(bits_of, self.kinds))]

    @cached_property
    def width(self) -> int:
        """Whole bytes, as AXI4-Stream asks."""
        used = max(map(bits_of, self.kinds), default=0) if self.is_serial else self.offsets[-1]
        return max(1, -(-used // 8)) * 8

    @property
    def beats(self) -> int:
        return max(1, len(self.kinds)) if self.is_serial else 1

    @cached_property
    def cells(self) -> list[tuple[str, str]]:
        """The name of each, and its format and unit."""
        named = (cell for name, type_ in self.parts for cell in cells_of(name, type_))
        pairs = zip(named, self.kinds, strict=True)
        return [(name, remark(kind, type_)) for (name, type_), kind in pairs]

    def unpack(self, data: Net) -> list[Word]:
        cells = []
        for kind, offset, (name, note) in zip(self.kinds, self.offsets, self.cells, strict=False):
            bits = gates.bits(data, offset, bits_of(kind)).named(name, note)
            cells.append(words.cut(bits, range_of(kind)))
        return cells

    def pack(self, cells: Sequence[Word]) -> Net:
        nets = [each.sized(bits_of(kind)) for each, kind in zip(cells, self.kinds, strict=True)]
        return gates.resize(gates.concat(*reversed(nets or [gates.LOW])), self.width)

    def encode(self, rows: Iterable[Sequence[Number]]) -> Iterator[int]:
        """The beats."""
        for row in rows:
            pairs = zip(row, self.kinds, strict=True)
            yield from self.beats_of(
                [whole_of(x, kind) % (1 << bits_of(kind)) for x, kind in pairs]
            )

    def beats_of(self, cells: list[int]) -> list[int]:
        """From the bits of a token's cells."""
        if self.is_serial:
            return cells or [0]
        return [sum(cell << at for cell, at in zip(cells, self.offsets, strict=False))]

    def decode(self, beats: Sequence[int]) -> list[Row]:
        """The whole tokens among them."""
        rows = []
        for start in range(0, len(beats) - self.beats + 1, self.beats):
            own = beats[start : start + self.beats]
            cells = own if self.is_serial else [own[0] >> at for at in self.offsets]
            rows.append(tuple(map(_value, cells, self.kinds)))
        return rows


def _value(bits: int, kind: Kind) -> Number:
    return bool(bits & 1) if isinstance(kind, Scalar | Quire) else kind.decode(bits)
