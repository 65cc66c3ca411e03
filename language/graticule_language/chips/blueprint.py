"""A chip as its declaration describes it: small, comparable, and enough to build its fabric."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from graticule_language.chips.fabric import Address, LinkClass, LinkKind, NodeClass
from graticule_language.chips.prices import COST_SETTINGS
from graticule_language.places import Span

Settings = tuple[tuple[str, Any], ...]


class Style(NamedTuple):
    """A class's name and what is stated of it. A later statement overrides an earlier one."""

    name: str
    settings: Settings = ()

    def over(self, defaults: Settings) -> Style:
        return Style(self.name, (*defaults, *self.settings))

    def node_class(self) -> NodeClass:
        stated = dict(self.settings)
        costs = tuple((name, stated.pop(name)) for name in COST_SETTINGS if name in stated)
        owned = dict(each for name, many in self.settings if name == "resources" for each in many)
        stated["resources"] = tuple(owned.items())
        return NodeClass(self.name, costs=costs, **stated)

    def link_class(self) -> LinkClass:
        stated = dict(self.settings)
        kind = stated.get("kind")
        stated["depth"] = stated.get("depth", 1) if kind is LinkKind.BUFFERED else 0
        if kind is LinkKind.BUS:
            stated["one_way"] = False
        return LinkClass(self.name, **stated)


TILE, LOCAL = Style("tile"), Style("local")


class Written(NamedTuple):
    address: Address
    span: Span


Pair = tuple[Written, Written]


@dataclass(frozen=True, slots=True)
class Applied:
    """An operator in a choice of nodes, with its operands."""

    operator: str
    operands: tuple[Any, ...]
    span: Span


Term = int | str | Applied
"""A number that each node has: a constant, one of `NODE_NUMBERS`, or arithmetic on those."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Nodes: a class or one of `NODE_SETS`, addresses, a comparison, or `and`, `or` or `not`."""

    choice: str | tuple[Written, ...] | Applied
    span: Span


@dataclass(frozen=True, slots=True)
class Similarity:
    scale: float
    shift: tuple[float, float] = (0.0, 0.0)
    angle: float = 0.0
    mirror: bool = False


@dataclass(frozen=True, slots=True)
class Shape:
    """One of `TOPOLOGIES`, with the arguments that were given."""

    form: str
    arguments: Settings
    span: Span


@dataclass(frozen=True, slots=True)
class Borrowed:
    """Another chip, used as a topology."""

    name: str
    blueprint: Blueprint
    span: Span


@dataclass(frozen=True, slots=True)
class NodeRule:
    style: Style
    span: Span  # of its name
    nodes: Selection | None = None


@dataclass(frozen=True, slots=True)
class Steps:
    step: Address
    starts: Selection | None = None
    ends: Selection | None = None


@dataclass(frozen=True, slots=True)
class Between:
    starts: Selection
    ends: Selection


@dataclass(frozen=True, slots=True)
class LinkRule:
    style: Style
    span: Span  # of its name
    links: Between | Steps | Selection | tuple[Pair, ...] | None = None


@dataclass(frozen=True, slots=True)
class Blueprint:
    shape: Shape | Borrowed
    pitch: float = 1e-3
    node_settings: Settings = ()
    link_settings: Settings = ()
    node_rules: tuple[NodeRule, ...] = ()
    link_rules: tuple[LinkRule, ...] = ()
    boundary: Selection | None = None
    dead: Selection | None = None
    broken: tuple[Pair, ...] = ()

    @property
    def node(self) -> NodeClass:
        """Of a node that is in no other class."""
        return TILE.over(self.node_settings).node_class()

    @property
    def link(self) -> LinkClass:
        return LOCAL.over(self.link_settings).link_class()

    @property
    def form(self) -> str | None:
        return self.shape.form if isinstance(self.shape, Shape) else None

    @property
    def is_plain_grid(self) -> bool:
        exceptions = (self.node_rules, self.link_rules, self.boundary, self.dead, self.broken)
        if self.form != "grid" or any(exceptions):
            return False
        link = self.link
        return not link.one_way and link.kind is not LinkKind.BUS

    @property
    def keeps_its_shape(self) -> bool:
        """Whether it has just its topology's nodes and links, all two-way."""
        return not (self.link_rules or self.dead or self.broken or self.link.one_way)
