"""Decides each connected part of a network, from its shape where it can and else by execution.

A cycle of waits lies within one block of the channel graph, and leaving out the other channels only
frees its nodes. So blocks are tried alone: a pipeline needs no schedules, and a kernel may follow
data on any port that lies on no cycle. Only what that leaves open is executed whole.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.balance import Balance, Imbalance, balance
from graticule_analysis.checks.deadlock.execution import Outcome, execute
from graticule_analysis.checks.deadlock.model import Model, Part, Schedules
from graticule_analysis.checks.deadlock.schedule import Tail
from graticule_analysis.checks.deadlock.structure import (
    blocks,
    components,
    has_cycle,
    processes_of,
)
from graticule_analysis.checks.deadlock.wiring import Link, Wiring, links
from graticule_analysis.reachability import reachable
from graticule_language.query import Database, query

BUDGET = 1_500_000  # transfers along a link
_WORK_A_LINK = 10  # to set a model up, in the same measure


@dataclass(frozen=True, slots=True)
class Completed:
    """A run that met no deadlock and shows that none can follow."""

    model: Model
    balance: Balance
    positions: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Free:
    runs: tuple[Completed, ...]


@dataclass(frozen=True, slots=True)
class Stuck:
    part: Part
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Unbalanced:
    part: Part
    imbalance: Imbalance


@dataclass(frozen=True, slots=True)
class Open:
    """No verdict: a schedule of `part` is not exact or, if all are, the budget ran out."""

    part: Part
    knot: Stuck | None  # a block that deadlocks if the rest of the network keeps it supplied


Verdict = Free | Stuck | Unbalanced | Open


@query
def decide(db: Database, wiring: Wiring) -> tuple[tuple[Sequence[Link], Verdict], ...]:
    judge = Judge(db, BUDGET)
    return tuple(
        (component, judge.verdict(wiring, component))
        for component in components(list(links(wiring.wires)))
    )


def decided_components(db: Database, wiring: Wiring) -> list[Sequence[Link]]:
    """Those that a change to a kernel must leave free: the free and the deadlocked."""
    return [each for each, verdict in decide(db, wiring) if isinstance(verdict, Free | Stuck)]


class Judge:
    """Its verdicts share one budget."""

    def __init__(self, db: Database, budget: int, schedules: Schedules | None = None) -> None:
        self.budget = budget
        self._db = db
        self._schedules = schedules or partial(summaries.schedule, db)
        self._balances: dict[Model, Balance] = {}
        self._outcomes: dict[Model, Outcome] = {}

    def verdict(self, wiring: Wiring, component: Sequence[Link]) -> Verdict:
        self.budget -= len(component)
        parts = [
            Part.of(wiring, block, self._schedules)
            for block in blocks(component)
            if has_cycle(block)
        ]
        finishing = {
            process
            for process in processes_of(component)
            if summaries.may_finish(self._db, wiring.kernels[process])
        }
        unbalanced = next(filter(None, map(self._unbalanced, parts)), None)
        if unbalanced and not finishing:
            return unbalanced
        doubt: Verdict | None = unbalanced
        if not doubt:
            runs: list[Completed] = []
            for verdict in map(self._executed, parts):
                if not isinstance(verdict, Free):
                    doubt = verdict
                    break
                runs += verdict.runs
            if not doubt and not _may_abandon(component, finishing):
                return Free(tuple(runs))
        return _reconciled(self._executed(Part.of(wiring, component, self._schedules)), doubt)

    def _balance(self, model: Model) -> Balance:
        if model not in self._balances:
            self.budget -= _WORK_A_LINK * len(model.wires)
            self._balances[model] = balance(model)
        return self._balances[model]

    def _unbalanced(self, part: Part) -> Unbalanced | None:
        imbalance = self._balance(part.model).imbalance
        return Unbalanced(part, imbalance) if imbalance else None

    def _executed(self, part: Part) -> Verdict:
        model = part.model
        if model not in self._outcomes:
            self._outcomes[model] = execute(model, self._balance(model), self.budget)
            self.budget -= self._outcomes[model].work
        outcome = self._outcomes[model]
        has_slipped = any(
            schedule.tail is Tail.SLIPS and position >= schedule.horizon
            for schedule, position in zip(model.schedules, outcome.positions, strict=True)
        )
        if outcome.knot and not has_slipped:
            return Stuck(part, outcome)
        if outcome.is_settled and all(schedule.is_exact for schedule in model.schedules):
            return Free((Completed(model, self._balance(model), outcome.positions),))
        return Open(part, None)


def _reconciled(whole: Verdict, doubt: Verdict | None) -> Verdict:
    """The verdict on a whole component, given what one of its blocks did alone."""
    match whole, doubt:
        case Free(), _:
            return whole
        case _, Unbalanced() as unbalanced:
            return unbalanced
        case Open(part), Stuck() as stuck:
            return Open(part, stuck)
        case Open(), Open() as narrower:
            return narrower
    return whole


def _may_end(component: Sequence[Link], finishing: set[int]) -> set[int]:
    return reachable(finishing, ((each.writer.process, each.reader.process) for each in component))


def _may_abandon(component: Sequence[Link], finishing: set[int]) -> bool:
    """Whether a reader might end before a writer. One that only its sole writer ends cannot."""
    inputs = Counter(link.reader.process for link in component)
    return any(
        inputs[process] > (process not in finishing) for process in _may_end(component, finishing)
    )
