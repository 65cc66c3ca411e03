"""The reasons for which a problem has no placement, short of a search. Plain data."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from graticule_analysis.hardware.floor import Amount, Arc, Extent, Tile


class Resource(StrEnum):
    """Named as the chip's setting is."""

    SLOTS = "slots"
    MEMORY = "memory"
    FAN_IN = "fan_in"
    FAN_OUT = "fan_out"
    LANES = "lanes"
    BANDWIDTH = "bandwidth"


@dataclass(frozen=True, slots=True)
class Outside:
    """A pin is at an address that has no living node."""

    pin: int


@dataclass(frozen=True, slots=True)
class Apart:
    """Two pins lie further apart on an axis than their processes may."""

    pins: tuple[int, int]
    axis: int
    span: int  # the columns or rows that the processes must lie within


class Unable(NamedTuple):
    """A kind of node cannot do what a process does."""

    kind: int
    process: int


class Excess(NamedTuple):
    """A kind of node has too little of something."""

    kind: int
    resource: Resource
    needs: tuple[tuple[int, Amount], ...]  # of each process or, for the node's links, each stream
    offered: Amount
    spared: Amount = 0  # at most, by sharing the node or its memory with the streams' other ends
    is_inward: bool = False


Bar = Unable | Excess


@dataclass(frozen=True, slots=True)
class Homeless:
    """These processes must share a node, and every kind of node is barred to them."""

    processes: tuple[int, ...]
    tile: Tile | None  # where they are pinned; then only that node's kind is barred
    bars: tuple[Bar, ...]


class Tie(NamedTuple):
    """Streams that keep their ends within one part of the chip."""

    processes: tuple[int, ...]
    streams: tuple[int, ...]
    rate: Fraction  # that each of them reaches; thinner links do not join parts
    is_both_ways: bool  # they form cycles, so a part's nodes must all reach each other


class Bins(NamedTuple):
    """Nodes of one kind, or whole lines."""

    number: int
    capacity: int
    kind: int | None = None
    most: int | None = None  # crowds that one can hold, where it is not their sum that is short


@dataclass(frozen=True, slots=True)
class Shortage:
    """Each crowd must fit in one bin, and all in one window, which has too little for them."""

    crowds: tuple[tuple[int, ...], ...]
    bin: Extent
    window: Extent
    group: int | None = None  # the clause whose window it is, unless that is a line or the chip
    tie: Tie | None = None  # which narrows the window to a part
    pin: int | None = None  # which says what row or column the window is
    resource: Resource = Resource.SLOTS
    weights: tuple[int, ...] = ()  # of the crowds
    supply: tuple[Bins, ...] = ()  # no window has more that these crowds can use
    kinds: frozenset[int] = frozenset()  # that they can use

    @property
    def processes(self) -> list[int]:
        return sorted(process for crowd in self.crowds for process in crowd)

    @property
    def is_crowded(self) -> bool:
        return any(each.most is not None for each in self.supply)


@dataclass(frozen=True, slots=True)
class Severed:
    """Two pins lie in different parts of the chip, and streams tie their processes together."""

    pins: tuple[int, int]
    tie: Tie


class Step(NamedTuple):
    """A stream, from its writer to one of its readers."""

    stream: int
    writer: int
    reader: int


@dataclass(frozen=True, slots=True)
class Cut:
    """Some step of each chain crosses these links, which cannot carry that much.

    No two chains share a stream. Each leads from a pin on one side to a pin on the other, unless
    the links are all that the chip has.
    """

    chains: tuple[tuple[Step, ...], ...]
    weights: tuple[Amount, ...]  # the least that any step of each chain takes
    resource: Resource
    links: tuple[Arc, ...]
    is_whole_chip: bool = False

    @property
    def capacities(self) -> list[Amount]:
        return [capacity_of(arc, self.resource) for arc in self.links]


def capacity_of(arc: Arc, resource: Resource) -> Amount:
    return arc.lanes if resource is Resource.LANES else arc.bandwidth


Argument = Outside | Apart | Homeless | Shortage | Severed | Cut
