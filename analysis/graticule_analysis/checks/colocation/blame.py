"""Finds the fewest clauses to blame for a problem that has no placement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice

from graticule_analysis.checks.colocation.arguments import Cut
from graticule_analysis.checks.colocation.counting import refutation
from graticule_analysis.checks.colocation.cuts import overloaded_cut
from graticule_analysis.checks.colocation.hosting import Hosting
from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.checks.colocation.solving import Placed, Refuted, attempt, solve
from graticule_analysis.solver import blame
from graticule_language.query import Database, query

_MOST_BLAMED = 24  # clauses
_SHRINKING_BUDGET = 150_000  # processes, streams and clauses counted
_MOST_SUBSETS = 20_000
_MOST_RIVALS = 60  # smaller sets of clauses that are tried
_RIVALS_BUDGET = 6_000  # processes, streams and clauses placed
_MOST_RIVALS_SEARCHED = 4


@dataclass(frozen=True, slots=True)
class Conflict:
    clauses: tuple[int, ...]
    problem: Problem  # with those clauses alone
    refuted: Refuted


@query
def conflict(db: Database, problem: Problem) -> Conflict | None:
    """A smallest set of clauses that cannot hold together, if the problem is refuted.

    Within the budget none of them is needless and no other set has fewer.
    """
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
        found = narrowed(_counted_core(db, problem, found))
    if 0 < len(found.clauses) <= _MOST_BLAMED:
        names = blame(db, found.refuted.obligation(db, found.problem))
        found = narrowed([found.clauses[int(name.removeprefix("clause"))] for name in names])
        # One argument can need a clause that another does without.
        for clause in reversed(found.clauses):
            found = narrowed([other for other in found.clauses if other != clause])
    return next(_rivals(db, problem, len(found.clauses)), found)


def _size(problem: Problem, clauses: Sequence[int]) -> int:
    return len(problem.sizes) + len(problem.streams) + len(clauses)


def _rivals(db: Database, problem: Problem, size: int) -> Iterator[Conflict]:
    """Conflicts of fewer clauses, smallest first. One placement clears every set that it meets."""
    everything = range(len(problem.clauses))
    subsets = chain.from_iterable(combinations(everything, count) for count in range(1, size))
    met: list[set[int]] = []
    tries = min(_MOST_RIVALS, _RIVALS_BUDGET // max(1, _size(problem, everything)))
    searches = _MOST_RIVALS_SEARCHED
    for subset in islice(subsets, _MOST_SUBSETS):
        if any(each.issuperset(subset) for each in met):
            continue
        if (tries := tries - 1) < 0:
            return
        smaller = problem.keeping(subset)
        if (verdict := attempt(db, smaller)) is None and (searches := searches - 1) >= 0:
            verdict = solve(db, smaller)
        if isinstance(verdict, Refuted):
            yield Conflict(subset, smaller, verdict)
        elif isinstance(verdict, Placed):
            met.append({at for at in everything if problem.clauses[at].is_met(verdict.tiles)})


def _counted_core(db: Database, problem: Problem, found: Conflict) -> list[int]:
    """Shrinks a conflict by arguments alone, which is quick enough for thousands of clauses."""
    budget, is_cut = _SHRINKING_BUDGET, isinstance(found.refuted.argument, Cut)

    def conflicts(kept: Sequence[int]) -> bool:
        nonlocal budget
        if (budget := budget - _size(problem, kept)) <= 0:
            return False
        smaller = problem.keeping(sorted(kept))
        return bool(refutation(Hosting(db, smaller)) or (is_cut and overloaded_cut(db, smaller)))

    return _needed([], list(found.clauses), conflicts)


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
