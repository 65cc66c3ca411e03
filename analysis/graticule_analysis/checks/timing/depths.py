"""The least channel depths at which a system reaches some speed, or its full speed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.deadlock.depths import Deepening, Depths, Families, families_of
from graticule_analysis.checks.timing.cycles import MOST, critical_cycle
from graticule_analysis.checks.timing.estimate import Budget, events_of
from graticule_analysis.checks.timing.events import Order, SteadyGraph
from graticule_analysis.checks.timing.subject import Site, Subject, subject_of
from graticule_language import limits
from graticule_language.query import Database, query

Times = Sequence[Fraction]  # of each of the course's periods


@query
def full_depths(db: Database, site: Site, budget: Budget) -> Deepening | None:
    """A depth for each family, such that no deeper ones would make any node faster."""
    subject = subject_of(db, site)
    if not isinstance(subject, Subject):
        return None
    families = families_of(subject.network, subject.channels)
    search = DepthSearch(subject, families, budget, db.checkpoint)
    return search.fastest(dict.fromkeys(search.declared, 0))


class DepthSearch:
    """It takes the slowest outcome of each branch and the shortest routes, and ignores waits for
    tiles and links. Periods then never lengthen as channels deepen."""

    def __init__(
        self, subject: Subject, families: Families, budget: Budget, checkpoint: Callable[[], None]
    ) -> None:
        self._model, self._course = subject.model.undisturbed(), subject.course
        self._families = families
        self._checkpoint = checkpoint
        self._size = events_of(self._model, self._course) + len(self._model.wires)
        self._meter = Meter(budget.trials, checkpoint)
        self._tried: dict[tuple[int, ...], Times | None] = {}
        self.declared = {at: self._model.wires[at].depth for at in families if at is not None}

    def by_wire(self, depths: Depths) -> dict[int, int]:
        families = enumerate(self._families)
        return {wire: depths[at] for wire, at in families if at is not None and at in depths}

    def fastest(self, floors: Depths) -> Deepening | None:
        with suppress(OutOfBudgetError):
            # With fewer trials than this there can be no answer, so none is begun.
            if self._meter.left >= 3 * self._size:
                best = self._times(dict.fromkeys(floors, limits.CHANNEL_DEPTH))
                return self.least(floors, lambda times: times == best)
        return None

    def least(self, floors: Depths, is_enough: Callable[[Times], bool]) -> Deepening | None:
        """All are deepened alike until that is enough, and then each is lowered in turn."""

        def suffices(depths: Depths) -> bool:
            return (times := self._times(depths)) is not None and is_enough(times)

        def level(depth: int) -> dict[int, int]:
            return {family: max(floor, depth) for family, floor in floors.items()}

        depths, low, high = None, -1, 0
        try:
            if not suffices(level(limits.CHANNEL_DEPTH)):
                return None
            while not suffices(level(high)):
                low, high = high, min(2 * high or 1, limits.CHANNEL_DEPTH)
            depths = level(high)
            depths = level(high := _least(low, high, lambda each: suffices(level(each))))
            for family, floor in floors.items():
                if suffices({**depths, family: floor}):
                    depths[family] = floor
                else:
                    depths[family] = _least(floor, high, lambda d: suffices({**depths, family: d}))  # noqa: B023
        except OutOfBudgetError:
            return None if depths is None else Deepening(tuple(depths.items()), False)
        return Deepening(tuple(depths.items()), True)

    def _times(self, depths: Depths) -> Times | None:
        """None if it deadlocks."""
        if (key := tuple(depths.values())) not in self._tried:
            self._meter.spend(self._size)
            model = self._model.with_depths(self.by_wire(depths))
            course, order = model.course(self._checkpoint), Order(model, self._checkpoint)
            self._tried[key] = None
            if course and course.periods == self._course.periods:
                graphs = (SteadyGraph(order, period) for period in course.periods)
                self._tried[key] = [
                    critical_cycle(g, MOST, order.checkpoint).period for g in graphs
                ]
        return self._tried[key]


def _least(failing: int, enough: int, suffices: Callable[[int], bool]) -> int:
    while enough - failing > 1:
        middle = (failing + enough) // 2
        failing, enough = (failing, middle) if suffices(middle) else (middle, enough)
    return enough
