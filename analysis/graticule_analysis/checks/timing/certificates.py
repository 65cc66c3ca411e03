"""What the solver checks of a verdict on time or energy. Each obligation is unsatisfiable.

Equal delays are counted rather than listed, so that they stay small however large the system is.
"""

from collections import Counter
from collections.abc import Iterable

from graticule_analysis.checks.timing.figures import Bound, Figure, Timetable
from graticule_analysis.checks.timing.verdicts import Limit
from graticule_analysis.smtlib import declared, real, real_sum, some
from graticule_analysis.solver import Assertion, Obligation


def exceeding(least: Bound, limit: Limit) -> Obligation:
    """The steps of a path or a cycle each take at least so much, and yet keep within the limit."""
    names, floors, total = _steps(least, "step", ">=")
    return _obligation(names, [*floors, _within(total, least, limit)])


def keeping(figures: Iterable[Figure], limit: Limit) -> Obligation:
    """Some upper bound passes the limit, or some event cannot keep to the timetable of one."""
    bounds = [each.most for each in figures if each.most]
    distinct = {(tuple(sorted(s.amount for s in each.shares)), each.count): each for each in bounds}
    names: list[str] = []
    ceilings: list[str] = []
    failures: list[str] = []
    for number, bound in enumerate(distinct.values()):
        own, assertions, total = _steps(bound, f"bound{number}_", "<=")
        names += own
        ceilings += assertions
        failures.append(f"(not {_within(total, bound, limit)})")
    timetables = {id(each.timetable): each.timetable for each in bounds if each.timetable}
    for timetable in dict.fromkeys(timetables.values()):
        failures += _overruns(timetable)
    return _obligation(names, [*ceilings, some(failures)])


def _steps(bound: Bound, stem: str, relation: str) -> tuple[list[str], list[str], str]:
    counts = Counter(share.amount for share in bound.shares)
    names = [f"{stem}{number}" for number in range(len(counts))]
    steps = list(zip(names, counts.items(), strict=True))
    assertions = [f"({relation} {name} {real(amount)})" for name, (amount, _) in steps]
    total = real_sum(f"(* {real(count)} {name})" for name, (_, count) in steps)
    return names, assertions, total


def _within(total: str, bound: Bound, limit: Limit) -> str:
    return f"({'<' if limit.is_strict else '<='} {total} {real(limit.amount * bound.count)})"


def _overruns(timetable: Timetable) -> list[str]:
    period = real(timetable.period)
    return [
        f"(> {real(delay)} (+ {real(apart)} (* {real(shift)} {period})))"
        for delay, shift, apart in timetable.arcs
    ]


def _obligation(names: Iterable[str], assertions: Iterable[str]) -> Obligation:
    return Obligation("QF_LRA", declared(names, "Real"), tuple(map(Assertion, assertions)))
