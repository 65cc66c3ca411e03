"""What is to be laid out, and its reduction to junctions and the threads between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Clause
from graticule_analysis.hardware.floor import Tile
from graticule_language.policies import Spacing


@dataclass(frozen=True, slots=True)
class Board:
    tiles: tuple[Tile, ...]
    neighbours: tuple[tuple[int, ...], ...]  # by their numbers in `tiles`
    pins: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    board: Board
    stations: int
    links: tuple[tuple[int, int], ...]
    pins: frozenset[int]  # the stations that need one; each has a single link
    clauses: tuple[Clause, ...] = ()
    spacings: tuple[Spacing, ...] = ()


@dataclass(frozen=True, slots=True)
class Arrangement:
    tiles: tuple[Tile, ...]  # for each station
    paths: tuple[tuple[Tile, ...], ...]  # for each link, from its start to its end


class Thread(NamedTuple):
    """Links in a row, from a junction to another or to a pin. Any long enough path will do."""

    stations: tuple[int, ...]
    links: tuple[int, ...]
    least: int  # hops
    ends_at_pin: bool


def threads_of(problem: Problem) -> tuple[list[int], list[Thread]]:
    """The junctions, which are the only stations whose nodes are searched for, and the threads."""
    around: list[list[int]] = [[] for _ in range(problem.stations)]
    for number, ends in enumerate(problem.links):
        for station in ends:
            around[station].append(number)
    bound = {member for clause in problem.clauses for member in clause.members}
    bound.update(member for each in problem.spacings for member in each[:2])
    junctions = {
        station
        for station, links in enumerate(around)
        if station in bound or (len(links) != 2 and station not in problem.pins)
    }
    while True:
        rows = _rows(problem, around, junctions)
        reached = junctions.union(*(stations for stations, _ in rows))
        loops = [
            stations[len(stations) // 2] for stations, _ in rows if stations[0] == stations[-1]
        ]
        missed = sorted(set(range(problem.stations)) - reached, key=lambda s: (len(around[s]), s))
        if not loops and not missed:
            break
        junctions.update(loops or missed[:1])
    threads, direct = [], Counter[frozenset[int]]()
    for stations, links in rows:
        direct[frozenset(stations)] += 1  # neighbours have only one link between them
        least = len(links) if direct[frozenset(stations)] == 1 else 2
        threads.append(Thread(stations, links, least, stations[-1] not in junctions))
    return sorted(junctions), threads


def _rows(
    problem: Problem, around: Sequence[Sequence[int]], junctions: set[int]
) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    rows, seen = [], set[int]()
    for junction in sorted(junctions):
        for first in around[junction]:
            if first in seen:
                continue
            stations, links = [junction], [first]
            while True:
                station = sum(problem.links[links[-1]]) - stations[-1]
                stations.append(station)
                if station in junctions or station in problem.pins:
                    break
                links.append(sum(around[station]) - links[-1])
            seen.update(links)
            rows.append((tuple(stations), tuple(links)))
    return rows


def arrangement(
    problem: Problem,
    sites: dict[int, int],
    threads: Sequence[Thread],
    paths: Sequence[Sequence[int]],
) -> Arrangement:
    """The nodes that a thread has to spare go next to a pin, so that kernels stay together."""
    tiles = problem.board.tiles
    placed = {station: tiles[site] for station, site in sites.items()}
    routes: dict[int, tuple[Tile, ...]] = {}
    for thread, path in zip(threads, paths, strict=True):
        stops = [*range(len(thread.links)), len(path) - 1]
        for at, link in enumerate(thread.links):
            route = tuple(tiles[each] for each in path[stops[at] : stops[at + 1] + 1])
            placed[thread.stations[at + 1]] = route[-1]
            routes[link] = route if problem.links[link][0] == thread.stations[at] else route[::-1]
    return Arrangement(
        tuple(placed[station] for station in range(problem.stations)),
        tuple(routes[link] for link in range(len(problem.links))),
    )
