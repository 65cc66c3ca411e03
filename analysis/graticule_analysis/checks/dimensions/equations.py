"""What saturation asks of units."""

from dataclasses import dataclass

from graticule_analysis.checks.wording import Wording
from graticule_language.hypergraph import Expectation, Vertex
from graticule_language.types import Type
from graticule_language.units.unit import Atom, AtomKind, Unit


@dataclass(frozen=True, slots=True)
class Side:
    vertex: Vertex
    type: Type  # of the whole value, of which the equation may concern one part
    subject: str | None = None  # what to call it, if not by its source text

    def name(self, words: Wording) -> str:
        return self.subject or words.quote(self.vertex)


@dataclass(frozen=True, slots=True)
class Agreement:
    """Two operands need one dimension."""

    left: Side
    right: Side
    verb: str  # "add", "compare"


@dataclass(frozen=True, slots=True)
class Requirement:
    """A value needs the dimension of a type."""

    found: Side
    expectation: Expectation


@dataclass(frozen=True, slots=True)
class Equation:
    edge: Vertex
    left: Unit
    right: Unit  # in a requirement, the required one
    reason: Agreement | Requirement

    @property
    def sides(self) -> tuple[Side, ...]:
        if isinstance(self.reason, Agreement):
            return self.reason.left, self.reason.right
        return (self.reason.found,)

    @property
    def unknowns(self) -> set[str]:
        powers = (*self.left.powers, *self.right.powers)
        return {atom.symbol for atom, _ in powers if atom.kind is AtomKind.UNKNOWN}


def unknown_unit(vertex: Vertex, number: int) -> Unit:
    return Unit.variable(f"?{vertex}.{number}", AtomKind.UNKNOWN)


def stated_unit(vertex: Vertex, number: int, unit: Unit) -> Unit:
    """`unit`, remembering that it was stated at `vertex`."""
    plain = unit.plain
    atom = Atom(f"#{vertex}.{number}", plain.dimension, kind=AtomKind.STATED, stands_for=plain)
    return Unit.of(atom)


def origin(symbol: str) -> tuple[Vertex, int]:
    """The vertex and number with which an unknown or stated unit was made."""
    vertex, number = symbol[1:].split(".")
    return int(vertex), int(number)


def is_unknown(base: str) -> bool:
    return base.startswith("?")
