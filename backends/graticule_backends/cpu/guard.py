"""Tests natively that a call's arrays are like those that it was planned for.

What to test is data, so one piece of code serves every plan.
"""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, fields

from graticule_backends.cpu.writer import I64, POINTER, Operand, Routine, integer

WORD = 8


@dataclass(frozen=True, slots=True)
class Probe:
    """A word of an array's object, or of what the object points to. Probes are made in order."""

    array: int
    through: int  # the offset of that pointer, or 0 for the object itself
    offset: int
    expected: int
    mask: int = -1


@dataclass(frozen=True, slots=True)
class Gap:
    """The address of one array's data, less another's, must not lie between `low` and `high`."""

    array: int
    other: int
    low: int
    high: int
    may_coincide: bool


@dataclass(frozen=True, slots=True)
class Objects:
    """Finds arrays in a tuple, and their data, by these offsets in bytes."""

    first_item: int
    data: int

    def array(self, routine: Routine, arrays: Operand, number: Operand) -> Operand:
        items = routine.offset(arrays, self.first_item)
        return routine.load(POINTER, routine.advance(items, number, integer(WORD)))

    def address(self, routine: Routine, arrays: Operand, number: Operand) -> Operand:
        return routine.load(POINTER, routine.offset(self.array(routine, arrays, number), self.data))


class Words:
    """Reads packed words in order."""

    def __init__(self, routine: Routine, start: Operand) -> None:
        self._routine = routine
        self._next = routine.variable(POINTER, start)

    @property
    def rest(self) -> Operand:
        return self._routine.read(self._next)

    def take(self, count: int) -> list[Operand]:
        routine, start = self._routine, self.rest
        routine.assign(self._next, routine.offset(start, count * WORD))
        return [routine.load(I64, routine.offset(start, at * WORD)) for at in range(count)]

    @contextmanager
    def records(self, size: int) -> Iterator[list[Operand]]:
        """Loops over as many as the next word says."""
        routine, (count,) = self._routine, self.take(1)
        with routine.counting(routine.variable(I64, integer(0)), count, as_written=True):
            yield self.take(size)


def pack_words(words: Sequence[int]) -> bytes:
    return struct.pack(f"={len(words)}q", *words)


def pack_guard(probes: Sequence[Probe] = (), gaps: Sequence[Gap] = ()) -> bytes:
    words = [len(probes), *(word for probe in probes for word in astuple(probe))]
    return pack_words([*words, len(gaps), *(word for gap in gaps for word in astuple(gap))])


def write_guard(
    routine: Routine, words: Words, objects: Objects, arrays: Operand, unlike: str
) -> None:
    """Jumps to `unlike` if a test fails."""
    zero = integer(0)
    with words.records(len(fields(Probe))) as (number, through, offset, expected, mask):
        array = objects.array(routine, arrays, number)
        pointee = routine.load(POINTER, routine.offset(array, through))
        base = routine.select(routine.compare("icmp eq", through, zero), array, pointee)
        word = routine.binary("and", routine.load(I64, routine.offset(base, offset)), mask)
        routine.leave_unless(routine.compare("icmp eq", word, expected), unlike)
    with words.records(len(fields(Gap))) as (*numbers, low, high, may_coincide):
        addresses = (objects.address(routine, arrays, number) for number in numbers)
        gap = routine.binary("sub", *(routine.cast("ptrtoint", at, "i64") for at in addresses))
        below, above = routine.compare("icmp sle", gap, low), routine.compare("icmp sge", gap, high)
        coincides = routine.compare("icmp eq", gap, zero)
        replaces = routine.binary("and", coincides, routine.compare("icmp ne", may_coincide, zero))
        is_clear = routine.binary("or", routine.binary("or", below, above), replaces)
        routine.leave_unless(is_clear, unlike)
