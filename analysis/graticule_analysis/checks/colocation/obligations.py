"""What Z3 confirms without a search: an argument against a problem, or a placement for it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from math import inf

from graticule_analysis.checks.colocation import formulas
from graticule_analysis.checks.colocation.arguments import (
    Argument,
    Bar,
    Cut,
    Homeless,
    Outside,
    Severed,
    Shortage,
    Tie,
    Unable,
)
from graticule_analysis.checks.colocation.formulas import NAMES, at, fits, within
from graticule_analysis.checks.colocation.problem import Alignment, Problem
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.hardware.floor import AXES, ONE_TILE, Amount, Arc, Tile
from graticule_analysis.smtlib import declaration, definition, every, int_sum, integer, some
from graticule_analysis.solver import Assertion, Obligation

_BUDGET = 200_000_000  # for questions that take no search, however long they are


def refuting(problem: Problem, argument: Argument) -> Obligation:
    """Unsatisfiable if the clauses lead to the argument's premise and its arithmetic is right."""
    lemmas = _Lemmas(problem)
    stated = list(map(Assertion, lemmas.of(argument)))
    processes = sorted({*problem.constrained(), *lemmas.processes})
    declarations = "\n".join((*formulas.coordinates(problem, processes), *lemmas.declarations))
    assertions = Assertion(formulas.on_grid(problem, processes)), *stated
    return Obligation("QF_LIA", declarations, (*assertions, *formulas.clauses(problem)), _BUDGET)


class _Lemmas:
    """What any placement implies, by what the chip has."""

    def __init__(self, problem: Problem) -> None:
        self.processes: set[int] = set()
        self.declarations: list[str] = []
        self._problem = problem
        self._pins = dict(problem.pins())

    def of(self, argument: Argument) -> Iterator[str]:
        match argument:
            case Outside(pin):
                yield f"(not {at(*self._pins[pin])})"
            case Homeless(processes, _, bars):
                premise = every((*self._shared([processes]), *self._pinned(processes)))
                yield f"(=> {premise} {some(map(_cleared, bars))})"
            case Shortage():
                yield from self._shortage(argument)
            case Severed(pins, tie):
                yield from self._tied(tie)
                first, second = (self._pins[pin] for pin in pins)
                parts = f"(distinct part{first.process} part{second.process})"
                yield f"(=> (and {at(*first)} {at(*second)}) {parts})"
            case Cut():
                yield from self._cut(argument)

    def _shared(self, crowds: Iterable[Sequence[int]]) -> Iterator[str]:
        for crowd in crowds:
            self.processes.update(crowd)
            yield from within(self._problem, crowd, ONE_TILE)

    def _pinned(self, processes: Iterable[int]) -> Iterator[str]:
        """On a chip whose nodes are all alike, no argument but a cut cares where they are."""
        chosen = set(processes)
        if self._problem.streams or not self._problem.floor.is_uniform:
            yield from (at(*pin) for pin in self._pins.values() if pin.process in chosen)

    def _shortage(self, shortage: Shortage) -> Iterator[str]:
        problem, processes = self._problem, shortage.processes
        premise = list(self._pinned(shortage.tie.processes if shortage.tie else processes))
        if shortage.pin is not None:
            pin = self._pins[shortage.pin]
            processes = sorted({pin.process, *processes})
            premise.append(at(*pin))
        for members, extent, group in (
            (processes, shortage.window, shortage.group),
            *((crowd, shortage.bin, None) for crowd in shortage.crowds),
        ):
            if found := list(within(problem, members, extent, group)):
                self.processes.update(members)
                premise += found
        if shortage.tie:
            yield from self._tied(shortage.tie)
            premise += (f"(= part{processes[0]} part{each})" for each in processes[1:])
        yield f"(=> {every(premise)} {_enough(shortage)})"

    def _tied(self, tie: Tie) -> Iterator[str]:
        """Where links are one-way, parts are numbered so that none leads to an earlier one."""
        self.declarations += (declaration(f"part{each}", "Int") for each in tie.processes)
        relation, inside = "<=" if tie.is_both_ways else "=", set(tie.processes)
        for stream in (self._problem.streams[index] for index in tie.streams):
            readers = (each for each in stream.readers if each in inside)
            yield every(f"({relation} part{stream.writer} part{each})" for each in readers)
        for unit in self._units(inside):
            same = every(f"(= part{unit[0]} part{each})" for each in unit[1:])
            yield f"(=> {every(self._shared([unit]))} {same})"

    def _units(self, processes: set[int]) -> list[tuple[int, ...]]:
        return [u for u in Alignment(self._problem).units if u[1:] and u[0] in processes]

    def _cut(self, cut: Cut) -> Iterator[str]:
        ends = {end for chain in cut.chains for step in chain for end in step[1:]}
        if cut.is_whole_chip:
            units = (unit for unit in Alignment(self._problem).units if ends.intersection(unit))
            premise = every((*self._shared(units), *self._pinned(ends)))
            yield f"(=> {premise} {fits(((None, w) for w in cut.weights), cut.capacities)})"
            return
        self.processes |= ends
        self.declarations += (declaration(f"before{each}", "Bool") for each in sorted(ends))
        tiles, crossed = Alignment(self._problem).tiles(), []
        for chain in cut.chains:
            first, last = chain[0].writer, chain[-1].reader
            yield f"(=> {at(first, tiles[first])} before{first})"
            yield f"(=> {at(last, tiles[last])} (not before{last}))"
            crossed.append(some(f"(and before{w} (not before{r}))" for _, w, r in chain))
        yield fits(zip(crossed, cut.weights, strict=True), cut.capacities)


