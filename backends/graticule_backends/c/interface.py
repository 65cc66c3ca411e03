"""What C callers see of a function: its entry points and their pointers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import product

from graticule_analysis.ir.model import Function
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Stream, signature_streams
from graticule_backends.c.names import escaped, symbol


class Entry(Enum):
    CALL = "call"
    BATCH = "batch"
    PLANAR = "planar"


@dataclass(frozen=True, slots=True)
class Pointer:
    name: str
    stream: Stream
    is_input: bool

    def declaration(self, cells: Cells) -> str:
        return f"{'const ' if self.is_input else ''}{cells.c_type(self.stream.scalar)} *{self.name}"


@dataclass(frozen=True, slots=True)
class Interface:
    name: str
    function: Function
    documentation: str
    cells: Cells
    scratch_bytes: int

    @property
    def pointers(self) -> list[Pointer]:
        return [pointer for group in pointers_of(self.function) for pointer in group]

    def prototype(self, entry: Entry) -> str:
        parameters = [
            *([] if entry is Entry.CALL else ["int64_t count"]),
            *(pointer.declaration(self.cells) for pointer in self.pointers),
            *(["void *scratch"] if self.scratch_bytes else []),
        ]
        return f"int32_t {symbol(entry.value, self.name)}({', '.join(parameters) or 'void'})"


def pointers_of(function: Function) -> list[list[Pointer]]:
    """Those of each parameter, and then those of the result."""
    owners = [*(parameter.name for parameter in function.parameters), None]
    taken: set[str] = set()
    return [
        [Pointer(_name(owner, stream, taken), stream, owner is not None) for stream in streams]
        for owner, streams in zip(owners, signature_streams(function), strict=True)
    ]


def scalars_of(stream: Stream) -> Iterator[tuple[int, Sequence[str | int]]]:
    """In the caller's order, each scalar's cell in the row and the words that name it."""
    blades = stream.blades
    for indices in product(*map(range, stream.shape)):
        cell = stream.first + sum(map(int.__mul__, indices, stream.steps))
        last = [blades[indices[-1]]] if blades else indices[-1:]
        yield cell, [*stream.path, *indices[:-1], *last]


def _name(owner: str | None, stream: Stream, taken: set[str]) -> str:
    """Prefixed, since a parameter may be called `double` or `errno`."""
    name = escaped("_".join([f"in_{owner}" if owner else "out", *map(str, stream.path)]))
    while name in taken:
        name += "_"
    taken.add(name)
    return name
