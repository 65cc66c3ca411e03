"""Which kinds of node can take each unit, a set of processes that must share a node."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice

from graticule_analysis.checks.colocation.arguments import Bar, Excess, Homeless, Resource, Unable
from graticule_analysis.checks.colocation.problem import Alignment, Problem
from graticule_analysis.checks.colocation.survey import gate_at, widest_gate
from graticule_analysis.hardware.floor import Amount, limit
from graticule_language.query import Database

Kinds = frozenset[int]

_MOST_UNIONS = 64


class Hosting:
    """Its `domains` mean something only if every pin is on a living node."""

    def __init__(self, db: Database, problem: Problem) -> None:
        self.problem = problem
        self.alignment = Alignment(problem)
        self.units, self.unit_of = self.alignment.units, self.alignment.unit_of
        self.pinned = {self.unit_of[pin.process]: pin.tile for _, pin in problem.pins()}
        self.sizes = [sum(problem.sizes[process] for process in unit) for unit in self.units]
        self.db, self._floor = db, problem.floor
        self._widest_gate = cache(partial(widest_gate, db, problem.floor))
        self._is_rated = any(stream.rate for stream in problem.streams)
        self._hosts = list(problem.floor.hosts)

    @cached_property
    def domains(self) -> Sequence[Kinds]:
        known: dict[object, Kinds] = {}
        found = []
        for index, unit in enumerate(self.units):
            is_common = len(unit) == 1 and index not in self.pinned and not self._streams(index)
            key = (self.sizes[index], self.problem.hosts[unit[0]]) if is_common else index
            if key not in known:
                known[key] = frozenset(k for k in self._kinds(index) if not self._bar(index, k))
            found.append(known[key])
        return found

    def homeless(self) -> Homeless | None:
        unit = next((index for index, kinds in enumerate(self.domains) if not kinds), None)
        if unit is None:
            return None
        bars = (bar for kind in self._kinds(unit) if (bar := self._bar(unit, kind)))
        return Homeless(self.units[unit], self.pinned.get(unit), tuple(bars))

    def unions(self, units: Sequence[int]) -> list[Kinds]:
        """The sets of kinds that some of these units are confined to, the smallest first."""
        domains = list(dict.fromkeys(self.domains[unit] for unit in units))
        found = dict.fromkeys((frozenset[int]().union(*domains), *domains))
        for domain in domains:
            fresh = [union for each in found if (union := each | domain) not in found]
            found.update(dict.fromkeys(islice(fresh, max(0, _MOST_UNIONS - len(found)))))
        return sorted(found, key=lambda kinds: (len(kinds), sorted(kinds)))

    def _kinds(self, unit: int) -> Sequence[int]:
        kind = self._floor.kind_at(self.pinned[unit]) if unit in self.pinned else None
        return self._hosts if kind is None else [kind]

    def _streams(self, unit: int) -> list[int]:
        if not self.problem.streams:
            return []
        return sorted({at for member in self.units[unit] for at in self.problem.streams_of[member]})

    def _bar(self, unit: int, kind: int) -> Bar | None:
        members, node, problem = self.units[unit], self._floor.kinds[kind], self.problem
        if len(members) > node.slots:
            return Excess(kind, Resource.SLOTS, tuple((each, 1) for each in members), node.slots)
        if unable := [each for each in members if kind not in problem.hosts[each]]:
            return Unable(kind, unable[0])
        if self.sizes[unit] > node.memory:
            sizes = tuple((each, problem.sizes[each]) for each in members if problem.sizes[each])
            return Excess(kind, Resource.MEMORY, sizes, node.memory)
        if not problem.streams:
            return None
        return next(
            (bar for is_inward in (True, False) for bar in self._gate_bars(unit, kind, is_inward)),
            None,
        )

    def _gate_bars(self, unit: int, kind: int, is_inward: bool) -> Iterator[Excess]:
        if not (peers := self._peers(unit, is_inward)):
            return
        floor, tile = self._floor, self.pinned.get(unit)
        node_class = floor.kinds[kind].node_class
        gate = (
            self._widest_gate(kind, is_inward) if tile is None else gate_at(floor, tile, is_inward)
        )
        fan = limit(node_class.fan_in if is_inward else node_class.fan_out)
        for resource, offered, near_slots in (
            (Resource.FAN_IN if is_inward else Resource.FAN_OUT, fan, gate.near_slots),
            (Resource.LANES, gate.lanes, 0),
            (Resource.BANDWIDTH, gate.bandwidth, 0),
        ):
            is_rated = resource is Resource.BANDWIDTH
            if not (self._is_rated if is_rated else len(peers) > offered):
                continue
            needs: dict[int, Amount] = {
                at: self.problem.streams[at].rate if is_rated else 1 for at in peers
            }
            if (total := sum(needs.values())) <= offered:
                continue
            places = node_class.slots - len(self.units[unit]) + near_slots
            savings: defaultdict[int, Amount] = defaultdict(int)
            for at, ends in peers.items():
                is_near = (self._may_join(unit, kind, end, is_inward, near_slots) for end in ends)
                if len(ends) <= places and all(is_near):
                    savings[ends[0]] += needs[at]
            spared = sum(sorted(savings.values(), reverse=True)[:places])
            if total - spared > offered:
                taken = tuple((at, need) for at, need in needs.items() if need)
                yield Excess(kind, resource, taken, offered, spared, is_inward)

    def _peers(self, unit: int, is_inward: bool) -> dict[int, list[int]]:
        """For each stream that enters the unit, or each that leaves it, its ends outside."""
        found = {}
        for at in self._streams(unit):
            stream = self.problem.streams[at]
            if (self.unit_of[stream.writer] == unit) is not is_inward:
                ends = [stream.writer] if is_inward else stream.readers
                if outside := [end for end in ends if self.unit_of[end] != unit]:
                    found[at] = outside
        return found

    def _may_join(self, unit: int, kind: int, peer: int, is_inward: bool, near_slots: int) -> bool:
        """Whether the peer could be on the unit's node or, given `near_slots`, share its memory."""
        other = self.unit_of[peer]
        if unit in self.pinned and other in self.pinned:
            ends = (other, unit) if is_inward else (unit, other)
            return near_slots > 0 and self._floor.is_near(*(self.pinned[end] for end in ends))
        fits = self.sizes[unit] + self.sizes[other] <= self._floor.kinds[kind].memory
        return near_slots > 0 or (fits and kind in self.problem.hosts[peer])
