"""Arguments that refute a problem by counting nodes, slots and bytes, without any search."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate
from math import inf

from graticule_analysis.checks.colocation.arguments import (
    Apart,
    Argument,
    Bins,
    Outside,
    Resource,
    Severed,
    Shortage,
    Tie,
)
from graticule_analysis.checks.colocation.hosting import Hosting, Kinds
from graticule_analysis.checks.colocation.problem import Alignment, Problem
from graticule_analysis.checks.colocation.survey import (
    fullest,
    joined_sets,
    line_contents,
    parts_of,
)
from graticule_analysis.hardware.floor import AXES, ONE_TILE, Extent, bandwidth_of

Census = Callable[[Kinds], int]
"""The most nodes of these kinds that a window has."""


def refutation(hosting: Hosting) -> Argument | None:
    return next(_arguments(hosting), None)


def _arguments(hosting: Hosting) -> Iterator[Argument]:
    problem = hosting.problem
    yield from (Outside(index) for index, pin in problem.pins() if not problem.holds(pin.tile))
    yield from _spread_pins(problem, hosting.alignment)
    if homeless := hosting.homeless():
        yield homeless
    yield from _Counting(hosting).arguments()


def _spread_pins(problem: Problem, alignment: Alignment) -> Iterator[Apart]:
    for axis in AXES:
        lines = alignment.lines[axis]
        fixed: dict[int, tuple[int, int]] = {}
        for index, pin in problem.pins():
            at, first = fixed.setdefault(lines.find(pin.process), (pin.tile[axis], index))
            if at != pin.tile[axis]:
                yield Apart((first, index), axis, 1)
        for _, group in problem.groups():
            pins = sorted(fixed[line] for line in map(lines.find, group.members) if line in fixed)
            if pins and pins[-1][0] - pins[0][0] >= group.extent[axis]:
                yield Apart((pins[0][1], pins[-1][1]), axis, group.extent[axis])


class _Counting:
    """Hall's condition: the units that are confined to some kinds of node must fit in those."""

    def __init__(self, hosting: Hosting) -> None:
        self._db, self._hosting = hosting.db, hosting
        self._problem, self._floor = hosting.problem, hosting.problem.floor

    def arguments(self) -> Iterator[Argument]:
        """The smallest windows first."""
        problem, everyone = self._problem, range(len(self._problem.sizes))
        for index, group in problem.groups():
            yield from self._within(group.members, group.extent, index)
        shapes = (1, problem.grid[1]), (problem.grid[0], 1)
        lines = [
            tuple(line for line in self._hosting.alignment.lines[axis].sets(everyone) if line[1:])
            for axis in AXES
        ]
        for axis in AXES:
            for line in lines[axis]:
                yield from self._within(line, shapes[axis])
        yield from self._within(everyone, problem.grid)
        for axis in () if self._floor.is_uniform else AXES:
            yield from self._pinned_lines(lines[axis], shapes[axis], axis)
        for axis in AXES:
            yield from self._lines(lines[axis], shapes[axis], problem.grid[axis])
        if problem.is_routed:
            for rate, is_both_ways in self._partings():
                yield from self._tied(rate, is_both_ways)

    def _within(
        self, members: Sequence[int], window: Extent, group: int | None = None
    ) -> Iterator[Shortage]:
        census = partial(fullest, self._db, self._floor, window)
        return self._shortages(members, Shortage((), ONE_TILE, window, group), census)

    def _pinned_lines(
        self, lines: tuple[tuple[int, ...], ...], shape: Extent, axis: int
    ) -> Iterator[Shortage]:
        find = self._hosting.alignment.lines[axis].find
        pins = {find(pin.process): (at, pin.tile[axis]) for at, pin in self._problem.pins()}
        for line in lines:
            if find(line[0]) in pins:
                pin, number = pins[find(line[0])]
                census = partial(_most_in, [line_contents(self._db, self._floor, axis)[number]])
                yield from self._shortages(line, Shortage((), ONE_TILE, shape, pin=pin), census)

    def _shortages(
        self, members: Sequence[int], shape: Shortage, census: Census
    ) -> Iterator[Shortage]:
        hosting = self._hosting
        units = hosting.alignment.units_among(members)
        for kinds in hosting.unions(units) if units else ():
            crowds = tuple(hosting.units[unit] for unit in units if hosting.domains[unit] <= kinds)
            for resource in (Resource.SLOTS, Resource.MEMORY):
                if (supply := self._supply(kinds, resource, census)) is not None:
                    candidate = replace(shape, resource=resource, supply=supply, kinds=kinds)
                    yield from self._short(candidate, crowds)

    def _lines(
        self, lines: tuple[tuple[int, ...], ...], shape: Extent, count: int
    ) -> Iterator[Shortage]:
        kinds = frozenset(self._floor.hosts)
        census = partial(fullest, self._db, self._floor, shape)
        for resource in (Resource.SLOTS, Resource.MEMORY) if lines else ():
            if (nodes := self._supply(kinds, resource, census)) is not None:
                supply = (Bins(count, sum(each.number * each.capacity for each in nodes)),)
                whole = Shortage((), shape, self._problem.grid, resource=resource)
                yield from self._short(replace(whole, supply=supply, kinds=kinds), lines)

    def _supply(self, kinds: Kinds, resource: Resource, census: Census) -> tuple[Bins, ...] | None:
        """The best nodes that a window could have. None if there is no limit."""
        every = self._floor.kinds
        capacities = [
            (every[at].slots if resource is Resource.SLOTS else every[at].memory, at)
            for at in kinds
        ]
        left, supply = census(kinds), []
        for capacity, kind in sorted(capacities, key=lambda each: (-each[0], each[1])):
            if number := min(left, census(frozenset((kind,)))):
                if capacity == inf:
                    return None
                supply.append(Bins(number, int(capacity), kind))
                left -= number
        return tuple(supply)

    def _short(self, candidate: Shortage, crowds: Sequence[tuple[int, ...]]) -> Iterator[Shortage]:
        sizes, supply = self._problem.sizes, candidate.supply
        is_slots = candidate.resource is Resource.SLOTS
        weighed = [(len(c) if is_slots else sum(sizes[p] for p in c), c) for c in crowds]
        weighed = [each for each in weighed if each[0]]

        def shortage(chosen: Sequence[tuple[int, tuple[int, ...]]]) -> Shortage:
            weights, kept = zip(*chosen, strict=True)
            return replace(candidate, crowds=kept, weights=weights)

        if sum(weight for weight, _ in weighed) > sum(b.number * b.capacity for b in supply):
            yield shortage(weighed)
        weighed.sort(key=lambda pair: -pair[0])
        sums = [0, *accumulate(weight for weight, _ in weighed)]
        for count in range(sum(each.number for each in supply) + 1, len(weighed) + 1):
            # A bin holds the most of the `count` largest crowds when it takes the smallest of them.
            held = [
                count - bisect_right(sums, sums[count] - each.capacity - 1, hi=count)
                for each in supply
            ]
            if count > sum(most * each.number for most, each in zip(held, supply, strict=True)):
                bins = (b._replace(most=most) for most, b in zip(held, supply, strict=True))
                yield replace(shortage(weighed[:count]), supply=tuple(bins))

    def _partings(self) -> Iterator[tuple[Fraction, bool]]:
        """No rate at all, and the least that is too much for each class of links."""
        rates = {stream.rate for stream in self._problem.streams}
        widths = set(map(bandwidth_of, self._floor.link_classes))
        least = {min((r for r in rates if r > width), default=Fraction(0)) for width in widths}
        for rate in sorted({Fraction(0), *least}):
            yield rate, False
            if any(each.one_way for each in self._floor.link_classes):
                yield rate, True

    def _tied(self, rate: Fraction, is_both_ways: bool) -> Iterator[Argument]:
        if (parts := parts_of(self._db, self._floor, rate, is_both_ways)) is None:
            return
        problem, hosting = self._problem, self._hosting
        graph: dict[int, list[int]] = {unit: [] for unit in range(len(hosting.units))}
        for stream in problem.streams:
            if stream.rate >= rate:
                graph[hosting.unit_of[stream.writer]] += (
                    hosting.unit_of[r] for r in stream.readers
                )
        pins = {hosting.unit_of[pin.process]: (at, pin.tile) for at, pin in problem.pins()}
        distinct = list({frozenset(each.items()): each for each in parts.contents}.values())
        for units in map(sorted, joined_sets(graph, is_both_ways)):
            if len(units) < 2:
                continue
            members = [process for unit in units for process in hosting.units[unit]]
            tie = _tie(problem, members, rate, is_both_ways)
            held = sorted(pins[unit] for unit in units if unit in pins)
            for pin, tile in held[1:]:
                if parts.are_apart(held[0][1], tile):
                    yield Severed((held[0][0], pin), tie)
            allowed = [parts.contents[parts.number(held[0][1])]] if held else distinct
            shape = Shortage((), ONE_TILE, problem.grid, tie=tie)
            yield from self._shortages(members, shape, partial(_most_in, allowed))


def _tie(problem: Problem, members: Sequence[int], rate: Fraction, is_both_ways: bool) -> Tie:
    inside = set(members)
    touching = sorted({at for member in members for at in problem.streams_of[member]})
    streams = (
        at
        for at in touching
        if (stream := problem.streams[at]).rate >= rate
        if stream.writer in inside and not inside.isdisjoint(stream.readers)
    )
    return Tie(tuple(sorted(members)), tuple(streams), rate, is_both_ways)


def _most_in(parts: Sequence[Counter[int]], kinds: Kinds) -> int:
    return max(sum(part[kind] for kind in kinds) for part in parts)
