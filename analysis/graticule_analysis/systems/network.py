"""A system with its replication unrolled and its nested systems inlined."""

from dataclasses import dataclass
from enum import StrEnum

from graticule_language.chips import Chip
from graticule_language.chips.interconnects import Link
from graticule_language.elaborate.results import Constant, Generic
from graticule_language.hypergraph import Parameter
from graticule_language.places import Declaration, Place
from graticule_language.types import Direction, Type


@dataclass(frozen=True, slots=True)
class Channel:
    """A channel, or a port of the outermost system, whose other end is the outside."""

    name: str  # `mid`, `c[2]`, `inner.mid`
    family: str  # the name without its own indices, shared by the channels of one declaration
    shape: tuple[int, ...]  # of that family, whose channels are consecutive, last index fastest
    token: Type
    port: Direction | None
    depth: int
    broadcast: bool
    place: Place  # of the name
    depth_place: Place  # of the depth or, if empty, where ` depth N` would go
    barrier: int | None = None  # the one that it is part of; the user declared no such channel


@dataclass(frozen=True, slots=True)
class BoundKernel:
    """A kernel with everything that its code depends on. Equal ones share their code."""

    declaration: Declaration
    tokens: tuple[Type, ...]  # for each port parameter, the type of what its channels carry
    arguments: tuple[Constant, ...]  # for the other parameters
    generics: tuple[Generic, ...] = ()
    barriers: tuple[int, ...] = ()  # for each that it waits at, the members it leads there, or 0

    def __hash__(self) -> int:
        # It keys many queries for each of thousands of nodes, and token types are slow to hash.
        return hash((self.declaration.name, self.barriers, self.arguments))


@dataclass(frozen=True, slots=True)
class Connection:
    port: str
    direction: Direction
    channel: int
    place: Place  # of the argument
    through: str | None = None  # the outermost `broadcast` input of a nested system on the way


@dataclass(frozen=True, slots=True)
class Process:
    name: str  # `a`, `w[2]`, `inner.a`
    kernel: BoundKernel
    connections: tuple[Connection, ...]  # in the order of the ports of the kernel's code
    place: Place  # of the name
    chip: Declaration | None = None  # after the `on` of its node, or of the nearest around it


class Region(StrEnum):
    TILE = "tile"
    ROW = "row"
    COLUMN = "column"
    BLOCK = "block"


@dataclass(frozen=True, slots=True)
class Group:
    members: tuple[int, ...]
    region: Region
    size: tuple[int, int] | None  # a block's columns and rows
    place: Place  # of the whole clause
    region_place: Place  # of `tile` or `block(2, 2)`


@dataclass(frozen=True, slots=True)
class Pin:
    process: int
    column: int
    row: int
    chips: tuple[Declaration, ...]  # those it binds: its own system's, or else its node's
    place: Place  # of the whole clause


@dataclass(frozen=True, slots=True)
class Barrier:
    """Its members start each pass of their `loop` together."""

    members: tuple[int, ...]
    place: Place  # of the whole clause


@dataclass(frozen=True, slots=True)
class Network:
    """Every connection has the right type and direction; whether each channel has one writer and
    its readers is for the checks to say."""

    place: Place  # of the system's name
    channels: tuple[Channel, ...]
    processes: tuple[Process, ...]
    groups: tuple[Group, ...]
    pins: tuple[Pin, ...]
    chips: tuple[tuple[Chip, Place], ...]  # named after `on`
    barriers: tuple[Barrier, ...] = ()  # already present as channels and connections
    node_chips: tuple[tuple[Chip, Place], ...] = ()  # each that a node is on, and the first such
    links: tuple[Link, ...] = ()  # those of a system come before those of the systems inside it
    inner_ports: tuple[tuple[int, Parameter], ...] = ()  # of nested systems, each with its channel

    @property
    def name(self) -> str:
        return self.place.declaration.name

    def shown_at(self, place: Place) -> Place:
        """The place itself if it is in this system's own text, and else the system's name."""
        return place if place.declaration == self.place.declaration else self.place

    def named_at(self, chip: Chip) -> Place:
        """Where it names the chip after `on`, or else its own name."""
        named = (place for each, place in self.chips if each.declaration == chip.declaration)
        return next(named, self.place)


@dataclass(frozen=True, slots=True)
class StateItem:
    """A variable that a kernel keeps in its node's memory."""

    name: str
    type: Type
    place: Place