def _cleared(bar: Bar) -> str:
    if isinstance(bar, Unable):
        return "false"
    return fits(((None, need) for _, need in bar.needs), (bar.offered, bar.spared))


def _enough(shortage: Shortage) -> str:
    weights, supply = sorted(shortage.weights), shortage.supply
    if not shortage.is_crowded:
        offered = int_sum(f"(* {each.number} {each.capacity})" for each in supply)
        return f"(<= {int_sum(weights)} {offered})"
    held = int_sum(f"(* {each.number} {each.most})" for each in supply)
    one_more = (
        f"(<= {int_sum(weights[: (each.most or 0) + 1])} {each.capacity})" for each in supply
    )
    return some((f"(<= {len(weights)} {held})", *one_more))


def certifying(problem: Problem, tiles: Sequence[Tile], routes: Sequence[Route]) -> Obligation:
    """Satisfiable if this placement meets every clause, and overloads no node and no link."""
    values = {str(process): tile for process, tile in enumerate(tiles)}
    for index, group in problem.groups():
        columns, rows = zip(*(tiles[member] for member in group.members), strict=True)
        values[f"_from{index}"] = min(columns), min(rows)
    definitions = "\n".join(
        definition(f"{NAMES[axis]}{suffix}", "Int", integer(tile[axis]))
        for suffix, tile in values.items()
        for axis in AXES
    )
    loads = *_node_loads(problem, tiles), *_link_loads(problem, routes)
    assertions = formulas.on_grid(problem, range(len(tiles))), *loads
    stated = *map(Assertion, assertions), *formulas.clauses(problem)
    return Obligation("QF_LIA", definitions, stated, _BUDGET)


def _node_loads(problem: Problem, tiles: Sequence[Tile]) -> Iterator[str]:
    floor, hosted = problem.floor, defaultdict(list)
    for process, tile in enumerate(tiles):
        hosted[tile].append(process)
    read, written = defaultdict(set), defaultdict(set)
    for index, stream in enumerate(problem.streams):
        for reader in stream.readers:
            if not floor.is_near(tiles[stream.writer], tiles[reader]):
                written[tiles[stream.writer]].add(index)
                read[tiles[reader]].add(index)
    for tile, processes in hosted.items():
        if not all(problem.may_host(process, tile) for process in processes):
            yield "false"
        node = floor.kinds[floor.kind_at(tile) or 0].node_class
        loads = (
            ([len(processes)], node.slots),
            ([problem.sizes[process] for process in processes], node.memory),
            ([len(read[tile])], node.fan_in),
            ([len(written[tile])], node.fan_out),
        )
        limits = (f"(<= {int_sum(n)} {most})" for n, most in loads if most is not None)
        yield every((*(at(process, tile) for process in processes), *limits))


def _link_loads(problem: Problem, routes: Sequence[Route]) -> Iterator[str]:
    rates: defaultdict[Hashable, dict[int, Amount]] = defaultdict(dict)
    arcs: dict[Hashable, Arc] = {}
    for index, route in enumerate(routes):
        for arc in route:
            arcs[arc.pool], rates[arc.pool][index] = arc, problem.streams[index].rate
    for pool, arc in arcs.items():
        if arc.lanes < inf:
            yield f"(<= {len(rates[pool])} {arc.lanes})"
        if arc.bandwidth < inf and any(rates[pool].values()):
            yield fits(((None, rate) for rate in rates[pool].values()), (arc.bandwidth,))
