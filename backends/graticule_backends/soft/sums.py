"""Exact numbers of any length, as sums of words whose scales and sizes are known beforehand.

A number that fits one word stays one, so narrow formats pay nothing for the wide ones.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add, and_

from graticule_backends.soft.terms import WORD_BITS, Sort, Term, constant
from graticule_language.formats import Integer

# These leave room to add several products in a word.
_FACTOR_BITS = 29
_PART_BITS = 2 * _FACTOR_BITS
_LAST_BIT = WORD_BITS - 1


@dataclass(frozen=True, slots=True)
class Part:
    """`value * 2 ** scale`, where the value is an INT64 of size at most `2 ** bits`."""

    value: Term
    bits: int
    scale: int


@dataclass(frozen=True, slots=True)
class Sum:
    parts: Sequence[Part]

    @staticmethod
    def of(value: Term, bits: int, scale: int = 0) -> Sum:
        """An integer of any sort, whose size is at most `2 ** bits`."""
        wide = value.signed if value.sort.is_signed else value.word
        return Sum(list(_split(Part(wide, bits, scale), _PART_BITS)))

    @staticmethod
    def power(scale: int) -> Sum:
        return Sum([Part(constant(1, Sort.INT64), 0, scale)])

    def __add__(self, other: Sum) -> Sum:
        return Sum([*self.parts, *other.parts])

    def __neg__(self) -> Sum:
        return Sum([replace(part, value=-part.value) for part in self.parts])

    def __sub__(self, other: Sum) -> Sum:
        return self + -other

    def __mul__(self, other: Sum) -> Sum:
        lefts, rights = self.parts, other.parts
        if max(x.bits for x in lefts) + max(x.bits for x in rights) > _PART_BITS:
            lefts, rights = (
                [piece for part in parts for piece in _split(part, _FACTOR_BITS)]
                for parts in (lefts, rights)
            )
        pairs = ((a, b) for a in lefts for b in rights)
        return Sum([Part(a.value * b.value, a.bits + b.bits, a.scale + b.scale) for a, b in pairs])

    def scaled(self, power: int) -> Sum:
        return Sum([replace(part, scale=part.scale + power) for part in self.parts])

    @property
    def is_negative(self) -> Term:
        return _floor(self.parts, max(part.scale for part in self.parts)).value < 0

    def floor(self, target: Integer) -> Term:
        """Saturated."""
        sort = Sort.integer(target.bits, target.signed)
        whole = [part for part in self.parts if part.scale > 0]
        if rest := [part for part in self.parts if part.scale <= 0]:
            whole.append(_floor(rest, 0))
        size = sum(1 << part.bits + part.scale for part in whole)
        if size >> _LAST_BIT:
            return _saturated(whole, target).to(sort)
        total = reduce(add, (x.value * (1 << x.scale) if x.scale else x.value for x in whole))
        total = total.at_most(target.highest) if size > target.highest else total
        return (total.at_least(target.lowest) if -size < target.lowest else total).to(sort)


def _split(part: Part, longest: int) -> Iterator[Part]:
    value, bits, scale = part.value.named("whole"), part.bits, part.scale
    while bits > longest:
        yield Part((value & (1 << _FACTOR_BITS) - 1).signed.named("digit"), _FACTOR_BITS, scale)
        value, bits, scale = value >> _FACTOR_BITS, bits - _FACTOR_BITS, scale + _FACTOR_BITS
    yield Part(value.signed.named("digit"), bits, scale)


def _floor(parts: Sequence[Part], scale: int) -> Part:
    """The sum, rounded down to a scale that none of the parts exceeds."""
    first, *rest = sorted(parts, key=lambda part: part.scale)
    value, size, at = first.value, 1 << first.bits, first.scale
    for part in rest:
        value = (_shifted(value, part.scale - at) + part.value).named("sum")
        size, at = -(-size >> part.scale - at) + (1 << part.bits), part.scale
    size = -(-size >> scale - at)
    return Part(_shifted(value, scale - at).named("sum"), (size - 1).bit_length(), scale)


def _shifted(value: Term, count: int) -> Term:
    return value >> min(count, _LAST_BIT)


def _saturated(parts: Sequence[Part], target: Integer) -> Term:
    """A whole number fits if its bits from the target's sign upwards are all alike."""
    at = target.bits - target.signed
    below = [part for part in parts if part.scale <= at]
    top = _floor(below, at).value if below else constant(0, Sort.INT64)
    zeros, ones = [], []
    for part in sorted((x for x in parts if x.scale > at), key=lambda part: part.scale):
        mask = (1 << min(part.scale - at, _LAST_BIT)) - 1
        zeros.append((top & mask).equals(0))
        ones.append((top & mask).equals(mask))
        top, at = (_shifted(top, part.scale - at) + part.value).named("top"), part.scale
    fits = reduce(and_, zeros, top.equals(0))
    if target.signed:
        fits |= reduce(and_, ones, top.equals(-1))
    limit = constant(target.highest, Sort.WORD).unless(top < 0, target.lowest)
    shown = [part.value.word << part.scale for part in parts if part.scale < WORD_BITS]
    return limit.unless(fits, reduce(add, shown) if shown else 0)
