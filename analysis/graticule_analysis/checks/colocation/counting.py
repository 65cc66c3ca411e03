"""Arguments that refute a problem without any search."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate

from graticule_analysis.checks.colocation.problem import (
    AXES,
    ONE_TILE,
    Alignment,
    Extent,
    Problem,
)


class Resource(StrEnum):
    """Named as the chip's setting is."""

    SLOTS = "slots"
    MEMORY = "memory"

    def needed(self, problem: Problem, processes: Sequence[int]) -> int:
        if self is Resource.SLOTS:
            return len(processes)
        return sum(problem.sizes[process] for process in processes)

    def offered(self, problem: Problem, extent: Extent) -> int:
        return extent[0] * extent[1] * (problem.slots if self is Resource.SLOTS else problem.memory)


@dataclass(frozen=True, slots=True)
class Shortage:
    """Each crowd must fit in one bin, and all in one window, which has too little for them."""

    crowds: tuple[tuple[int, ...], ...]
    bin: Extent
    window: Extent
    resource: Resource
    group: int | None = None  # the clause whose window it is, unless that is a line or the chip
    most: int | None = None  # crowds that a bin can hold, where it is not their sum that is short

    @property
    def bins(self) -> int:
        return (self.window[0] // self.bin[0]) * (self.window[1] // self.bin[1])

    @property
    def processes(self) -> list[int]:
        return sorted(process for crowd in self.crowds for process in crowd)


@dataclass(frozen=True, slots=True)
class Outside:
    pin: int


@dataclass(frozen=True, slots=True)
class Apart:
    """Two pins lie further apart on an axis than their processes may."""

    pins: tuple[int, int]
    axis: int
    span: int  # the columns or rows that the processes must lie within


Argument = Shortage | Outside | Apart


def refutation(problem: Problem) -> Argument | None:
    return next(_arguments(problem), None)


def _arguments(problem: Problem) -> Iterator[Argument]:
    yield from (Outside(index) for index, pin in problem.pins() if not problem.holds(pin.tile))
    alignment = Alignment(problem)
    yield from _spread_pins(problem, alignment)
    for candidate in _candidates(problem, alignment):
        for resource in Resource:
            if found := _shortage(problem, replace(candidate, resource=resource)):
                yield found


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


def _candidates(problem: Problem, alignment: Alignment) -> Iterator[Shortage]:
    """Where a shortage might be, the smallest windows first."""

    def within(members: Sequence[int], window: Extent, group: int | None = None) -> Shortage:
        crowds = tuple(alignment.units[unit] for unit in alignment.units_among(members))
        return Shortage(crowds, ONE_TILE, window, Resource.SLOTS, group)

    everyone = range(len(problem.sizes))
    for unit in alignment.units:
        if len(unit) > 1 or problem.sizes[unit[0]] > problem.memory:
            yield within(unit, ONE_TILE)
    for index, group in problem.groups():
        yield within(group.members, group.extent, index)
    shapes = (1, problem.grid[1]), (problem.grid[0], 1)
    lines = [
        tuple(line for line in alignment.lines[axis].sets(everyone) if len(line) > 1)
        for axis in AXES
    ]
    for axis in AXES:
        yield from (within(line, shapes[axis]) for line in lines[axis])
    yield within(everyone, problem.grid)
    for axis in AXES:
        yield Shortage(lines[axis], shapes[axis], problem.grid, Resource.SLOTS)


def _shortage(problem: Problem, candidate: Shortage) -> Shortage | None:
    resource = candidate.resource
    weighed = [(resource.needed(problem, crowd), crowd) for crowd in candidate.crowds]
    if sum(weight for weight, _ in weighed) > resource.offered(problem, candidate.window):
        return replace(candidate, crowds=tuple(crowd for weight, crowd in weighed if weight))
    weighed.sort(key=lambda pair: -pair[0])
    sums = [0, *accumulate(weight for weight, _ in weighed)]
    capacity, bins = resource.offered(problem, candidate.bin), candidate.bins
    for count in range(bins + 1, len(weighed) + 1):
        # A bin holds the most of the `count` largest crowds when it takes the smallest of them.
        most = count - bisect_right(sums, sums[count] - capacity - 1, hi=count)
        if count > most * bins:
            return replace(candidate, crowds=tuple(c for _, c in weighed[:count]), most=most)
    return None
