"""Placement in SMT-LIB2. Process 3 is at column `x3` and row `y3`; clauses are named by number."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import lcm

from graticule_analysis.checks.colocation.problem import Pinned, Problem
from graticule_analysis.hardware.floor import AXES, Amount, Extent, Tile
from graticule_analysis.smtlib import declaration, every, int_sum, integer
from graticule_analysis.solver import Assertion

NAMES = "xy"


def fits(needs: Iterable[tuple[str | None, Amount]], offers: Iterable[Amount]) -> str:
    """The needs, each under its condition if it has one, add up to no more than the offers."""
    taken = [(when, Fraction(need)) for when, need in needs]
    given = [Fraction(each) for each in offers]
    scale = lcm(*(each.denominator for each in (*(n for _, n in taken), *given)))
    terms = (f"(ite {when} {n * scale} 0)" if when else str(n * scale) for when, n in taken)
    return f"(<= {int_sum(terms)} {int_sum(str(each * scale) for each in given)})"


def at(process: int, tile: Tile) -> str:
    return every(f"(= {NAMES[axis]}{process} {integer(tile[axis])})" for axis in AXES)


def together(first: int, second: int) -> str:
    return f"(and (= x{first} x{second}) (= y{first} y{second}))"


def within(
    problem: Problem, members: Sequence[int], extent: Extent, group: int | None = None
) -> Iterator[str]:
    """A window that is neither one tile wide nor the whole grid starts where its group's does."""
    for axis in AXES:
        name, span = NAMES[axis], extent[axis]
        if span == 1 < problem.grid[axis]:
            yield from (f"(= {name}{members[0]} {name}{member})" for member in members[1:])
        elif span < problem.grid[axis]:
            yield from (
                f"(<= 0 (- {name}{each} {name}_from{group}) {span - 1})" for each in members
            )


def clauses(problem: Problem) -> Iterator[Assertion]:
    for index, clause in enumerate(problem.clauses):
        if isinstance(clause, Pinned):
            formula = at(*clause)
        else:
            formula = every(within(problem, clause.members, clause.extent, index))
        yield Assertion(formula, f"clause{index}")


def on_grid(problem: Problem, processes: Iterable[int]) -> str:
    return every(
        f"(<= 0 {NAMES[axis]}{process} {problem.grid[axis] - 1})"
        for process in processes
        for axis in AXES
    )


def coordinates(problem: Problem, processes: Iterable[int]) -> list[str]:
    suffixes = [*map(str, processes), *(f"_from{index}" for index, _ in problem.groups())]
    return [declaration(f"{name}{each}", "Int") for each in suffixes for name in NAMES]
