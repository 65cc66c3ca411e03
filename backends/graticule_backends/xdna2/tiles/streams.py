"""Gives each port a shim, and each FIFO that DMAs move a circuit of its own.

No two circuits share a stream port or an arbiter, so none can hold up another.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Problem, Stream
from graticule_analysis.checks.colocation.room import Route, routed
from graticule_analysis.hardware.floor import AXES, Tile
from graticule_backends.xdna2.tiles.array import Load, Role, total
from graticule_backends.xdna2.tiles.modes import Mode
from graticule_backends.xdna2.tiles.puzzle import Puzzle


class Circuits(NamedTuple):
    ends: tuple[tuple[Tile, ...], ...]  # for each flow
    routes: tuple[Route, ...]  # likewise; that of a shared FIFO is the link between the two


class Cut(NamedTuple):
    """More flows cross from one column or row to the next than it has stream ports."""

    axis: int
    start: int
    end: int
    flows: tuple[int, ...]
    ports: float


def circuits(
    puzzle: Puzzle, tiles: Mapping[int, Tile], modes: Mapping[int, Mode]
) -> Circuits | None:
    """None if none were found, though there may be some."""
    if (ends := _with_shims(puzzle, tiles, modes)) is None:
        return None
    stops: list[Tile] = []
    streams = []
    for index, own in enumerate(ends):
        if modes[index].home is None:
            readers = tuple(range(len(stops) + 1, len(stops) + len(own)))
            streams.append(Stream(index, len(stops), readers, Fraction(0)))
            stops += own
    problem = Problem(puzzle.array.switches, (0,) * len(stops), (), (), tuple(streams), True)
    if (found := routed(problem, stops)) is None:
        return None
    routes = {stream.channel: route for stream, route in zip(streams, found, strict=True)}
    for index, (writer, reader, *_) in enumerate(ends):
        if index not in routes:
            reaches = puzzle.array.reaches
            arc = reaches.get((writer, reader)) or reaches.get((reader, writer))
            routes[index] = (arc._replace(start=writer, end=reader),) if arc else ()
    return Circuits(ends, tuple(routes[index] for index in range(len(ends))))


def _with_shims(
    puzzle: Puzzle, tiles: Mapping[int, Tile], modes: Mapping[int, Mode]
) -> tuple[tuple[Tile, ...], ...] | None:
    array, found = puzzle.array, []
    used: defaultdict[Tile, Load] = defaultdict(Load)
    for index, flow in enumerate(puzzle.flows):
        columns, own = [tiles[task][0] for task in flow.tasks], []
        for end, load in zip(flow.ends, modes[index].loads, strict=True):
            if end.task is not None:
                own.append(tiles[end.task])
                continue
            after = {shim: total([used[shim], load]) for shim in array.tiles[Role.SHIM]}
            free = [shim for shim in after if fits(after[shim], array.limits[shim])]
            if not free:
                return None
            own.append(min(free, key=lambda shim: sum(abs(shim[0] - x) for x in columns)))
            used[own[-1]] = after[own[-1]]
        found.append(tuple(own))
    return tuple(found)


def fits(load: Load, limits: Load) -> bool:
    return all(need <= has for need, has in zip(load, limits, strict=True))


def overloaded_cut(puzzle: Puzzle, tiles: Mapping[int, Tile], flows: Sequence[int]) -> Cut | None:
    """Of flows that DMAs must move. A port counts among rows, as any column may have its shim."""
    switches = puzzle.array.switches
    for axis in AXES:
        ports: Counter[tuple[int, int]] = Counter()
        for arc in (each for tile in puzzle.array.classes for each in switches.entries(tile)):
            ports.update(dict.fromkeys(_steps(arc.start[axis], arc.end[axis]), arc.lanes))
        crossing: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index in flows:
            tasks = [end.task for end in puzzle.flows[index].ends]
            at = [Role.SHIM.value if task is None else tiles[task][axis] for task in tasks]
            if axis or None not in tasks:
                for step in {each for end in at[1:] for each in _steps(at[0], end)}:
                    crossing[step].append(index)
        for step, own in sorted(crossing.items()):
            if len(own) > ports[step]:
                return Cut(axis, *step, tuple(own), ports[step])
    return None


def _steps(start: int, end: int) -> list[tuple[int, int]]:
    step = 1 if start < end else -1
    return [(at, at + step) for at in range(start, end, step)]
