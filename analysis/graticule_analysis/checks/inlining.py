"""Finds a function whose repeated calls multiply past the limit on operations.

To make the code of every function would slow each edit, and so would following every call. This
follows only a callee that is called more than once on every run, which few are.
"""

from collections import Counter

from graticule_analysis.checks.findings import Findings
from graticule_analysis.code import function_code
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.places import Declaration
from graticule_language.query import Database, query

_TOO_MANY = limits.EMITTED_OPERATIONS + 1


def check_inlining(db: Database, function: Declaration) -> Findings:
    """Only the first function of a chain to pass the limit is reported."""
    below = (_inlined_calls(db, callee) for callee in _repeated(db, function))
    if _inlined_calls(db, function) < _TOO_MANY or _TOO_MANY in below:
        return Findings()
    code = function_code(db, function)
    if isinstance(code, Diagnostic) and code.code is Code.LIMIT_EXCEEDED:
        return Findings((code,))
    return Findings()


@query
def _inlined_calls(db: Database, function: Declaration) -> int:
    repeated = _repeated(db, function).items()
    return min(_TOO_MANY, sum(n * (1 + _inlined_calls(db, callee)) for callee, n in repeated))


def _repeated(db: Database, function: Declaration) -> dict[Declaration, int]:
    graph = elaborate(db, function).graph
    edges = (graph.edges[vertex] for vertex in graph.body.edges)
    counts = Counter(edge.detail.declaration for edge in edges if edge.rule is Rule.CALL)
    return {callee: count for callee, count in counts.items() if count > 1}
