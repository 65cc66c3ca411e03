"""What the analysis finds: for each output, bounds that still know what they add up from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from graticule_language.places import Place

Amount = int | Fraction  # ticks or joules


class Cause(StrEnum):
    # Of a node.
    NODE = "node"
    TILE = "tile"  # its work, on a tile that others share
    # Of a wire.
    CHANNEL = "channel"  # a value is on its way, or waits for its reader
    ROOM = "room"  # the writer learns that a value was taken
    LINK = "link"  # its values hold a link
    # Of the whole.
    WAITING = "waiting"  # for what the other shares do not name
    START = "start"
    OPERATIONS = "operations"
    TRAFFIC = "traffic"
    POWER = "power"


class Share(NamedTuple):
    cause: Cause
    amount: Amount
    subject: int = -1  # the node or the wire
    place: Place | None = None  # the `send` or `recv` at which it ends


class Timetable(NamedTuple):
    """Times for a period's events, repeated every `period`, that no event can fall behind.

    For each kind of arc in the causal order, it has the longest delay along it, the periods that
    it spans, and the least that the time of its head exceeds that of its tail.
    """

    period: Fraction
    arcs: tuple[tuple[int, int, Fraction], ...]


@dataclass(frozen=True)
class Bound:
    """The shares add up over `count` values."""

    shares: tuple[Share, ...]
    count: Amount = 1
    timetable: Timetable | None = None  # on which an upper bound rests

    @cached_property
    def total(self) -> Amount:
        return sum(share.amount for share in self.shares)

    @cached_property
    def value(self) -> Fraction:
        return Fraction(self.total, self.count)


@dataclass(frozen=True, slots=True)
class Figure:
    least: Bound
    most: Bound | None  # None if none is known

    @property
    def is_exact(self) -> bool:
        return self.most is not None and self.most.value == self.least.value


UNKNOWN = Figure(Bound(()), None)


@dataclass(frozen=True, slots=True)
class Output:
    """A figure is None where it has no meaning."""

    channel: int
    latency: Figure | None  # the worst of all its values'
    first_latency: Figure | None
    spacing: Figure | None  # the time from one value to the next, in the long run
    energy: Figure | None  # the whole chip's, for each value


def gathered(shares: Iterable[Share]) -> tuple[Share, ...]:
    """One share for each cause and subject, in the order in which they first appear."""
    found: dict[tuple[Cause, int], Share] = {}
    for share in shares:
        earlier = found.get(key := (share.cause, share.subject))
        found[key] = share._replace(amount=share.amount + earlier.amount) if earlier else share
    return tuple(found.values())


def joules(amount: float) -> Fraction:
    """Without the last digits, which adding up has blurred."""
    return Fraction(f"{amount:.9g}")
