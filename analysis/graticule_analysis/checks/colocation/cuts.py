"""Refutes a problem by a set of links that more must cross than they can carry."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import inf

from graticule_analysis.checks.colocation.arguments import Cut, Resource, Step, capacity_of
from graticule_analysis.checks.colocation.problem import Alignment, Problem
from graticule_analysis.checks.colocation.survey import pools
from graticule_analysis.hardware.floor import AXES, Amount, Arc, Floor, Tile
from graticule_language.chips.fabric import Island
from graticule_language.query import Database, query

Tiles = frozenset[Tile]
Chain = tuple[Step, ...]

_MOST_PARTINGS = 24  # of the pins, of each sort
_FLOW_BUDGET = 20_000  # links looked at, for one cut
_MOST_SUMMED = 20_000  # nodes


def overloaded_cut(db: Database, problem: Problem) -> Cut | None:
    """Every pin must be on a living node."""
    if not problem.is_routed:
        return None
    alignment = Alignment(problem)
    resources = [Resource.LANES] + [Resource.BANDWIDTH] * any(s.rate for s in problem.streams)
    cuts = (_Cuts(db, problem, alignment, resource) for resource in resources)
    return next((cut for each in cuts for cut in each.overloaded()), None)


class _Cuts:
    def __init__(
        self, db: Database, problem: Problem, alignment: Alignment, resource: Resource
    ) -> None:
        self._db, self._problem, self._floor = db, problem, problem.floor
        self._alignment, self._tiles, self._resource = alignment, alignment.tiles(), resource
        self._steps: defaultdict[int, list[Step]] = defaultdict(list)  # by their writers
        for index, stream in enumerate(problem.streams):
            if self._weight(index):
                self._steps[stream.writer] += (
                    Step(index, stream.writer, r) for r in stream.readers
                )

    def overloaded(self) -> Iterator[Cut]:
        for sources, sinks in dict.fromkeys(self._partings()):
            if not (sources and sinks):
                continue
            if found := narrowest(self._db, self._floor, sources, sinks, self._resource):
                side, links = found
                yield from self._cut(list(self._chains(side)), links)
        if self._floor.nodes <= _MOST_SUMMED:
            every = pools(arc for tile in self._floor.tiles() for arc in self._floor.exits(tile))
            steps = (step for steps in self._steps.values() for step in steps)
            leaving = {step.stream: (step,) for step in steps if self._must_leave(step)}
            yield from self._cut(list(leaving.values()), tuple(every), is_whole_chip=True)

    def _cut(
        self, chains: list[Chain], links: tuple[Arc, ...], is_whole_chip: bool = False
    ) -> Iterator[Cut]:
        """With no more chains than it takes."""
        room = sum(capacity_of(arc, self._resource) for arc in links)
        weighed = [(min(self._weight(step.stream) for step in chain), chain) for chain in chains]
        weighed.sort(key=lambda each: -each[0])
        for count, (weight, _) in enumerate(weighed, 1):
            room -= weight
            if room < 0:
                weights, kept = zip(*weighed[:count], strict=True)
                yield Cut(kept, weights, self._resource, links, is_whole_chip)
                return

    def _weight(self, stream: int) -> Amount:
        return 1 if self._resource is Resource.LANES else self._problem.streams[stream].rate

    def _must_leave(self, step: Step) -> bool:
        ends = [self._alignment.unit_of[process] for process in step[1:]]
        is_pinned = step.writer in self._tiles and step.reader in self._tiles
        crowd = sum(len(self._alignment.units[unit]) for unit in ends)
        return ends[0] != ends[1] and (is_pinned or crowd > self._problem.slots)

    def _partings(self) -> Iterator[tuple[Tiles, Tiles]]:
        """Pinned nodes that might be on the two sides of a narrow cut."""
        pinned = frozenset(self._tiles.values())
        for source in sorted(pinned)[:_MOST_PARTINGS]:
            for chain in islice(self._chains(frozenset((source,))), 2):
                yield frozenset((source,)), frozenset((self._tiles[chain[-1].reader],))
        sides = []
        for axis in AXES:
            lines = sorted({tile[axis] for tile in pinned})[1:]
            for line in lines[:: len(lines) // _MOST_PARTINGS + 1]:
                sides.append(frozenset(tile for tile in pinned if tile[axis] < line))
        if pinned and not self._floor.is_plain:
            fabric = self._floor.chip.fabric
            for island in islice(_islands(fabric.hierarchy), _MOST_PARTINGS):
                sides.append(pinned.intersection(fabric.nodes[n].address for n in island.nodes))
        for side in sides:
            yield from ((side, pinned - side), (pinned - side, side))

    def _chains(self, side: Tiles) -> Iterator[Chain]:
        """From a pin on this side to one beyond it, through processes that have none."""
        used: set[int] = set()
        hopeless: set[int] = set()
        for start in sorted(process for process, tile in self._tiles.items() if tile in side):
            while chain := self._chain(start, side, used, hopeless):
                used.update(step.stream for step in chain)
                yield chain

    def _chain(self, start: int, side: Tiles, used: set[int], hopeless: set[int]) -> Chain:
        ways: dict[int, Step | None] = {start: None}
        reached = [start]
        for process in reached:
            for step in self._steps.get(process, ()):
                if step.stream in used or step.reader in ways or step.reader in hopeless:
                    continue
                ways[step.reader] = step
                if step.reader not in self._tiles:
                    reached.append(step.reader)
                elif self._tiles[step.reader] not in side:
                    chain = [step]
                    while earlier := ways[chain[-1].writer]:
                        chain.append(earlier)
                    return tuple(reversed(chain))
        hopeless.update(reached)
        return ()


def _islands(whole: Island) -> Iterator[Island]:
    """The largest first."""
    found = list(whole.parts)
    for island in found:
        yield island
        found += island.parts


@query
def narrowest(
    db: Database, floor: Floor, sources: Tiles, sinks: Tiles, resource: Resource
) -> tuple[Tiles, tuple[Arc, ...]] | None:
    """A minimum cut, by Edmonds and Karp: the sources' side, and the links that leave it.

    None if it has no limit, or is not found within the budget.
    """
    flows: defaultdict[Arc, Amount] = defaultdict(int)
    budget = _FLOW_BUDGET
    while budget > 0:
        arrivals: dict[Tile, tuple[Tile, Arc, Amount] | None] = dict.fromkeys(sorted(sources))
        reached, end = list(arrivals), None
        for tile in reached:
            if tile in sinks or budget <= 0:
                end = tile
                break
            ahead = [(a.end, a, capacity_of(a, resource) - flows[a]) for a in floor.exits(tile)]
            back = [(arc.start, arc, flows[arc]) for arc in floor.entries(tile)]
            budget -= len(ahead) + len(back)
            for other, arc, room in (*ahead, *back):
                if room > 0 and other not in arrivals:
                    arrivals[other] = tile, arc, room
                    reached.append(other)
        if end is None:
            leaving = (a for tile in reached for a in floor.exits(tile) if a.end not in arrivals)
            return frozenset(reached), tuple(pools(leaving))
        path = []
        while arrival := arrivals[end]:
            path.append(arrival)
            end = arrival[0]
        if (more := min((room for _, _, room in path), default=inf)) == inf:
            return None
        for start, arc, _ in path:
            flows[arc] += more if arc.start == start else -more
    return None
