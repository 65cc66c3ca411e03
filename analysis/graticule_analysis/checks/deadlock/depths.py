"""The least channel depths that cure a deadlock, or that keep a network free of one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.deadlock.execution import BUDGET
from graticule_analysis.checks.deadlock.judge import Judge, decide
from graticule_analysis.checks.deadlock.subnets import Subnet
from graticule_analysis.checks.deadlock.verdict import (
    Free,
    Open,
    Stuck,
    Suspected,
    Verdict,
    awaits_wrapping,
)
from graticule_analysis.checks.deadlock.waits import Wait
from graticule_analysis.checks.deadlock.wiring import Link, Wiring, links
from graticule_analysis.reachability import reachable
from graticule_analysis.systems.network import Network
from graticule_language import limits
from graticule_language.places import Place
from graticule_language.query import Database, query
from graticule_language.types import Direction

_MOST_ORDERS = 4
# Where depth can help only by holding all that a writer will ever send, or for some data only.
_FORLORN_BUDGET = 60_000

Families = tuple[int | None, ...]
"""For each wire, the first of those that share its declared depth. None if it has no such depth."""
Depths = Mapping[int, int]  # by family; one that is left out keeps the depths it has


@dataclass(frozen=True, slots=True)
class Deepening:
    depths: tuple[tuple[int, int], ...]
    is_least: bool  # lowering any one of them is known to bring a deadlock back
    awaits_wrapping: bool = False  # they are known to be enough only until a counter wraps


@dataclass(frozen=True, slots=True)
class Cures:
    deepenings: tuple[Deepening, ...] = ()
    incurable: Stuck | None = None  # a deadlock that stays however deep the channels are


def families_of(network: Network, channels: Sequence[int]) -> Families:
    firsts: dict[Place, int] = {}
    return tuple(
        firsts.setdefault(channel.depth_place, wire)
        if channel.barrier is None and channel.port is None
        else None
        for wire, channel in enumerate(network.channels[index] for index in channels)
    )


@query
def curing_depths(
    db: Database, wiring: Wiring, families: Families, stuck: tuple[int, ...]
) -> Cures:
    """For the components at these indices in what `decide` gives."""
    chosen, judge = list(map(decide(db, wiring).__getitem__, stuck)), Judge(db, wiring, BUDGET)
    for _, verdict in chosen:
        if isinstance(verdict, Stuck):
            judge.recall(verdict)
    return DepthSearch(judge, families, [component for component, _ in chosen]).cures()


@query
def safe_depths(db: Database, wiring: Wiring, families: Families) -> Deepening | None:
    """A depth for every family, such that together they leave the network free."""
    components = [component for component, _ in decide(db, wiring)]
    return DepthSearch(Judge(db, wiring, BUDGET), families, components).least()


def _is_never_answered(stuck: Stuck, wait: Wait) -> bool:
    """Whether the awaited node has ended, or has used this link for the last time."""
    node, port = wait.awaited
    schedule = stuck.part.model.schedules[node]
    if wait.is_abandoned or schedule.cycle_rates[port]:
        return wait.is_abandoned
    so_far = schedule.counts(stuck.outcome.positions[node])[port]
    return so_far >= schedule.counts(schedule.prefix_events)[port]


def _sends_for_ever(stuck: Stuck) -> bool:
    """Whether an abandoned writer repeats its send, fed only by nodes that do likewise."""
    model, wait = stuck.part.model, stuck.knot[0]
    rates, (writer, port) = [schedule.cycle_rates for schedule in model.schedules], wait.blocked
    if not wait.is_abandoned or not rates[writer][port]:
        return False
    upstream = reachable([writer], ((r.process, w.process) for _, w, r in links(model.wires)))
    return all(
        rates[source.process][source.port] or not rates[reader.process][reader.port]
        for _, source, reader in links(model.wires)
        if reader.process in upstream
    )


class DepthSearch:
    """Deepens the full channels of each deadlock until none is left, then lowers them in turn.

    Where nothing ends or falls silent, each block of the network is a problem of its own.
    """

    def __init__(
        self, judge: Judge, families: Families, components: Sequence[Sequence[Link]]
    ) -> None:
        self._judge = judge
        self._families = families
        self._subnets = [each for component in components for each in self._split(component)]
        self._users: defaultdict[int, dict[Subnet, None]] = defaultdict(dict)
        for subnet in self._subnets:
            for link in subnet.links:
                if (family := families[link.wire]) is not None:
                    self._users[family][subnet] = None
        self._declared: dict[int, int] = {}
        for family, wire in zip(families, judge.wiring.wires, strict=True):
            if family is not None:
                self._declared[family] = max(wire.depth, self._declared.get(family, 0))
        self._depths: dict[int, int] = {}
        self._is_conclusive = True
        self._needs_proof = True
        self._met_wrapping = False

    def cures(self) -> Cures:
        """A deadlock that is put off until a counter wraps counts as cured."""
        self._needs_proof = False
        if failure := self._deepen():
            return failure
        enough, order = self._depths, list(self._depths)
        found = []
        for turn in range(len(order) if 0 < len(order) <= _MOST_ORDERS else 1):
            self._depths, self._is_conclusive = dict(enough), True
            self._lower(order[turn:] + order[:turn], self._declared)
            raised = (each for each in self._depths.items() if each[1] > self._declared[each[0]])
            found.append(Deepening(tuple(sorted(raised)), self._is_conclusive, self._met_wrapping))
        least = [each for each in found if each.is_least] or found[:1]
        return Cures(tuple(sorted(dict.fromkeys(least), key=self._added_room)))

    def least(self) -> Deepening | None:
        if self._deepen():
            return None
        self._depths = self._declared | self._depths
        deep = [family for family, depth in self._depths.items() if depth]
        self._lower(deep, dict.fromkeys(deep, 0))
        return Deepening(tuple(sorted(self._depths.items())), self._is_conclusive)

    def _split(self, component: Sequence[Link]) -> Iterator[Subnet]:
        subnet = self._judge.subnet(component)
        if subnet.finishing or any(map(subnet.lapsing, Direction)):
            yield subnet
        else:
            for block in subnet.blocks:
                yield subnet if len(block) == len(component) else self._judge.subnet(block)

    def _verdict(self, subnet: Subnet) -> Verdict:
        families = ((link.wire, self._families[link.wire]) for link in subnet.links)
        depths = {wire: self._depths[family] for wire, family in families if family in self._depths}
        return self._judge.verdict(subnet, depths)

    def _is_enough(self, verdict: Verdict | None) -> bool:
        if self._needs_proof or not awaits_wrapping(verdict):
            return isinstance(verdict, Free)
        self._met_wrapping = True
        return True

    def _deepen(self) -> Cures | None:
        """None once every subnet is free."""
        pending = dict.fromkeys(reversed(self._subnets))
        while pending:
            subnet, _ = pending.popitem()
            verdict = self._verdict(subnet)
            if self._is_enough(verdict):
                continue
            obstacle = verdict.suspect if isinstance(verdict, Open) else verdict
            if not isinstance(obstacle, Stuck | Suspected) or self._judge.budget <= 0:
                return Cures()
            sends = [wait for wait in obstacle.knot if wait.is_send]
            if isinstance(obstacle, Stuck) and (not sends or _sends_for_ever(obstacle)):
                return Cures(incurable=obstacle)
            if isinstance(obstacle, Suspected) or any(
                _is_never_answered(obstacle, wait) for wait in obstacle.knot
            ):
                self._judge.budget = min(self._judge.budget, _FORLORN_BUDGET)
            wires = (obstacle.part.wires[wait.link.wire] for wait in sends)
            full = sorted({each for wire in wires if (each := self._families[wire]) is not None})
            if not full or not self._raise(full, max(wait.wanted for wait in obstacle.knot)):
                return Cures()
            pending.update(self._affected(full))
            del pending[subnet]
            pending[subnet] = None
        return None

    def _raise(self, families: Iterable[int], wanted: int) -> bool:
        """False if a channel cannot be made any deeper."""
        for family in families:
            depth = self._depths.get(family, self._declared[family])
            if depth >= limits.CHANNEL_DEPTH:
                return False
            deeper = depth + max(wanted, depth - self._declared[family])
            self._depths[family] = min(deeper, limits.CHANNEL_DEPTH)
        return True

    def _affected(self, families: Iterable[int]) -> dict[Subnet, None]:
        return {subnet: None for family in families for subnet in self._users[family]}

    def _lower(self, families: Sequence[int], floors: Depths) -> None:
        """Most need nothing above their floor, so whole groups are tried there at once."""
        if not families or self._accepts(
            {each: floors[each] for each in families}, len(families) == 1
        ):
            return
        if len(families) > 1:
            self._lower(families[: len(families) // 2], floors)
            self._lower(families[len(families) // 2 :], floors)
            return
        # The least depth is usually next to the one that is known to do, or next to the floor.
        (family,) = families
        too_few, guesses = floors[family], [self._depths[family] - 1, self._depths[family] - 2]
        guesses.append(too_few + 1)
        while self._depths[family] - too_few > 1:
            depth = guesses.pop(0) if guesses else (too_few + self._depths[family]) // 2
            if too_few < depth < self._depths[family] and not self._accepts({family: depth}, True):
                too_few = depth

    def _accepts(self, changes: Depths, must_know: bool) -> bool:
        """Makes the changes if the network stays free."""
        before = {family: self._depths[family] for family in changes}
        self._depths.update(changes)
        for subnet in self._affected(changes):
            verdict = self._verdict(subnet) if self._judge.budget > 0 else None
            if not self._is_enough(verdict):
                self._is_conclusive &= not must_know or not isinstance(verdict, Open | None)
                self._depths.update(before)
                return False
        return True

    def _added_room(self, deepening: Deepening) -> int:
        depths = dict(deepening.depths)
        return sum(
            (depths[family] - wire.depth) * len(wire.readers)
            for family, wire in zip(self._families, self._judge.wiring.wires, strict=True)
            if family in depths
        )
