"""The least channel depths that cure a deadlock. A deeper channel never causes one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.deadlock.execution import Wait
from graticule_analysis.checks.deadlock.schedule import rates
from graticule_analysis.checks.deadlock.verdict import BUDGET, Free, Judge, Stuck, Verdict, decide
from graticule_analysis.checks.deadlock.wiring import Link, Wiring, links
from graticule_analysis.reachability import reachable
from graticule_language.query import Database, query

_DEEPEST = 1 << 30
_MOST_ORDERS = 4
# Where depth can help only by holding all that a writer will ever send.
_FORLORN_BUDGET = 20_000

Depths = Mapping[int, int]  # by family; one that is left out keeps the depths it has


@dataclass(frozen=True, slots=True)
class Deepening:
    depths: tuple[tuple[int, int], ...]
    is_least: bool  # lowering any one of them is known to bring a deadlock back


@dataclass(frozen=True, slots=True)
class Cures:
    deepenings: tuple[Deepening, ...] = ()
    incurable: Stuck | None = None  # a deadlock that stays however deep the channels are


@query
def least_depths(db: Database, wiring: Wiring, families: tuple[int, ...]) -> Cures:
    """`families` has a number for each wire. Those with the same number share one depth."""
    stuck = [component for component, verdict in decide(db, wiring) if isinstance(verdict, Stuck)]
    return DepthSearch(Judge(db, BUDGET), wiring, families, stuck).cures()


def _is_never_answered(stuck: Stuck, wait: Wait) -> bool:
    """Whether the awaited node has ended, or has used this link for the last time."""
    node, port = wait.awaited
    schedule = stuck.part.model.schedules[node]
    so_far = schedule.counts(stuck.outcome.positions[node])[port]
    return wait.is_abandoned or not (
        rates(schedule.cycle)[port] or rates(schedule.prefix)[port] > so_far
    )


class DepthSearch:
    """Deepens the full channels of each deadlock until none is left, then lowers them in turn."""

    def __init__(
        self,
        judge: Judge,
        wiring: Wiring,
        families: Sequence[int],
        components: Sequence[Sequence[Link]],
    ) -> None:
        self._wiring = wiring
        self._families = families
        self._components = components
        self._judge = judge
        self._is_conclusive = True
        self._declared: dict[int, int] = {}
        for family, wire in zip(families, wiring.wires, strict=True):
            self._declared[family] = max(wire.depth, self._declared.get(family, 0))

    def cures(self) -> Cures:
        depths: dict[int, int] = {}
        while isinstance(obstacle := self._obstacle(depths), Stuck):
            knot = obstacle.outcome.knot
            full = {self._families[obstacle.part.wires[w.link.wire]] for w in knot if w.is_send}
            if not full or self._sends_for_ever(obstacle, knot[0]):
                return Cures(incurable=obstacle)
            if any(_is_never_answered(obstacle, wait) for wait in knot):
                self._judge.budget = min(self._judge.budget, _FORLORN_BUDGET)
            wanted = max(wait.wanted for wait in knot)
            for family in sorted(full):
                depth = depths.get(family, self._declared[family])
                depths[family] = depth + max(wanted, depth - self._declared[family])
            if max(depths.values()) > _DEEPEST:
                return Cures()
        if obstacle is not None:
            return Cures()
        order = list(depths)
        turns = range(len(order) if 0 < len(order) <= _MOST_ORDERS else 1)
        found = [self._lowered(depths, order[turn:] + order[:turn]) for turn in turns]
        least = [each for each in found if each.is_least] or found[:1]
        return Cures(tuple(sorted(dict.fromkeys(least), key=self._added_room)))

    def _obstacle(self, depths: Depths) -> Verdict | None:
        wiring = self._wiring.with_depths(
            {wire: depths[family] for wire, family in enumerate(self._families) if family in depths}
        )
        self._judge.budget -= len(wiring.wires)
        verdicts = (self._judge.verdict(wiring, component) for component in self._components)
        return next((verdict for verdict in verdicts if not isinstance(verdict, Free)), None)

    def _sends_for_ever(self, stuck: Stuck, wait: Wait) -> bool:
        """Whether an abandoned writer repeats its send, fed only by nodes that do likewise."""
        model, writer = stuck.part.model, wait.blocked.process
        if not wait.is_abandoned or not rates(model.schedules[writer].cycle)[wait.blocked.port]:
            return False
        upstream = reachable([writer], ((r.process, w.process) for _, w, r in links(model.wires)))
        counts = model.of_cycles(rates)
        return all(
            counts[source.process][source.port] or not counts[reader.process][reader.port]
            for _, source, reader in links(model.wires)
            if reader.process in upstream
        )

    def _lowered(self, enough: Depths, order: Sequence[int]) -> Deepening:
        depths = dict(enough)
        self._is_conclusive = True
        for family in order:
            others = {each: depth for each, depth in depths.items() if each != family}
            if self._cures(others):
                depths = others
            else:
                depths[family] = self._least(others, family, depths[family])
        return Deepening(tuple(sorted(depths.items())), self._is_conclusive)

    def _least(self, others: Depths, family: int, enough: int) -> int:
        """Gallops down from a depth that cures, which is seldom far above the least."""
        too_few, stride = self._declared[family], 1
        while enough - too_few > 1:
            depth = max(enough - stride, (too_few + enough) // 2)
            if self._cures({**others, family: depth}):
                enough, stride = depth, stride * 2
            else:
                too_few = depth
        return enough

    def _cures(self, depths: Depths) -> bool:
        if self._judge.budget <= 0:
            self._is_conclusive = False
            return False
        obstacle = self._obstacle(depths)
        self._is_conclusive &= obstacle is None or isinstance(obstacle, Stuck)
        return obstacle is None

    def _added_room(self, deepening: Deepening) -> int:
        depths = dict(deepening.depths)
        return sum(
            (depths[family] - wire.depth) * len(wire.readers)
            for family, wire in zip(self._families, self._wiring.wires, strict=True)
            if family in depths
        )
