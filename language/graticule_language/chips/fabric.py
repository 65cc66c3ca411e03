"""A chip's nodes and links, one by one. Figures are in SI units, and None where not stated."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from graticule_language.chips.prices import Prices

Address = tuple[int, int]
"""(column, row), from 0: what pins and reports call a node."""


class Operation(StrEnum):
    """What a node can compute. All but the last are priced by the settings of the same name."""

    OP = "op"
    MUL = "mul"
    DIV = "div"
    MATH = "math"
    EXACT = "exact"  # accumulation that rounds once


class PowerState(StrEnum):
    RUNNING = "running"
    BLOCKED = "blocked"
    ASLEEP = "asleep"


class LinkKind(StrEnum):
    RENDEZVOUS = "rendezvous"
    BUFFERED = "buffered"
    SHARED_MEMORY = "shared_memory"
    BUS = "bus"


@dataclass(frozen=True, slots=True)
class NodeClass:
    """Complete in itself: what the class leaves out has been taken from the chip."""

    name: str = "tile"
    slots: int = 1  # 0 for a node that only relays
    memory: int | None = None  # bytes
    operations: frozenset[Operation] | None = None  # None for all
    formats: frozenset[str] | None = None  # `int8`, `float32`, `posit16`, `fixed`; None for all
    power_states: frozenset[PowerState] = frozenset(PowerState)
    domain: str | None = None  # nodes of one domain share a supply
    voltage: float | None = None
    fan_in: int | None = None  # the most channels that its kernels may read from other nodes
    fan_out: int | None = None  # the most channels that its kernels may write to other nodes
    resources: tuple[tuple[str, int], ...] = ()  # anything else that a back end counts
    costs: Prices = ()


@dataclass(frozen=True, slots=True)
class LinkClass:
    """Complete in itself, like a class of nodes."""

    name: str = "local"
    kind: LinkKind = LinkKind.RENDEZVOUS
    one_way: bool = False
    depth: int = 0  # the values that a buffered link holds
    lanes: int | None = None  # the most channels that it carries in each direction
    length: float | None = None  # None for the distance between its ends
    bandwidth: float | None = None  # in each direction; for a bus, in all
    latency: float | None = None
    energy: float | None = None
    latency_per_length: float | None = None
    energy_per_length: float | None = None


class Node(NamedTuple):
    address: Address
    position: tuple[float, float]
    node_class: NodeClass


class Link(NamedTuple):
    """A two-way link is listed once. Two nodes may have several links, of different classes."""

    start: int  # an index of `Fabric.nodes`
    end: int
    link_class: LinkClass
    length: float

    @property
    def latency(self) -> float | None:
        return self._in_all(self.link_class.latency, self.link_class.latency_per_length)

    @property
    def energy(self) -> float | None:
        return self._in_all(self.link_class.energy, self.link_class.energy_per_length)

    @property
    def costs(self) -> Prices:
        figures = {
            "link_latency": self.latency,
            "link_energy": self.energy,
            "link_bandwidth": self.link_class.bandwidth,
        }
        return tuple((name, figure) for name, figure in figures.items() if figure is not None)

    def _in_all(self, fixed: float | None, per_length: float | None) -> float | None:
        return fixed if per_length is None else (fixed or 0.0) + per_length * self.length


class Island(NamedTuple):
    """A part of a hierarchical chip. A node that is in none of its parts joins them."""

    nodes: tuple[int, ...]  # all of them, its parts' included
    parts: tuple[Island, ...] = ()


@dataclass(frozen=True, eq=False)
class Fabric:
    """A bus is one class of links, with a link for each pair of its nodes."""

    nodes: tuple[Node, ...]  # the living ones: row by row in a grid, and along a curve
    links: tuple[Link, ...]
    hierarchy: Island  # the whole chip
    boundary: frozenset[int] | None = None  # the nodes with pins; None if any node will do
    dead: tuple[Node, ...] = ()

    @cached_property
    def index(self) -> Mapping[Address, int]:
        return {node.address: index for index, node in enumerate(self.nodes)}

    @cached_property
    def node_classes(self) -> tuple[NodeClass, ...]:
        return tuple({node.node_class.name: node.node_class for node in self.nodes}.values())

    @cached_property
    def link_classes(self) -> tuple[LinkClass, ...]:
        return tuple({link.link_class.name: link.link_class for link in self.links}.values())

    @cached_property
    def exits(self) -> tuple[tuple[tuple[int, int], ...], ...]:
        """For each node, where it can send in one hop: (node, link)."""
        found: list[list[tuple[int, int]]] = [[] for _ in self.nodes]
        for index, (start, end, link_class, _) in enumerate(self.links):
            found[start].append((end, index))
            if not link_class.one_way:
                found[end].append((start, index))
        return tuple(map(tuple, found))

    def hops_from(self, source: int) -> dict[int, int]:
        """The fewest links to each node that can be reached, nearest first."""
        hops, reached = {source: 0}, [source]
        for node in reached:
            for neighbour, _ in self.exits[node]:
                if neighbour not in hops:
                    hops[neighbour] = hops[node] + 1
                    reached.append(neighbour)
        return hops
