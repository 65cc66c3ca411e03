"""Solves one declaration's unit equations, in source order, and reports each conflict once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from graticule_analysis.checks.dimensions import messages
from graticule_analysis.checks.dimensions.elimination import Elimination, ExcessError, Solution
from graticule_analysis.checks.dimensions.equations import Agreement, Equation
from graticule_analysis.checks.dimensions.obligations import encode
from graticule_analysis.checks.findings import Findings
from graticule_analysis.checks.wording import Wording
from graticule_analysis.reachability import reachable
from graticule_analysis.solver import Proof, Status, blame, discharge, prove
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.hypergraph import Hypergraph, Rule, Vertex
from graticule_language.query import Database
from graticule_language.units.unit import Unit

# The unit of these does not depend on their operands', so a mistake in one goes no further.
_OWN_UNIT = frozenset(
    {Rule.EXPECT, Rule.COMPARE, Rule.ANGLE, Rule.ATAN2, Rule.EXP, Rule.LOG, Rule.STRUCT}
)


@dataclass(slots=True)
class _Conflict:
    equation: Equation
    context: list[Equation]
    # An operator takes its left operand's unit. If its users disagree, that operand is the odd one.
    left_is_odd: bool = False


def check_dimensions(
    db: Database, words: Wording, equations: Sequence[Equation], parameter_units: Sequence[Unit]
) -> tuple[Solution, Findings]:
    elimination = Elimination(words.graph.body.parameters)
    accepted: list[Equation] = []
    conflicts: list[_Conflict] = []
    doubtful: dict[Vertex, _Conflict] = {}
    users: dict[Vertex, list[Vertex]] = {}  # found at the first mistake
    for equation in equations:
        db.checkpoint()
        if causes := [doubtful[side.vertex] for side in equation.sides if side.vertex in doubtful]:
            causes[0].left_is_odd |= not elimination.admits(equation)
            continue
        try:
            is_accepted = elimination.accept(equation)
        except ExcessError as error:
            excess = Diagnostic(Code.LIMIT_EXCEEDED, str(error), words.graph.place(equation.edge))
            return elimination.solution(parameter_units), Findings((excess,))
        if is_accepted:
            accepted.append(equation)
        else:
            conflicts.append(_Conflict(equation, _connected(equation, accepted)))
            if isinstance(equation.reason, Agreement) or equation.unknowns:
                users = users or _users(words.graph)
                affected = _affected(words.graph, users, equation.edge)
                doubtful.update(dict.fromkeys(affected, conflicts[-1]))
    solution = elimination.solution(parameter_units)
    findings = _prove_consistent(db, words, accepted)
    for conflict in conflicts:
        findings += _prove_conflict(db, words, solution, conflict)
    return solution, findings


def _prove_consistent(db: Database, words: Wording, accepted: list[Equation]) -> Findings:
    if not accepted:
        return Findings()
    proof = prove(db, "dimensions", "these units can all agree", encode(accepted).obligation)
    return Findings(
        () if proof.status is Status.SAT else (_undecided(words, accepted[0]),), (proof,)
    )


def _prove_conflict(
    db: Database, words: Wording, solution: Solution, conflict: _Conflict
) -> Findings:
    equation = conflict.equation
    encoding = encode([*conflict.context, equation])
    status = discharge(db, encoding.obligation).status
    if status is Status.UNSAT:
        causes = (encoding.causes[name] for name in blame(db, encoding.obligation))
        diagnostic = messages.mismatch(words, solution, equation, causes, conflict.left_is_odd)
    else:
        diagnostic = _undecided(words, equation)
    return Findings(
        (diagnostic,), (Proof("dimensions", diagnostic.message, encoding.obligation, status),)
    )


def _undecided(words: Wording, equation: Equation) -> Diagnostic:
    message = "the solver reached no verdict on the units here"
    return Diagnostic.undecided(message, words.graph.place(equation.edge))


def _connected(equation: Equation, accepted: list[Equation]) -> list[Equation]:
    """Those that share an unknown with it, directly or not. No other can be part of a conflict."""
    unknowns = [each.unknowns for each in accepted]
    rings = (pairwise([*own, *own]) for own in unknowns)
    linked = reachable(equation.unknowns, chain.from_iterable(rings))
    return [each for each, own in zip(accepted, unknowns, strict=True) if own & linked]


def _users(graph: Hypergraph) -> dict[Vertex, list[Vertex]]:
    users: dict[Vertex, list[Vertex]] = {}
    for vertex, edge in graph.edges.items():
        for source in edge.sources:
            users.setdefault(source, []).append(vertex)
    return users


def _affected(graph: Hypergraph, users: dict[Vertex, list[Vertex]], start: Vertex) -> set[Vertex]:
    """The vertices whose unit is worked out from that of `start`."""
    affected: set[Vertex] = set()
    pending = [start]
    while pending:
        edge = graph.edges[vertex := pending.pop()]
        # An assignment that is itself at fault, or to a declared type, leaves the variable's unit.
        keeps_unit = edge.rule is Rule.UPDATE and (
            vertex == start or graph.edges[edge.detail.variable].detail.annotated
        )
        if not (edge.rule in _OWN_UNIT or keeps_unit or vertex in affected):
            affected.add(vertex)
            pending += users.get(vertex, ())
    return affected
