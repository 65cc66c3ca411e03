"""Foresees that a generic function will have too many instances, before they are all checked."""

from collections import Counter

from graticule_analysis.saturation import analysis
from graticule_analysis.saturation.instantiations import Purpose
from graticule_analysis.saturation.results import Instance
from graticule_language import limits
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.places import Declaration
from graticule_language.query import Database, query

_LONG_DOUBLING = 64  # instances of one function, after which their growth is taken to go on
_SAMPLE = 4  # of those, that are followed further


def multiplying(db: Database, root: Instance) -> Declaration | None:
    """The function that will pass the limit, if the number of instances doubles at each call."""
    level, weight = [root], 1
    while called := dict.fromkeys(each for caller in level for each in _callees(db, caller)):
        ((function, count),) = Counter(each.declaration for each in called).most_common(1)
        if count < 2 * len(level):
            break
        if count * weight > limits.INSTANCE_PARTS:
            return function
        level = [each for each in called if each.declaration == function]
        if count >= _LONG_DOUBLING:
            level, weight = level[:_SAMPLE], weight * (count // _SAMPLE)
    return None


@query
def _callees(db: Database, caller: Instance) -> tuple[Instance, ...]:
    """The generic ones, unless it calls no function twice."""
    graph = elaborate(db, caller.declaration, caller.generics).graph
    names = [edge.detail.declaration for _, edge in graph.with_rule(Rule.CALL)]
    if len(set(names)) == len(names):
        return ()
    firings = analysis.fixpoint(db, graph, caller.arguments, Purpose.SKIMMED).firings.values()
    return tuple(
        each.call.instance for each in firings if each.call and each.call.instance.generics
    )
