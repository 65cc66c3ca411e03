"""One application of an edge's rule: what it can read, and what it leaves for the checks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from graticule_analysis.checks.dimensions.equations import (
    Agreement,
    Equation,
    Requirement,
    Side,
    stated_unit,
    unknown_unit,
)
from graticule_analysis.checks.findings import Findings
from graticule_analysis.checks.grades import Term, Terms
from graticule_analysis.checks.wording import Wording
from graticule_analysis.saturation.instantiations import Instantiations
from graticule_analysis.saturation.numbers import NumberUses
from graticule_analysis.saturation.results import CallSite
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError, Fix, Label, Severity
from graticule_language.formats import Format
from graticule_language.hypergraph import Expectation, Hypergraph, Vertex
from graticule_language.places import Span
from graticule_language.query import Database
from graticule_language.types import Bare, Form, Quantity, Type, map_leaves
from graticule_language.units.unit import AtomKind, Unit


class Postponed(Exception):
    """The edge has no type until the declaration is used."""


class Value(NamedTuple):
    type: Type
    term: Term


@dataclass(frozen=True, slots=True)
class Fit:
    """A value whose blades and facts are checked once saturation is over."""

    side: Side
    term: Term
    expectation: Expectation


@dataclass(frozen=True, slots=True)
class Surroundings:
    db: Database
    graph: Hypergraph
    words: Wording
    terms: Terms
    values: Mapping[Vertex, Value]
    arguments: Mapping[Vertex, Type]  # of the untyped parameters
    instantiations: Instantiations


class Firing:
    """An edge may fire many times as a loop's types widen. Only its last firing counts."""

    def __init__(self, around: Surroundings, vertex: Vertex) -> None:
        self.around = around
        self.db, self.graph, self.words = around.db, around.graph, around.words
        self.terms, self.values = around.terms, around.values
        self.vertex = vertex
        self.edge = around.graph.edges[vertex]
        self.sources = self.edge.sources
        self.equations: list[Equation] = []
        self.fits: list[Fit] = []
        self.numbers = NumberUses()
        self.diagnostics: list[Diagnostic] = []
        self.inherited = Findings()
        self.call: CallSite | None = None
        self.positions: tuple[int | None, ...] = ()
        self.reciprocal: Form | None = None
        self.fused: tuple[Vertex, ...] = ()
        self.compared: Format | None = None
        self.reported: Type | None = None
        self.incurable: dict[Diagnostic, tuple[Vertex, ...]] = {}
        self._made = 0

    def type(self, vertex: Vertex) -> Type:
        return self.values[vertex].type

    def term(self, vertex: Vertex) -> Term:
        return self.values[vertex].term

    def side(self, vertex: Vertex) -> Side:
        return Side(vertex, self.type(vertex))

    def fresh(self, type_: Type) -> Value:
        """A value of which nothing is known but its type."""
        return Value(type_, self.terms.symbol(self.vertex, type_))

    def opaque(self, type_: Type) -> Value:
        """Like `fresh`, but the same for the same operation on the same operands."""
        operands = (self.term(source) for source in self.sources)
        key = (self.edge.rule, self.edge.detail, *operands)
        return Value(type_, self.terms.symbol(key, type_))

    def unknown_unit(self) -> Unit:
        return unknown_unit(self.vertex, self._next())

    def bare(self, whole: bool, zero: bool, operands: Iterable[Bare] = ()) -> Bare:
        number = self.vertex * 4 * limits.TYPE_PARTS + self._next()
        self.numbers.flows.update((operand.number, number) for operand in operands)
        return Bare(number, whole, zero)

    def stated(self, type_: Type) -> Type:
        """Marks the type's units as stated here, so that an error can be traced back to them."""

        def mark(leaf: Type) -> Type:
            if not isinstance(leaf, Quantity) or not leaf.unit.powers:
                return leaf
            if any(atom.kind is AtomKind.UNKNOWN for atom, _ in leaf.unit.powers):
                return leaf
            return replace(leaf, unit=stated_unit(self.vertex, self._next(), leaf.unit))

        return map_leaves(type_, mark)

    def equate(self, left: Unit, right: Unit, reason: Agreement | Requirement) -> None:
        if left.powers or right.powers:
            self.equations.append(Equation(self.vertex, left, right, reason))

    def error(
        self,
        code: Code,
        message: str,
        at: Vertex | Span | None = None,
        hint: str | None = None,
        fixes: Iterable[Fix] = (),
        labels: Iterable[Label] = (),
    ) -> DiagnosticError:
        """An error to raise. The edge's value is then unknown, and its users stay silent."""
        span = (
            at if isinstance(at, Span) else self.graph.edges[self.vertex if at is None else at].span
        )
        place = self.words.place(span)
        return DiagnosticError(Diagnostic(code, message, place, tuple(labels), hint, tuple(fixes)))

    def whatever_the_numbers(self, error: DiagnosticError, *reals: Vertex) -> DiagnosticError:
        """Marks an error that stands whether an untyped number is an int, a real or a multivector.

        It may still go away if one of `reals` turns out to be no number at all.
        """
        self.incurable[error.diagnostic] = reals
        return error

    def size_error(self, code: Code, message: str, at: Vertex | None = None) -> Exception:
        """About a length or an index. With stand-ins for sizes, that waits for the real ones."""
        if self.graph.has_stand_in_sizes:
            return Postponed()
        return self.whatever_the_numbers(self.error(code, message, at))

    def wrong_type(self, vertex: Vertex, wanted: str, hint: str | None = None) -> DiagnosticError:
        found = self.words.type(self.type(vertex))
        message = f"{wanted} is needed here, but {self.words.quote(vertex)} is {found}"
        error = self.error(Code.TYPE_MISMATCH, message, vertex, hint)
        is_real = isinstance(self.type(vertex), Quantity)
        return self.whatever_the_numbers(error, *[vertex] * is_real)

    def warn(
        self,
        code: Code,
        message: str,
        at: Vertex | None = None,
        hint: str | None = None,
        fixes: Iterable[Fix] = (),
    ) -> None:
        diagnostic = self.error(code, message, at, hint, fixes).diagnostic
        self.diagnostics.append(replace(diagnostic, severity=Severity.WARNING))

    def _next(self) -> int:
        self._made += 1
        return self._made
