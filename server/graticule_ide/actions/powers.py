"""Turns every `x ^ 2` of a declaration into a power at once.

The checker offers this one operator at a time, which cures neither `x ^ 2 ^ 3` nor `v ^ 2`: the
outer product of a vector and a number is valid, and fails only where its result is used.
"""

from collections.abc import Iterator

from graticule_language.diagnostics import Edit, Fix
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Hypergraph, Rule, Vertex
from graticule_language.modules import declaration_text
from graticule_language.places import Declaration, Place
from graticule_language.query import Database


def powers(db: Database, declaration: Declaration) -> Iterator[Fix]:
    graph, text = elaborate(db, declaration).graph, declaration_text(db, declaration)
    carets = sorted(
        operator
        for _, edge in graph.with_rule(Rule.PRODUCT)
        if (operator := edge.detail.operator) and operator.of(text) == "^"
        if _is_plain_literal(graph, edge.sources[-1])
    )
    if carets:
        title = "Write `**`" + (f" for all {len(carets)} powers" if len(carets) > 1 else "")
        yield Fix(title, tuple(Edit(Place(declaration, each), "**") for each in carets))


def _is_plain_literal(graph: Hypergraph, vertex: Vertex) -> bool:
    """`2`, `-2` or `(1/2)`."""
    edge = graph.edges[vertex]
    if edge.rule in (Rule.NEGATE, Rule.DIVIDE):
        return all(_is_plain_literal(graph, each) for each in edge.sources)
    return edge.rule is Rule.NUMBER and edge.detail.unit is None
