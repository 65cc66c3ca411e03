"""How numbers are held in words, in a node and on its ports.

Every scalar is a whole number: a fixed-point one counts its steps. One that does not fit a word is
cut into limbs of 17 bits, lowest first, so that a sum's carry is its sign. The last limb is signed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from graticule_analysis.ir.dataflow import constants_of
from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.model import Function, Op, Value, buffer_of, scalar_of
from graticule_backends.ga144.instructions import MASK, WORD_BITS, signed
from graticule_language.formats import INT32, Fixed, Integer
from graticule_language.types import (
    Array,
    Bounds,
    Cell,
    Int,
    Number,
    Quantity,
    Scalar,
    Struct,
    Tuple,
    Type,
    is_int,
    scalar_count,
    scalars,
)

LIMB_BITS = WORD_BITS - 1
LIMB_MASK = (1 << LIMB_BITS) - 1


def limb_count(bounds: Interval) -> int:
    bits = max(bounds.high, ~bounds.low, 1).bit_length()
    return -(-bits // LIMB_BITS)


def to_limbs(whole: int, count: int) -> list[int]:
    lower = [whole >> LIMB_BITS * position & LIMB_MASK for position in range(count - 1)]
    return [*lower, signed(whole >> LIMB_BITS * (count - 1))]


def signed_bits(bits: int) -> Interval:
    return Interval(-(1 << bits - 1), (1 << bits - 1) - 1)


def integer_format(kind: object) -> Integer | None:
    return INT32 if kind is Scalar.INT else kind if isinstance(kind, Integer) else None


def all_of(kind: Cell) -> Interval:
    """The whole numbers that stand for a kind's values. Floating point has none but zero."""
    if integer := integer_format(kind):
        return Interval(integer.lowest, integer.highest)
    return signed_bits(kind.bits) if isinstance(kind, Fixed) else Interval(0, kind is Scalar.BOOL)


def to_whole(number: Number, kind: Cell) -> int:
    return kind.steps(number) if isinstance(kind, Fixed) else int(number)


@dataclass(frozen=True, slots=True)
class Layout:
    """A token's cells, each in as few words as its bounds allow."""

    kinds: tuple[Cell, ...]
    bounds: tuple[Interval, ...]

    @staticmethod
    def of(kinds: Sequence[Cell], bounds: Sequence[Interval | None] = ()) -> Layout:
        """`bounds` are those of the whole numbers, where any are known."""
        pairs = zip_longest(kinds, bounds)
        return Layout(tuple(kinds), tuple(known or all_of(kind) for kind, known in pairs))

    @property
    def words(self) -> int:
        """A token without cells still takes one, so that both ends wait for each other."""
        return max(1, sum(map(limb_count, self.bounds)))

    def encode(self, row: Sequence[Number]) -> list[int]:
        cells = zip(map(to_whole, row, self.kinds), map(limb_count, self.bounds), strict=True)
        return [limb & MASK for cell in cells for limb in to_limbs(*cell)] or [0]

    def decode(self, words: Sequence[int]) -> tuple[Number, ...]:
        remaining = iter(words)

        def cell(kind: Cell, bounds: Interval) -> Number:
            limbs = enumerate(islice(remaining, limb_count(bounds)))
            whole = sum(signed(limb) << LIMB_BITS * position for position, limb in limbs)
            if isinstance(kind, Fixed):
                return kind.decode(whole)
            return bool(whole) if kind is Scalar.BOOL else whole

        return tuple(map(cell, self.kinds, self.bounds))


def declared_layout(type_: Type, kinds: Sequence[Cell]) -> Layout:
    """For values that are within the ranges that their type declares."""
    return Layout.of(kinds, list(map(_within, _declared(type_), kinds)))


def _declared(type_: Type) -> Iterator[Bounds | None]:
    match type_:
        case Tuple(items) | Struct(items=items):
            for item in items:
                yield from _declared(item)
        case Array(element, length):
            yield from [*_declared(element)] * length
        case Int() | Quantity() if scalar_count(type_) == 1:
            yield type_.bounds
        case _:
            yield from [None] * scalar_count(type_)


def _within(declared: Bounds | None, kind: Cell) -> Interval | None:
    if declared and isinstance(kind, Fixed):
        return Interval(kind.steps(declared.low), kind.steps(declared.high))
    if not declared or not is_int(kind):
        return None
    held, (low, high) = all_of(kind), declared.whole
    return Interval(max(held.low, low), min(held.high, high))


def sent_layout(function: Function, port: int, ints: Mapping[Value, Interval]) -> Layout:
    """For all that a kernel sends on a port, or for a function's result."""
    operations, constants = list(function.body.walk()), constants_of(function.body)

    def bounds(value: Value, kind: Cell) -> Interval:
        if value in constants:
            return Interval(*[to_whole(constants[value], kind)] * 2)
        return ints.get(value, all_of(kind))

    if not function.ports:
        result = function.body.parameters[-1]
        kinds = buffer_of(result).kinds()
        stores = [each.operands[1:] for each in operations if each.operands[:1] == (result,)]
        stored = [
            [bounds(value, kind) for cell, value in stores if constants.get(cell, index) == index]
            for index, kind in enumerate(kinds)
        ]
        return Layout.of(kinds, [hull(each) if each else None for each in stored])
    sends = [each.operands for each in operations if each.op is Op.SEND]
    rows = [
        row
        for target, *row in sends
        if (reach := bounds(target, Scalar.INT)).low <= port <= reach.high
        if len(row) == scalar_count(function.ports[port].token)
    ]
    if not rows:
        return Layout.of(scalars(function.ports[port].token))
    kinds = tuple(map(scalar_of, rows[0]))
    columns = zip(zip(*rows, strict=True), kinds, strict=True)
    return Layout.of(kinds, [hull(bounds(each, kind) for each in row) for row, kind in columns])
