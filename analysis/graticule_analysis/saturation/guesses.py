"""On its own, a function is checked with reals for its untyped and generic values.

An error that other arguments might cure waits for a call. Any other is reported at once.
"""

from collections.abc import Collection, Mapping

from graticule_analysis.reachability import reachable
from graticule_analysis.saturation.firing import Firing
from graticule_language.diagnostics import Diagnostic
from graticule_language.hypergraph import VERSION_RULES, Hypergraph, Rule, Vertex
from graticule_language.types import Quantity, Type, leaves

# These hand on what they are given. Any other rule's result has a shape of its own.
_PASSING_RULES = frozenset(
    {*VERSION_RULES, Rule.READ, Rule.LET, Rule.ASSUME, Rule.CALL, Rule.FIELD, Rule.INDEX}
    | {Rule.ITEM, Rule.UNWRAP, Rule.TUPLE, Rule.ARRAY, Rule.REPEAT, Rule.MAP, Rule.SOME}
    | {Rule.DERIVATIVE}
)


class Guesses:
    def __init__(
        self, graph: Hypergraph, types: Mapping[Vertex, Type], untyped: Collection[Vertex]
    ) -> None:
        stand_ins = (vertex for vertex, type_ in types.items() if _has_stand_in(type_))
        starts = {*untyped, *stand_ins}
        edges = graph.edges.items() if starts else ()
        arcs = [(x, vertex) for vertex, edge in edges for x in (*edge.sources, *edge.feedback)]
        passing = (arc for arc in arcs if graph.edges[arc[1]].rule in _PASSING_RULES)
        self.dependent, self._shapeless = reachable(starts, arcs), reachable(starts, passing)

    def may_explain(self, firing: Firing, diagnostic: Diagnostic) -> bool:
        if diagnostic in firing.incurable:
            return not self._shapeless.isdisjoint(firing.incurable[diagnostic])
        return firing.vertex in self.dependent


def _has_stand_in(type_: Type) -> bool:
    return any(isinstance(leaf, Quantity) and leaf.generic for leaf in leaves(type_))
