"""What was learnt of a chip, before it is written as source. Figures are in SI units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from graticule_language.chips.fabric import Address
from graticule_language.diagnostics import Code


class Expression(NamedTuple):
    """A setting's value, as source."""

    text: str


Settings = Mapping[str, float | str | Expression]
"""By the names of a chip's vocabulary. A `str` is text."""


class Basis(StrEnum):
    READ = "read"
    MEASURED = "measured"
    DERIVED = "derived"
    ASSUMED = "assumed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Kind:
    """A class of nodes or links. Its name is any text, and need not be unique."""

    name: str
    settings: Settings = field(default_factory=dict)


class Site(NamedTuple):
    origin: str  # what its source calls it
    kind: Kind


class Tie(NamedTuple):
    start: Address
    end: Address
    kind: Kind
    one_way: bool = False


class Group(NamedTuple):
    """Nodes that all reach each other."""

    members: frozenset[Address]
    kind: Kind


@dataclass
class Chart:
    name: str = ""
    about: str = ""
    sites: dict[Address, Site] = field(default_factory=dict)
    ties: list[Tie] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    boundary: set[Address] = field(default_factory=set)  # empty if any node will do
    dead: set[Address] = field(default_factory=set)
    constants: dict[str, str] = field(default_factory=dict)
    findings: dict[Basis, list[str]] = field(default_factory=lambda: {each: [] for each in Basis})

    def note(self, basis: Basis, finding: str) -> None:
        if finding not in self.findings[basis]:
            self.findings[basis].append(finding)


@dataclass
class SourceError(Exception):
    """A description that cannot be read. Lines and columns count from 1."""

    message: str
    file: str
    line: int = 1
    column: int = 1
    hint: str | None = None
    code: Code = Code.SYNTAX
