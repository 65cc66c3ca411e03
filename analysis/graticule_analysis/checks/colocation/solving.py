"""Decides a problem by counting, then greedily, then by its cuts, and only then by search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from graticule_analysis.checks.colocation import obligations
from graticule_analysis.checks.colocation.arguments import Argument
from graticule_analysis.checks.colocation.counting import refutation
from graticule_analysis.checks.colocation.cuts import overloaded_cut
from graticule_analysis.checks.colocation.greedy import packings
from graticule_analysis.checks.colocation.growth import grown
from graticule_analysis.checks.colocation.hosting import Hosting
from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.checks.colocation.room import Route, routed
from graticule_analysis.checks.colocation.search import Search
from graticule_analysis.hardware.floor import Tile
from graticule_analysis.solver import Obligation, Status, discharge
from graticule_language.query import Database, query


@dataclass(frozen=True, slots=True)
class Placed:
    tiles: tuple[Tile, ...]
    routes: tuple[Route, ...]  # of the problem's streams; empty ones unless it `is_routed`


@dataclass(frozen=True, slots=True)
class Refuted:
    argument: Argument | None  # None if it took a search
    processes: tuple[int, ...] = ()  # those that the search was over

    def obligation(self, db: Database, problem: Problem) -> Obligation:
        if self.argument:
            return obligations.refuting(problem, self.argument)
        return Search(db, problem, self.processes).obligation()


@query
def attempt(db: Database, problem: Problem) -> Placed | Refuted | None:
    """What can be told without a solver."""
    hosting = Hosting(db, problem)
    if argument := refutation(hosting):
        return Refuted(argument)
    if placed := next(_completions(hosting, {}), None):
        return placed
    cut = overloaded_cut(db, problem)
    return Refuted(cut) if cut else None


@query
def solve(db: Database, problem: Problem) -> Placed | Refuted | None:
    """None if the budget runs out."""
    if verdict := attempt(db, problem):
        return verdict
    # The difficulty usually lies among the processes that the clauses name.
    for processes in dict.fromkeys(
        (tuple(problem.constrained()), tuple(range(len(problem.sizes))))
    ):
        if not (search := Search(db, problem, processes)).is_small:
            continue
        answer = discharge(db, search.obligation())
        if answer.status is Status.UNSAT:
            return Refuted(None, processes)
        if answer.status is Status.UNKNOWN:
            break
        tiles = search.tiles_in(answer.model)
        if (routes := search.routes_in(answer.model)) is not None:
            return Placed(tuple(tiles.values()), routes)
        if placed := next(_completions(Hosting(db, problem), tiles), None):
            return placed
    return None


def _completions(hosting: Hosting, chosen: Mapping[int, Tile]) -> Iterator[Placed]:
    """Growth keeps channels short, and packing is better at groups."""
    problem = hosting.problem
    given = {**hosting.pinned, **{hosting.unit_of[each]: tile for each, tile in chosen.items()}}
    if problem.streams and (found := grown(hosting, given)):
        yield Placed(*found)
    for tiles in packings(hosting, given):
        if (routes := routed(problem, tiles)) is not None:
            yield Placed(tiles, routes)
