"""Saturates a graph, then runs the dimension and grade checks on what the rules recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.dimensions.check import check_dimensions
from graticule_analysis.checks.findings import Findings
from graticule_analysis.checks.grades import Terms
from graticule_analysis.checks.grades.messages import Misfits
from graticule_analysis.checks.wording import Wording
from graticule_analysis.saturation import worklist
from graticule_analysis.saturation.firing import Firing, Surroundings, Value
from graticule_analysis.saturation.guesses import Guesses
from graticule_analysis.saturation.instantiations import Instantiations, Purpose
from graticule_analysis.saturation.numbers import Demands, NumberUses
from graticule_analysis.saturation.results import Saturated
from graticule_language.diagnostics import Code, Diagnostic, Severity, has_errors
from graticule_language.hypergraph import Hypergraph, Rule, Vertex
from graticule_language.query import Database
from graticule_language.types import UNKNOWN, Quantity, Type, is_known, leaves


@dataclass(frozen=True, slots=True)
class Fixpoint:
    around: Surroundings
    firings: Mapping[Vertex, Firing]


def fixpoint(
    db: Database,
    graph: Hypergraph,
    arguments: Sequence[Type] = (),
    purpose: Purpose = Purpose.ALONE,
) -> Fixpoint:
    values: dict[Vertex, Value] = {}
    given = dict(zip(_untyped(graph), arguments, strict=False))
    instantiations = Instantiations(purpose)
    around = Surroundings(db, graph, Wording(db, graph), Terms(db), values, given, instantiations)
    firings = worklist.saturate(around, values)
    for vertex, edge in graph.with_rule(Rule.CARRY):
        following = values[edge.feedback[0]]
        if values[vertex].type != UNKNOWN:
            kept = values[vertex] if following.type == UNKNOWN else following
            around.terms.close(values[vertex].term, kept.term)
    return Fixpoint(around, dict(sorted(firings.items())))


def analyse(
    db: Database,
    graph: Hypergraph,
    arguments: Sequence[Type] = (),
    purpose: Purpose = Purpose.ALONE,
) -> Saturated:
    state = fixpoint(db, graph, arguments, purpose)
    around, firings = state.around, state.firings.values()
    types = {vertex: value.type for vertex, value in around.values.items()}
    parameter_units = [
        leaf.unit
        for vertex in graph.body.parameters
        for leaf in leaves(types[vertex])
        if isinstance(leaf, Quantity)
    ]
    equations = [equation for firing in firings for equation in firing.equations]
    solution, dimensions = check_dimensions(db, around.words, equations, parameter_units)

    guesses = Guesses(graph, types, [] if arguments else _untyped(graph))
    certain = [excess] if (excess := around.instantiations.excess) else []
    doubtful: list[Diagnostic] = []
    uses = NumberUses()
    misfits = Misfits(around.words, around.terms, solution, types)
    for firing in firings:
        db.checkpoint()
        found = [*firing.diagnostics]
        for fit in firing.fits:
            found += misfits.check(fit.side, fit.term, fit.expectation)
        for each in found:
            (doubtful if guesses.may_explain(firing, each) else certain).append(each)
        uses.absorb(firing.numbers)
    fused = {firing.vertex: firing.fused for firing in firings if firing.fused}
    with_facts = {
        vertex: around.terms.with_facts(around.values[vertex].term, types[vertex])
        for vertex in _wanting_facts(graph, fused)
        if is_known(types[vertex])
    }
    inherited = (proof for firing in firings for proof in firing.inherited.proofs)
    # Without repeats, which would double at each level of calls.
    proofs = tuple(dict.fromkeys((*around.terms.proofs(), *inherited)))
    return Saturated(
        graph,
        types,
        with_facts,
        solution,
        Demands.of(uses),
        {firing.vertex: firing.call for firing in firings if firing.call},
        {firing.vertex: firing.positions for firing in firings if firing.positions},
        {firing.vertex: firing.reciprocal for firing in firings if firing.reciprocal},
        fused,
        {firing.vertex: firing.compared for firing in firings if firing.compared},
        {firing.vertex: firing.reported for firing in firings if firing.reported},
        around.instantiations.needed,
        around.instantiations.is_past_limit,
        dimensions + Findings(tuple(dict.fromkeys(certain)), proofs),
        is_concrete=not guesses.dependent,
        is_typed=all(map(is_known, types.values())) and not any(map(_is_misshapen, certain)),
        needs_types=has_errors(doubtful),
    )


def _is_misshapen(diagnostic: Diagnostic) -> bool:
    """A wrong unit, grade or fact still leaves code whose order of port events can be checked."""
    harmless = (Code.DIMENSION_MISMATCH, Code.GRADE_MISMATCH, Code.UNPROVED_FACT)
    return diagnostic.severity is Severity.ERROR and diagnostic.code not in harmless


def _untyped(graph: Hypergraph) -> list[Vertex]:
    return [vertex for vertex in graph.body.parameters if graph.edges[vertex].detail.type is None]


def _wanting_facts(graph: Hypergraph, fused: Mapping[Vertex, tuple[Vertex, ...]]) -> list[Vertex]:
    """Facts make a sandwich cheaper, and tell callers more about an inferred result."""
    wanted = [source for _, edge in graph.with_rule(Rule.SANDWICH) for source in edge.sources]
    wanted += [source for sources in fused.values() for source in sources]
    return wanted + [
        each for each in graph.body.results if graph.edges[each].rule is not Rule.EXPECT
    ]
