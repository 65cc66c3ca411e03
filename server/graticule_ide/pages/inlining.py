"""Whether a function's cost can be counted without keeping the user waiting.

Counting inlines every call, and a few lines can stand for millions of operations. This looks at no
more of the call graph than its budget, so its own time does not grow with the program either.
"""

from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.places import Declaration
from graticule_language.query import Database

_MOST_OPERATIONS = 200
# These leave no code.
_FREE = frozenset((Rule.PARAMETER, Rule.READ, Rule.LET, Rule.EXPECT, Rule.NUMBER, Rule.BLADE))


def is_quick_to_count(db: Database, function: Declaration) -> bool:
    operations, pending = 0, [function]
    while pending and operations <= _MOST_OPERATIONS:
        for edge in elaborate(db, pending.pop()).graph.edges.values():
            operations += edge.rule not in _FREE
            if edge.rule in (Rule.CALL, Rule.DERIVATIVE):
                pending.append(edge.detail.declaration)
    return operations <= _MOST_OPERATIONS
