"""The whole of a small problem, as a question for Z3."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice

from graticule_analysis.checks.colocation import formulas
from graticule_analysis.checks.colocation.formulas import at, fits, together
from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.checks.colocation.survey import boxes_of
from graticule_analysis.hardware.floor import Arc, Box, Kind, Tile, limit
from graticule_analysis.smtlib import declaration, every, int_sum, some
from graticule_analysis.solver import Assertion, Obligation
from graticule_language.chips.fabric import LinkKind
from graticule_language.query import Database

Model = Iterable[tuple[str, Fraction]]

_BUDGET = 10_000_000
_MOST_PROCESSES = 48
_MOST_TERMS = 4_000  # rectangles times processes, and links times streams


class Search:
    """Over some processes, which include all that the clauses name.

    The links of a large chip are left out, so only a refutation is then final.
    """

    def __init__(self, db: Database, problem: Problem, processes: Sequence[int]) -> None:
        self._problem, self._floor, self._processes = problem, problem.floor, processes
        self._streams = dict(problem.streams_among(processes))
        kinds = sorted({kind for process in processes for kind in problem.hosts[process]})
        self._boxes = {kind: boxes_of(db, self._floor, kind) for kind in kinds}

    @property
    def is_small(self) -> bool:
        count, boxes = len(self._processes), sum(map(len, self._boxes.values()))
        return 0 < count <= _MOST_PROCESSES and count * boxes <= _MOST_TERMS

    @cached_property
    def _arcs(self) -> list[Arc] | None:
        """None if there are too many."""
        most = _MOST_TERMS // max(1, len(self._streams))
        arcs = (arc for tile in self._floor.tiles() for arc in self._floor.exits(tile))
        found = list(islice(arcs, most + 1))
        return found if max(len(found), self._floor.nodes) <= most else None

    @property
    def _routed_arcs(self) -> list[Arc] | None:
        return self._arcs if self._problem.is_routed else None

    def obligation(self) -> Obligation:
        """Satisfiable if the processes can be placed."""
        problem, processes = self._problem, self._processes
        declarations = formulas.coordinates(problem, processes)
        declarations += (
            f"(define-fun kind{kind} ((x Int) (y Int)) Bool {some(map(_inside, boxes))})"
            for kind, boxes in self._boxes.items()
        )
        stated = [
            some(f"(kind{kind} x{each} y{each})" for kind in sorted(problem.hosts[each]))
            for each in processes
        ]
        stated += self._capacities()
        if self._streams and not (self._floor.shares_memory and self._arcs is None):
            stated += self._ports()
        if (arcs := self._routed_arcs) is not None:
            stated += self._routing(arcs, declarations)
        if self._floor.is_uniform and not (problem.clauses or problem.streams):
            # Tiles are then interchangeable, so the largest processes may as well take the first.
            largest = sorted(processes, key=lambda process: -problem.sizes[process])
            stated += (
                f"(<= (+ x{process} (* {problem.grid[0]} y{process})) {rank})"
                for rank, process in enumerate(largest)
            )
        assertions = *map(Assertion, stated), *formulas.clauses(problem)
        return Obligation("QF_LIA", "\n".join(declarations), assertions, _BUDGET, wants_model=True)

    def _at_most(self, process: int, used: str, most: int, has: Callable[[Kind], float]) -> str:
        """`used`, which cannot exceed `most`, is within what the process's node has."""
        kinds = sorted(self._problem.hosts[process])
        short = {kind: has(self._floor.kinds[kind]) for kind in kinds}
        return every(
            f"(=> (kind{kind} x{process} y{process}) (<= {used} {offered}))"
            if len(kinds) > 1
            else f"(<= {used} {offered})"
            for kind, offered in short.items()
            if offered < most
        )

    def _capacities(self) -> Iterator[str]:
        """A tile's load is checked at its first process, whose companions all come later."""
        sizes, hosts = self._problem.sizes, self._problem.hosts
        for position, process in enumerate(self._processes):
            companions = []
            for other in self._processes[position + 1 :]:
                common = (self._floor.kinds[kind] for kind in hosts[process] & hosts[other])
                if any(k.slots > 1 and k.memory >= sizes[process] + sizes[other] for k in common):
                    companions.append((together(process, other), sizes[other]))
                else:
                    yield f"(not {together(process, other)})"
            slots = int_sum((1, *(f"(ite {shares} 1 0)" for shares, _ in companions)))
            yield self._at_most(process, slots, len(companions) + 1, lambda kind: kind.slots)
            held = int_sum((sizes[process], *(f"(ite {s} {size} 0)" for s, size in companions)))
            most = sizes[process] + sum(size for _, size in companions)
            yield self._at_most(process, held, most, lambda kind: kind.memory)

    def _ports(self) -> Iterator[str]:
        arcs = (self._arcs or ()) if self._floor.shares_memory else ()
        shared = [arc for arc in arcs if arc.link_class.kind is LinkKind.SHARED_MEMORY]

        def far(writer: int, reader: int) -> str:
            near = (f"(and {at(writer, arc.start)} {at(reader, arc.end)})" for arc in shared)
            return f"(not {some((together(writer, reader), *near))})"

        streams = list(self._streams.values())
        for each in self._processes:
            read = (
                some(f"(and {together(each, r)} {far(s.writer, r)})" for r in s.readers)
                for s in streams
            )
            written = (
                f"(and {together(each, s.writer)} {some(far(s.writer, r) for r in s.readers)})"
                for s in streams
            )
            for crossing, has in ((read, _fan_in), (written, _fan_out)):
                if any(has(kind) < len(streams) for kind in self._floor.kinds):
                    used = int_sum(f"(ite {formula} 1 0)" for formula in crossing)
                    yield self._at_most(each, used, len(streams), has)

    def _routing(self, arcs: Sequence[Arc], declarations: list[str]) -> list[str]:
        """A stream is at a node if its writer is, or if it comes from one of a lower rank."""
        nodes = {tile: number for number, tile in enumerate(self._floor.tiles())}
        entries, pools = defaultdict(list), defaultdict(list)
        for number, arc in enumerate(arcs):
            entries[arc.end].append((number, nodes[arc.start]))
            pools[arc.pool].append(number)
        stated = []
        for s, stream in self._streams.items():
            declarations += (declaration(f"uses{s}_{a}", "Bool") for a in range(len(arcs)))
            declarations += (declaration(f"has{s}_{n}", "Bool") for n in nodes.values())
            declarations += (declaration(f"rank{s}_{n}", "Int") for n in nodes.values())
            for tile, n in nodes.items():
                ways = (f"uses{s}_{a}" for a, _ in entries[tile])
                stated.append(f"(=> has{s}_{n} {some((at(stream.writer, tile), *ways))})")
                stated.append(f"(=> {some(at(r, tile) for r in stream.readers)} has{s}_{n})")
                stated += (
                    f"(=> uses{s}_{a} (and has{s}_{m} (< rank{s}_{m} rank{s}_{n})))"
                    for a, m in entries[tile]
                )
        for numbers in pools.values():
            arc = arcs[numbers[0]]
            users = {s: some(f"uses{s}_{a}" for a in numbers) for s in self._streams}
            if arc.lanes < len(users):
                stated.append(fits(((each, 1) for each in users.values()), (arc.lanes,)))
            rates = [(each, self._streams[s].rate) for s, each in users.items()]
            if arc.bandwidth < sum(rate for _, rate in rates):
                stated.append(fits(rates, (arc.bandwidth,)))
        return stated

    def tiles_in(self, model: Model) -> dict[int, Tile]:
        values = dict(model)
        return {
            each: (int(values.get(f"x{each}", 0)), int(values.get(f"y{each}", 0)))
            for each in self._processes
        }

    def routes_in(self, model: Model) -> tuple[Route, ...] | None:
        """None unless the search was over every process and link."""
        arcs = self._routed_arcs
        if arcs is None or len(self._processes) < len(self._problem.sizes):
            return None
        values, tiles, routes = dict(model), self.tiles_in(model), []
        for s, stream in self._streams.items():
            arrivals = {arc.end: arc for a, arc in enumerate(arcs) if values.get(f"uses{s}_{a}")}
            route: dict[Tile, Arc] = {}
            for reader in stream.readers:
                branch, tile = [], tiles[reader]
                while tile != tiles[stream.writer] and tile not in route:
                    branch.append(arrivals[tile])
                    tile = branch[-1].start
                route.update((arc.end, arc) for arc in reversed(branch))
            routes.append(tuple(route.values()))
        return tuple(routes)


def _inside(box: Box) -> str:
    (left, top), (right, bottom) = box
    return f"(and (<= {left} x {right}) (<= {top} y {bottom}))"


def _fan_in(kind: Kind) -> float:
    return limit(kind.node_class.fan_in)


def _fan_out(kind: Kind) -> float:
    return limit(kind.node_class.fan_out)
