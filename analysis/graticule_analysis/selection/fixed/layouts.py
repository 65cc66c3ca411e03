"""The formats of what several operations share: buffers, quires and the tokens on channels."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle
from typing import cast

from graticule_analysis.ir.dataflow import constants_of, copies
from graticule_analysis.ir.model import Buffer, Function, Op, Operation, Quire, Value, buffer_of
from graticule_analysis.selection.fixed.widths import Extent, constant_format, fitted, whole_bits
from graticule_analysis.systems.partition import Partition
from graticule_language.formats import Fixed
from graticule_language.types import Array, Cell, Direction, Scalar, Type, scalars

Extents = Mapping[Value, Extent]
"""A value that is absent is never reached."""

Row = tuple[Cell, ...]

_MOST_FORMATS = 64  # in one row; a longer one has a single format
_PORT_OPS = {Op.SEND: Direction.OUT, Op.RECV: Direction.IN}


def size_of(extents: Extents, values: Iterable[Value]) -> float:
    return max((extents[each].size for each in values if each in extents), default=0.0)


def full_word(size: float, word: int) -> Fixed:
    return fitted(whole_bits(size, word), word)


def token_row(type_: Type, sizes: Mapping[int, float], word: int) -> Row:
    """From the size of each cell. An array's elements are alike, and so are their formats."""
    kinds = scalars(type_)
    common = full_word(max(sizes.values(), default=0.0), word)
    is_uniform = isinstance(type_, Array) or len(kinds) > _MOST_FORMATS
    own = {} if is_uniform else {cell: full_word(size, word) for cell, size in sizes.items()}
    return tuple(
        own.get(cell, common) if kind is Scalar.REAL else kind for cell, kind in enumerate(kinds)
    )


def buffer_layouts(code: Function, extents: Extents, word: int) -> dict[Value, Buffer]:
    """Of those that hold plain reals."""
    operations = list(code.body.walk())
    cells = constants_of(code.body)
    sizes: defaultdict[Value, dict[int | None, float]] = defaultdict(dict)
    for access in (each for each in operations if each.op in (Op.LOAD, Op.STORE)):
        buffer, index, value = *access.operands, *access.results
        if value.type is Scalar.REAL:
            known, cell = sizes[buffer], cells.get(index)
            known[cell] = max(known.get(cell, 0.0), size_of(extents, [value]))
    types = (*(each.type for each in code.parameters), code.result)
    layouts = {}
    for buffer, type_ in zip(code.body.parameters, types, strict=False):
        if _holds_reals(buffer) and None not in sizes[buffer] and not isinstance(type_, Array):
            row = token_row(type_, cast("dict[int, float]", sizes[buffer]), word)
            layouts[buffer] = Buffer(row[:1] if len(set(row)) == 1 else row, len(row))
    for table in (each for each in operations if each.op is Op.TABLE):
        if _holds_reals(buffer := table.results[0]):
            layouts[buffer] = _with_reals_as(buffer, _table_format(table, word))
    allocated = (each.results[0] for each in operations if each.op is Op.ALLOCATE)
    for buffer in (*code.body.parameters, *allocated):
        if _holds_reals(buffer) and buffer not in layouts:
            size = max(sizes[buffer].values(), default=0.0)
            layouts[buffer] = _with_reals_as(buffer, full_word(size, word))
    return layouts


def _holds_reals(buffer: Value) -> bool:
    return Scalar.REAL in buffer_of(buffer).pattern


def _with_reals_as(buffer: Value, format_: Fixed) -> Buffer:
    old = buffer_of(buffer)
    return Buffer(tuple(format_ if k is Scalar.REAL else k for k in old.pattern), old.length)


def _table_format(table: Operation, word: int) -> Fixed:
    kinds = cycle(buffer_of(table.results[0]).pattern)
    cells = zip(table.attribute, kinds, strict=False)
    numbers = {x for x, kind in cells if kind is Scalar.REAL and math.isfinite(x)} - {0.0} or {0.0}
    fraction = max(constant_format(each, word).fraction for each in numbers)
    return fitted(whole_bits(max(map(abs, numbers)), word), word, fraction)


def quire_factors(code: Function, extents: Extents, word: int) -> dict[Value, Fixed]:
    """For each quire of plain reals but the constant zero, the format of all its factors."""
    plain, groups, zeros = Quire(Scalar.REAL), Partition(), constants_of(code.body)
    operations = list(code.body.walk())
    sums = [each for each in operations if each.op is Op.ACCUMULATE]
    links = [(each.operands[0], *each.results) for each in sums]
    links += (pair for each in operations if each.op is Op.FOR for pair in copies(each))
    quires: dict[Value, int] = {}
    for link in links:
        members = (each for each in link if each.type == plain and each not in zeros)
        groups.join(quires.setdefault(each, len(quires)) for each in members)
    sizes: defaultdict[int, float] = defaultdict(float)
    for each in sums:
        if each.results[0] in quires:
            group = groups.find(quires[each.results[0]])
            sizes[group] = max(sizes[group], size_of(extents, each.operands[1:]))
    return {each: full_word(sizes[groups.find(number)], word) for each, number in quires.items()}


def transfers(code: Function, extents: Extents) -> Iterator[tuple[Operation, list[int]]]:
    """Each SEND and RECV, with the ports that it may use."""
    for operation in code.body.walk():
        if operation.op in _PORT_OPS:
            kinds = tuple(each.type for each in row_of(operation))
            alike = [
                number
                for number, port in enumerate(code.ports)
                if port.direction is _PORT_OPS[operation.op] and scalars(port.token) == kinds
            ]
            low, high = extents.get(operation.operands[0], (0, len(code.ports)))
            yield operation, [each for each in alike if low <= each <= high] or alike


def row_of(transfer: Operation) -> tuple[Value, ...]:
    return transfer.operands[1:] or transfer.results
