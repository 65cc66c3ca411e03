"""How large a system is, found without unrolling it."""

import math

from graticule_analysis.reachability import reachable
from graticule_language import limits
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.modules import declared_with, keyword
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.types import Port

_QUICKLY_CHECKED_NODES = 256


@query
def census(db: Database, callee: Declaration) -> tuple[int, int]:
    """Its nodes, itself included, and its channels besides its ports.

    Known before anything is unrolled, so that a huge nest of systems is refused at once.
    """
    if keyword(db, callee) != "system":
        return 1, 0
    graph = elaborate(db, callee).graph
    families = (edge.detail.type for _, edge in graph.with_rule(Rule.CHANNEL))
    nodes, channels = 1, sum(math.prod(each.shape) for each in families if isinstance(each, Port))
    for _, edge in graph.with_rule(Rule.NODE):
        ranges = (graph.edges[each].detail.values for each in edge.regions[0].parameters)
        copies = math.prod(map(len, ranges))
        inner_nodes, inner_channels = census(db, edge.detail.callee.declaration)
        nodes, channels = nodes + copies * inner_nodes, channels + copies * inner_channels
    return nodes, channels


def nested_systems(db: Database, system: Declaration) -> list[Declaration]:
    nodes = elaborate(db, system).graph.with_rule(Rule.NODE)
    callees = dict.fromkeys(edge.detail.callee.declaration for _, edge in nodes)
    return [each for each in callees if keyword(db, each) == "system"]


def holds_up_a_refusal(db: Database, system: Declaration) -> bool:
    """Whether it is a large part of a system of its module that is past the limit on nodes.

    To check every level of such a nest would take minutes, and the module has an error anyway.
    """
    is_large = census(db, system)[0] > _QUICKLY_CHECKED_NODES
    return is_large and system in _parts_of_oversize(db, system.module)


@query
def _parts_of_oversize(db: Database, path: str) -> frozenset[Declaration]:
    systems = declared_with(db, path, "system")
    oversize = {each for each in systems if census(db, each)[0] - 1 > limits.SYSTEM_NODES}
    arcs = ((each, inner) for each in systems for inner in nested_systems(db, each))
    return frozenset(reachable(oversize, arcs) - oversize)
