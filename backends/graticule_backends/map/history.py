"""What happened in a run, in the one form that either simulator gives. Times are seconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graticule_analysis.amounts import amount
from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import Network
from graticule_language.chips import Chip
from graticule_language.chips.fabric import NodeClass
from graticule_language.diagnostics import Diagnostic
from graticule_language.places import Declaration, Place
from graticule_language.types import Direction, Type

Json = dict[str, Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

NONE = -1
MOST_RECORDS = 8_000_000  # of events, stretches and hops together, which bounds the memory
TOO_LONG = (
    f"the run was stopped after {MOST_RECORDS:,} events, stretches and hops, which is all that a "
    "map holds; `graticule simulate` has no such limit"
)


class Strand(NamedTuple):
    """A kernel or, on the GA144, any node with code."""

    name: str
    role: str
    kernel: Declaration | None
    process: int  # of the network, if it is the part of one to which clauses apply; else NONE
    tile: Tile | None  # None if the system is not placed
    place: Place
    memory: int
    final_state: str


class Line(NamedTuple):
    """A channel as the map shows it."""

    name: str
    token: Type | None  # None for the bare words between a kernel's pieces, or to a hub
    depth: int
    port: Direction | None
    writer: int
    readers: Sequence[int]
    route: Sequence[tuple[Tile, Tile]]
    values: int
    place: Place


class Way(NamedTuple):
    start: Tile
    end: Tile
    saturation: float


class Wait(NamedTuple):
    strand: int
    is_send: bool
    channel: int
    other: int


class Events(NamedTuple):
    """Sends and receives, in order of time and with causes before their effects.

    A conduit is what has a writer, readers and a depth: a channel, or on the GA144 one link of it.
    """

    strand: Ints
    channel: Ints
    conduit: Ints
    serial: Ints  # of the value, among the conduit's
    depth: Ints  # of the conduit
    is_send: Flags
    issued: Floats
    time: Floats
    heard: Floats  # of a receive: when the writer knows of it


class Spans(NamedTuple):
    strand: Ints  # for a state of a tile, any strand that is on it
    start: Floats
    end: Floats
    joules: Floats


class Hops(NamedTuple):
    way: Ints
    conduit: Ints
    serial: Ints
    start: Floats
    end: Floats
    joules: Floats


@dataclass(frozen=True, slots=True)
class History:
    label: str
    basis: str
    chip: Chip | None  # None if the system is not placed
    network: Network
    report: Json  # with the totals of `graticule simulate`, under the same keys
    strands: Sequence[Strand]
    lines: Sequence[Line]
    ways: Sequence[Way]
    events: Events
    stretches: Spans  # with the energy of their operations
    sleeps: Spans  # with the energy of falling asleep
    wakes: Spans  # with the energy of waking
    hops: Hops
    # For each strand, what its tile draws while running, blocked and asleep.
    powers: Floats
    empty_power: Callable[[NodeClass], float]  # what a tile without strands draws
    word_bits: int
    deadlock: Sequence[Wait]
    failures: Sequence[Diagnostic]
    notes: Sequence[str]
    homes: Sequence[str] = ()  # the chip of each strand, where they differ
    machines: Sequence[Json] | None = None  # for each strand of a GA144
    machines_cut: str | None = None

    @property
    def seconds(self) -> float:
        return float(self.report["time_seconds"])


def waiting(is_send: bool, channel: str) -> str:
    return f"waits to {'send' if is_send else 'receive'} on {channel}"


def duration(seconds: float) -> str:
    """As the page writes it, rather than as source code does."""
    return amount(seconds, "s").replace("u", "µ")
