"""Decides a problem by counting, then greedily, and only then by search; finds what to blame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.colocation import obligations
from graticule_analysis.checks.colocation.counting import Argument, refutation
from graticule_analysis.checks.colocation.greedy import greedy_placement
from graticule_analysis.checks.colocation.problem import Problem, Tile
from graticule_analysis.solver import Obligation, Status, blame, discharge
from graticule_language.query import Database, query

_MOST_SEARCHED = 48  # processes
_MOST_BLAMED = 24  # clauses
_SHRINKING_BUDGET = 150_000  # processes and clauses counted


@dataclass(frozen=True, slots=True)
class Placed:
    tiles: tuple[Tile, ...]


@dataclass(frozen=True, slots=True)
class Refuted:
    argument: Argument | None  # None if it took a search
    processes: tuple[int, ...] = ()  # those that the search was over

    def obligation(self, problem: Problem) -> Obligation:
        if self.argument:
            return obligations.refuting(problem, self.argument)
        return obligations.searching(problem, self.processes)


@dataclass(frozen=True, slots=True)
class Conflict:
    clauses: tuple[int, ...]
    problem: Problem  # with those clauses alone
    refuted: Refuted


@query
def solve(db: Database, problem: Problem) -> Placed | Refuted | None:
    """None if the budget runs out."""
    if argument := refutation(problem):
        return Refuted(argument)
    if (tiles := greedy_placement(problem, {})) is not None:
        return Placed(tiles)
    # The difficulty usually lies among the processes that the clauses name.
    for processes in dict.fromkeys(
        (tuple(problem.constrained()), tuple(range(len(problem.sizes))))
    ):
        if not 0 < len(processes) <= _MOST_SEARCHED:
            continue
        verdict = discharge(db, obligations.searching(problem, processes))
        if verdict.status is Status.UNSAT:
            return Refuted(None, processes)
        if verdict.status is Status.UNKNOWN:
            break
        if tiles := greedy_placement(problem, obligations.tiles_in(verdict.model, processes)):
            return Placed(tiles)
    return None


@query
def conflict(db: Database, problem: Problem) -> Conflict | None:
    """The earliest clauses that cannot hold together, if the problem is refuted."""
    refuted = solve(db, problem)
    if not isinstance(refuted, Refuted):
        return None
    found = Conflict(tuple(range(len(problem.clauses))), problem, refuted)

    def narrowed(clauses: Sequence[int]) -> Conflict:
        smaller = problem.keeping(clauses)
        verdict = solve(db, smaller)
        return Conflict(tuple(clauses), smaller, verdict) if isinstance(verdict, Refuted) else found

    found = narrowed(())
    if found.refuted.argument:
        found = narrowed(_counted_core(problem, found.clauses))
    if len(found.clauses) <= _MOST_BLAMED:
        names = blame(db, found.refuted.obligation(found.problem))
        found = narrowed([found.clauses[int(name.removeprefix("clause"))] for name in names])
        # One argument can need a clause that another does without.
        for clause in reversed(found.clauses):
            found = narrowed([other for other in found.clauses if other != clause])
    return found


def _counted_core(problem: Problem, clauses: Sequence[int]) -> list[int]:
    """Shrinks a conflict by counting alone, which is quick enough for thousands of clauses."""
    budget = _SHRINKING_BUDGET

    def conflicts(kept: Sequence[int]) -> bool:
        nonlocal budget
        budget -= len(problem.sizes) + len(kept)
        return budget > 0 and refutation(problem.keeping(sorted(kept))) is not None

    return _needed([], list(clauses), conflicts)


def _needed(
    kept: list[int], candidates: list[int], conflicts: Callable[[Sequence[int]], bool]
) -> list[int]:
    """Junker's QuickXplain: the earliest candidates that must join `kept` for a conflict."""
    if not candidates or conflicts(kept):
        return []
    if len(candidates) == 1:
        return candidates
    early, late = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
    late = _needed(kept + early, late, conflicts)
    return _needed(kept + late, early, conflicts) + late
