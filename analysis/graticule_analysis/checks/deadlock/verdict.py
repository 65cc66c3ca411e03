"""What can be found of one connected part of a network, with the evidence. Plain data."""

from dataclasses import dataclass

from graticule_analysis.checks.deadlock.balance import Imbalance
from graticule_analysis.checks.deadlock.execution import BUDGET, Outcome
from graticule_analysis.checks.deadlock.exploration import Exploration
from graticule_analysis.checks.deadlock.model import Model, Part
from graticule_analysis.checks.deadlock.obligations import Claim
from graticule_analysis.checks.deadlock.schedule import Tail
from graticule_analysis.checks.deadlock.waits import Knot
from graticule_analysis.checks.deadlock.wiring import Link


@dataclass(frozen=True, slots=True)
class Completed:
    """A run that met no deadlock and shows that none can follow."""

    model: Model
    outcome: Outcome


Grounds = Completed | Exploration | Claim


@dataclass(frozen=True, slots=True)
class Free:
    grounds: tuple[Grounds, ...]


@dataclass(frozen=True, slots=True)
class Stuck:
    part: Part
    outcome: Outcome

    @property
    def knot(self) -> Knot:
        return self.outcome.knot

    @property
    def links(self) -> list[Link]:
        return [wait.link for wait in self.knot]


@dataclass(frozen=True, slots=True)
class Suspected:
    """Some outcomes of the branches on data lead to a knot. An input may not exist for them."""

    part: Part
    knot: Knot


@dataclass(frozen=True, slots=True)
class Unbalanced:
    part: Part
    imbalance: Imbalance
    writer_may_end: bool = False  # so a channel that holds all it sends would do

    @property
    def links(self) -> list[Link]:
        return [flow.link for path in self.imbalance.paths for flow in path]


@dataclass(frozen=True, slots=True)
class Open:
    """No verdict: a schedule of `part` is not exact or, if all are, the budget ran out."""

    part: Part
    suspect: Stuck | Suspected | None  # a stuck block deadlocks if the rest keeps it supplied
    is_settled: bool = False  # a run of the schedules, as far as they are known, met no knot


Verdict = Free | Stuck | Unbalanced | Open


def awaits_wrapping(verdict: Verdict | None) -> bool:
    """Whether all that is in doubt is what follows once a counter wraps, beyond any run."""
    if not isinstance(verdict, Open) or not verdict.is_settled:
        return False
    return all(
        each.is_exact or (each.tail is Tail.SLIPS and each.horizon > BUDGET)
        for each in verdict.part.model.schedules
    )
