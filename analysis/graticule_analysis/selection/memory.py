"""Estimates where the values of selected code live, and says why."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from math import ceil
from typing import Any, cast

from graticule_analysis.ir.dataflow import free_values
from graticule_analysis.ir.model import (
    STATICS,
    Block,
    Buffer,
    Function,
    Op,
    Operation,
    Quire,
    Value,
    buffer_of,
)
from graticule_analysis.selection.result import Selection
from graticule_language.chips import Chip
from graticule_language.chips.numerics import Numerics
from graticule_language.elaborate.declarations import elaborate
from graticule_language.formats import Fixed, Float, Integer, Posit, RealFormat
from graticule_language.hypergraph import Rule
from graticule_language.modules import source_at
from graticule_language.places import Place
from graticule_language.prose import quoted
from graticule_language.query import Database
from graticule_language.types import Direction, Scalar

_CARRY_BITS = 31  # of a quire, as in the posit standard
_PLAIN_BITS = {Scalar.INT: 32, Scalar.BOOL: 1}
_FEWEST_BITS_IN_RAM = 1024  # a smaller array is not worth a block


class Home(StrEnum):
    REGISTERS = "registers"
    STACK = "stack"
    CALLER = "caller's buffer"
    STATE = "kernel state"
    CHANNEL = "channel buffer"
    CONSTANTS = "constant data"
    BLOCK_RAM = "block RAM"


@dataclass(frozen=True, slots=True)
class Item:
    names: tuple[str, ...]  # none for the scalars that are not listed on their own
    bytes: int
    home: Home
    why: str
    blocks: int = 0  # of RAM
    process: str | None = None


def memory(selection: Selection, chip: Chip | None) -> list[Item]:
    """Of the bodies on that chip, and of the channels that they read."""
    work, items = selection.work, list[Item]()
    for body, code in enumerate(selection.code):
        if work.chips[body] != chip:
            continue
        process = work.network.processes[body].name if work.network else None
        tally = _Tally(work.db, chip.numerics if chip else Numerics(), process)
        items += tally.of(code)
        for number, port in zip(work.channels_of(body), code.ports, strict=True):
            assert work.network
            channel = work.network.channels[number]
            if channel.depth and port.direction is Direction.IN:
                row = selection.port_rows[body][number]
                why = f"depth {channel.depth:,}"
                held = Buffer(row, len(row) * channel.depth)
                items.append(tally.array(channel.name, held, Home.CHANNEL, why))
    return [each for each in items if each.bytes]


def cache_lines(items: Iterable[Item], line: int) -> int:
    """Each buffer starts on a line of its own."""
    return sum(ceil(each.bytes / line) for each in items if each.home is not Home.REGISTERS)


def quire_bits(number: RealFormat) -> int:
    """Enough for any product, and for two thousand million of them."""
    match number:
        case Posit(bits):
            return 16 * bits
        case Float():
            return 2 * (2 * number.bias + number.fraction_bits) + _CARRY_BITS + 1
    return 2 * number.bits + _CARRY_BITS


class _Tally:
    def __init__(self, db: Database, numerics: Numerics, process: str | None) -> None:
        self._db, self._numerics, self._process = db, numerics, process

    def of(self, code: Function) -> Iterator[Item]:
        names = (*(each.name for each in code.parameters), "result")
        for name, buffer in zip(names, () if code.ports else code.body.parameters, strict=False):
            why = "needed after the call" if buffer is code.body.parameters[-1] else "passed in"
            yield self._item((name,), _bytes(buffer.type), Home.CALLER, why)
        arrays = []
        for operation in code.body.operations:
            if operation.op in (Op.TABLE, Op.ALLOCATE):
                arrays.append(self._name(operation.origin.place))
                yield self._static(operation, arrays[-1], is_kept=bool(code.ports))
        kept: list[Value] = []
        for loop in (each for each in code.body.walk() if each.op is Op.LOOP):
            kept += loop.blocks[0].parameters
        if kept:
            variables = tuple(each for each in self._state(code) if each not in arrays)
            size = sum(_bytes(each.type) for each in kept)
            yield self._item(variables, size, Home.STATE, "kept between passes of the `loop`")
        ignored = {*kept, *(x.results[0] for x in code.body.operations if x.op in STATICS)}
        busiest = _busiest(code.body, ignored | set(code.body.parameters))
        room = min(busiest, self._numerics.registers or busiest)
        yield self._item((), room, Home.REGISTERS, "the most live at once")
        yield self._item((), busiest - room, Home.STACK, "more live than the registers hold")

    def _static(self, operation: Operation, name: str, is_kept: bool) -> Item:
        buffer = buffer_of(operation.results[0])
        if operation.op is Op.TABLE:
            return self.array(
                name, buffer, Home.CONSTANTS, "constant, and indexed as the code runs"
            )
        if is_kept:
            return self.array(name, buffer, Home.STATE, "indexed, in a kernel that never returns")
        return self.array(name, buffer, Home.STACK, "indexed, and needed only during the call")

    def array(self, name: str, buffer: Buffer, home: Home, why: str) -> Item:
        bits, block = _total(buffer, _bits), self._numerics.block_ram
        if block and bits >= _FEWEST_BITS_IN_RAM:
            why = f"{why}; too large for registers"
            blocks = ceil(bits / (8 * block))
            return Item((name,), ceil(bits / 8), Home.BLOCK_RAM, why, blocks, self._process)
        if block and home is Home.STACK:
            home, why = Home.REGISTERS, "too small for a block of RAM"
        return self._item((name,), _bytes(buffer), home, why)

    def _item(self, names: tuple[str, ...], size: int, home: Home, why: str) -> Item:
        return Item(names, size, home, why, process=self._process)

    def _name(self, place: Place) -> str:
        """That of the variable whose value stands there, or else the text itself."""
        graph = elaborate(self._db, place.declaration).graph
        for vertex, edge in graph.with_rule(Rule.LET, Rule.VARIABLE):
            spans = (graph.edges[each].span for each in (vertex, *edge.sources))
            if edge.detail.name and place.span in spans:
                return str(edge.detail.name)
        return quoted(source_at(self._db, place)).strip("`")

    def _state(self, code: Function) -> Iterator[str]:
        graph = elaborate(self._db, code.place.declaration).graph
        edges = (graph.edges[each] for each in graph.body.edges)
        for edge in takewhile(lambda each: each.rule is not Rule.LOOP, edges):
            if edge.rule is Rule.VARIABLE:
                yield edge.detail.name


def _busiest(block: Block, ignored: set[Value]) -> int:
    """The most bytes of scalars that are live at once, in the order in which the code stands."""
    live = set(block.results) - ignored
    size = most = sum(_bytes(each.type) for each in live)
    for operation in reversed(block.operations):
        ended = live.intersection(operation.results)
        live -= ended
        begun = set(free_values(operation)) - ignored - live
        live |= begun
        size += sum(_bytes(x.type) for x in begun) - sum(_bytes(x.type) for x in ended)
        outer = ignored | live if operation.blocks else ignored
        most = max(most, size + max((_busiest(b, outer) for b in operation.blocks), default=0))
    return most


def _bits(kind: Any) -> int:
    return (
        quire_bits(cast("RealFormat", kind.of))
        if isinstance(kind, Quire)
        else _PLAIN_BITS.get(kind) or kind.bits
    )


def _bytes(kind: Any) -> int:
    if isinstance(kind, Buffer):
        return _total(kind, _bytes)
    return (
        kind.bytes if isinstance(kind, Float | Posit | Fixed | Integer) else ceil(_bits(kind) / 8)
    )


def _total(buffer: Buffer, size: Callable[[Any], int]) -> int:
    return sum(map(size, buffer.pattern)) * buffer.length // max(1, len(buffer.pattern))
