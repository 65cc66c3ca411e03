"""Whether a system can be placed on a chip: capabilities, room, links, groups and pins."""

from collections.abc import Sequence
from dataclasses import replace

from graticule_analysis.checks.colocation import obligations
from graticule_analysis.checks.colocation.blame import Conflict, conflict
from graticule_analysis.checks.colocation.capabilities import missing_capabilities
from graticule_analysis.checks.colocation.explanation import Explainer
from graticule_analysis.checks.colocation.fixes import Mender
from graticule_analysis.checks.colocation.problem import Problem, problem_of
from graticule_analysis.checks.colocation.solving import Placed, solve
from graticule_analysis.checks.colocation.words import NO_VERDICT, Words
from graticule_analysis.checks.findings import Findings
from graticule_analysis.solver import Proof, Status, discharge, prove
from graticule_analysis.systems.network import Group, Network, Pin
from graticule_language.chips import Chip
from graticule_language.diagnostics import Diagnostic
from graticule_language.places import Place
from graticule_language.query import Database, query

__all__ = ["check_colocation", "explained_conflicts", "undecided_placement"]

_MOST_CONFLICTS = 8
_MOST_MENDED = 3  # clauses of one conflict


def check_colocation(
    db: Database, network: Network, chip: Chip, named_at: Place, *, is_rated: bool = True
) -> Findings:
    """Unless `is_rated`, a required throughput asks nothing of the links."""
    if missing := missing_capabilities(db, network, chip, named_at):
        return Findings(missing)
    if chip.grid is None:
        return Findings()
    problem, stated = problem_of(db, network, chip, is_rated=is_rated)
    if proof := _certificate(db, problem):
        claim = f"a placement on `{chip.name}` meets every group and pin, and overloads nothing"
        return Findings((), (replace(proof, claim=claim),))
    return explained_conflicts(db, network, problem, stated, named_at)


def explained_conflicts(
    db: Database, network: Network, problem: Problem, stated: Sequence[Group | Pin], named_at: Place
) -> Findings:
    """Of a problem for which no placement was found."""
    conflicts, chip = _conflicts(db, problem, stated), problem.floor.chip
    culprits = [stated[found.clauses[-1]].place for found in conflicts if found.clauses]
    findings = Findings()
    for found in conflicts:
        obligation = found.refuted.obligation(db, found.problem)
        if discharge(db, obligation).status is not Status.UNSAT:
            continue
        blamed = [stated[index] for index in found.clauses]
        explainer = Explainer(Words(db, network, found.problem, named_at), blamed)
        diagnostic = explainer.diagnostic(found.refuted)
        places = list(dict.fromkeys(each.place for each in reversed(blamed)))
        # A fix must cure this conflict; the others have their own.
        kept = [i for i, c in enumerate(stated) if c.place in places or c.place not in culprits]
        names = [each.name for each in network.processes]
        mender = Mender(db, problem.keeping(kept), [stated[index] for index in kept], names)
        editable = [each for each in places if each.declaration == network.place.declaration]
        fixes = mender.fixes(editable[: _MOST_MENDED if len(places) <= _MOST_MENDED else 1])
        proof = Proof("colocation", diagnostic.message, obligation, Status.UNSAT)
        findings += Findings((replace(diagnostic, fixes=fixes),), (proof,))
    return (
        findings
        if findings.diagnostics
        else Findings((undecided_placement(network, chip, named_at),))
    )


@query
def _certificate(db: Database, problem: Problem) -> Proof | None:
    placed = solve(db, problem)
    if not isinstance(placed, Placed):
        return None
    proof = prove(
        db, "colocation", "", obligations.certifying(problem, placed.tiles, placed.routes)
    )
    return proof if proof.status is Status.SAT else None


def _conflicts(db: Database, problem: Problem, stated: Sequence[Group | Pin]) -> list[Conflict]:
    """After a small conflict, looks for another with its last clause taken out."""
    conflicts: list[Conflict] = []
    kept = list(range(len(stated)))
    while len(conflicts) < _MOST_CONFLICTS and (found := conflict(db, problem.keeping(kept))):
        clauses = tuple(kept[index] for index in found.clauses)
        conflicts.append(replace(found, clauses=clauses))
        if not 0 < len(clauses) <= _MOST_MENDED:
            break
        kept = [index for index in kept if stated[index].place != stated[clauses[-1]].place]
    return conflicts


def undecided_placement(network: Network, chip: Chip, named_at: Place) -> Diagnostic:
    return Diagnostic.undecided(
        f"cannot tell whether `{network.name}` fits on `{chip.name}`: {NO_VERDICT}",
        named_at,
        "pin some of the kernels, or leave more room on the chip",
    )
