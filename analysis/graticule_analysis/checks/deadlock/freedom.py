"""That a model of exact schedules never deadlocks, as a question for the solver.

A run is taken only as a hint. What each node does next is read afresh from its schedule, and the
solver confirms that every step of the run is allowed, that it ends with some nodes having done a
lap that they can do for ever, and that the rest have stopped without a knot.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from graticule_analysis.checks.deadlock.execution import Repetition, Transfer
from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.obligations import Claim, certificate, declared
from graticule_analysis.checks.deadlock.schedule import NO_PORT, Schedule, Tail
from graticule_analysis.checks.deadlock.verdict import Completed
from graticule_analysis.checks.deadlock.wiring import End, links
from graticule_analysis.solver import Assertion, Obligation, Status, joined

_MOST_ORDERED = 48  # events, for which the solver finds an order by itself
_LONG_LOG = 4_000
_MOST_SEARCHED = 64  # runs in all the schedules


def freedom(run: Completed) -> Iterator[Claim]:
    """The ways to prove it, cheapest first. One is enough."""
    outcome, ending = run.outcome, _Ending(run)
    if sum(outcome.positions) <= _MOST_ORDERED:
        times = (f"t{n}_{e}" for n, count in enumerate(outcome.positions) for e in range(count))
        declarations = f"{declared(times, 'Int')}\n{ending.declarations()}"
        formulas = (*_orderings(run), *ending.formulas())
        text = "the port events can be ordered, up to a lap that repeats or a stop without a knot"
        yield Claim(text, certificate(declarations, formulas), Status.SAT)
        return
    is_simple = sum(len(schedule.runs) for schedule in run.model.schedules) <= _MOST_SEARCHED
    if (outcome.log is None or len(outcome.log) > _LONG_LOG) and is_simple and all(outcome.laps):
        text = "no positions in the nodes' schedules make a cycle of waits"
        yield Claim(text, _some_knot(run.model), Status.UNSAT)
    if outcome.log is not None:
        formulas = (
            *_Replay(run.model).formulas(outcome.log, outcome.positions),
            *ending.formulas(),
        )
        text = "each transfer is allowed, up to a lap that repeats or a stop without a knot"
        yield Claim(text, certificate(ending.declarations(), formulas), Status.SAT)


def _orderings(run: Completed) -> Iterator[str]:
    """`t2_5` is when node 2 completes its event 5. `false` stands for a missing event."""
    reached: defaultdict[End, list[int]] = defaultdict(list)
    for node, (schedule, count) in enumerate(
        zip(run.model.schedules, run.outcome.positions, strict=True)
    ):
        yield from (f"(< t{node}_{a} t{node}_{b})" for a, b in pairwise(range(count)))
        for event, port in enumerate(islice(schedule.ports(), count + 1)):
            reached[End(node, port)].append(event)

    def times(end: End) -> list[str]:
        return [
            f"t{end.process}_{e}" for e in reached[end] if e < run.outcome.positions[end.process]
        ]

    for wire, writer, reader in links(run.model.wires):
        depth = run.model.wires[wire].depth
        sends, receives = times(writer), times(reader)
        for number, send in enumerate(sends[depth:]):
            yield f"(< {receives[number]} {send})" if number < len(receives) else "false"
        for number, receive in enumerate(receives):
            if number >= len(sends if depth else reached[writer]):
                yield "false"
            elif depth:
                yield f"(< {sends[number]} {receive})"
            elif offer := reached[writer][number]:
                yield f"(< t{writer.process}_{offer - 1} {receive})"


class _Checked(NamedTuple):
    wire: int
    before: tuple[int, ...]  # the values that the writer, and then each reader, had moved
    after: tuple[int, ...]
    offered: int  # 1 if the writer then waits at a rendezvous


class _Replay:
    """Follows a log through the schedules."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._positions = [0] * len(model.schedules)
        self._ends = [(wire.writer, *wire.readers) for wire in model.wires]
        self._moved = [(0,) * len(ends) for ends in self._ends]
        self._recent: list[_Checked] = []

    def formulas(self, log: Sequence[Transfer | Repetition], last: Sequence[int]) -> Iterator[str]:
        for entry in log:
            if isinstance(entry, Repetition):
                yield from self._repetition(self._recent[-entry.length :], entry.times)
                self._recent.clear()
            else:
                yield from self._transfer(entry[0], (entry[1], *entry[2]))
        yield from (f"(= {a} {b})" for a, b in zip(self._positions, last, strict=True))

    def _transfer(self, wire: int, after: tuple[int, ...]) -> Iterator[str]:
        """Each node that moves stays on this wire throughout, so only the result need fit."""
        schedules, positions, before = self._model.schedules, self._positions, self._moved[wire]
        for (node, port), then, now in zip(self._ends[wire], before, after, strict=True):
            if now != then:
                _, current, left = schedules[node].locate(positions[node])
                yield f"(<= 0 (- {now} {then}) {left if current == port else 0})"
                positions[node] += now - then
        depth, (writer, port), _ = self._model.wires[wire]
        offered = int(depth == 0 and schedules[writer].locate(positions[writer])[1] == port)
        self._moved[wire] = after
        self._recent.append(_Checked(wire, before, after, offered))
        yield from self._fits(wire, after, offered)

    def _fits(self, wire: int, moved: Sequence[int], offered: int) -> Iterator[str]:
        depth, sent = self._model.wires[wire].depth, moved[0]
        for taken in set(moved[1:]):
            yield f"(<= (- {sent} {depth}) {taken} (+ {sent} {offered}))"

    def _repetition(self, window: Sequence[_Checked], times: int) -> Iterator[str]:
        """Counts grow evenly, so what fits the first time and the last fits in between."""
        firsts = {each.wire: each.before for each in reversed(window)}
        strides: Counter[int] = Counter()
        shifts = {}
        for wire, first in firsts.items():
            growth = [now - then for now, then in zip(self._moved[wire], first, strict=True)]
            shifts[wire] = [times * each for each in growth]
            for (node, _), each in zip(self._ends[wire], growth, strict=True):
                strides[node] += each

        def shifted(wire: int, moved: Sequence[int]) -> tuple[int, ...]:
            return tuple(map(sum, zip(moved, shifts[wire], strict=True)))

        for wire, _, after, offered in window:
            yield from self._fits(wire, shifted(wire, after), offered)
        for wire in firsts:
            self._moved[wire] = shifted(wire, self._moved[wire])
        for node, stride in (+strides).items():
            alike = self._model.schedules[node].repeats_for(self._positions[node] - stride, stride)
            yield f"(< (* {times} {stride}) {alike})"
            self._positions[node] += times * stride


class _Ending:
    """A stopped node has a higher `rank` than any that it waits for, so they form no cycle."""

    def __init__(self, run: Completed) -> None:
        self._model, self._positions, self._laps = (
            run.model,
            run.outcome.positions,
            run.outcome.laps,
        )
        self._stopped = [node for node, lap in enumerate(self._laps) if not lap]

    def declarations(self) -> str:
        ranks = declared((f"rank{node}" for node in self._stopped), "Int")
        return f"{ranks}\n{declared((f'ended{node}' for node in self._stopped), 'Bool')}"

    def formulas(self) -> Iterator[str]:
        schedules, cycles = self._model.schedules, [0] * len(self._laps)
        for node, (schedule, lap) in enumerate(zip(schedules, self._laps, strict=True)):
            if lap:
                cycles[node] = lap // schedule.cycle_events
                yield f"(= (* {cycles[node]} {schedule.cycle_events}) {lap})"
                yield f"(<= (+ {schedule.prefix_events} {lap}) {self._positions[node]})"
        for _, *ends in links(self._model.wires):
            sent, taken = (f"(* {cycles[n]} {schedules[n].cycle_rates[port]})" for n, port in ends)
            yield f"(= {sent} {taken})"
        if self._stopped:
            yield from self._stops()

    def _stops(self) -> Iterator[str]:
        schedules, counts = self._model.schedules, self._model.counts_at(self._positions)
        ports = [each.locate(at)[1] for each, at in zip(schedules, self._positions, strict=True)]
        reasons: dict[int, list[str]] = {node: [] for node in self._stopped}
        ends = {
            node: str(ports[node] == NO_PORT and schedules[node].tail is Tail.ENDS).lower()
            for node in self._stopped
        }
        for wire, writer, reader in links(self._model.wires):
            depth = self._model.wires[wire].depth
            sent, taken = (counts[node][port] for node, port in (writer, reader))
            offered = int(depth == 0 and ports[writer.process] == writer.port)
            full, empty = f"(>= {sent} (+ {taken} {depth}))", f"(>= {taken} (+ {sent} {offered}))"
            for (node, port), (other, _), waits in (
                (writer, reader, full),
                (reader, writer, empty),
            ):
                if node in reasons and ports[node] == port:
                    reasons[node].append(waits)
                    if other in reasons:
                        yield f"(=> {waits} (< rank{other} rank{node}))"
                        if waits is full:
                            yield f"(=> {waits} (not ended{other}))"
                        else:
                            ends[node] = f"ended{other}"
        for node in self._stopped:
            yield f"(= ended{node} {ends[node]})"
            if ports[node] != NO_PORT:
                yield joined("or", reasons[node], "false")


def _some_knot(model: Model) -> Obligation:
    """Satisfiable if some nodes can each be put at an event that waits for another of them.

    Its size does not depend on the rates. It is for nodes that never end.
    """
    names: list[str] = []
    formulas: list[str] = []
    for node, schedule in enumerate(model.schedules):
        ports = sorted({run.port for run in schedule.runs})
        names += (f"{name}{node}" for name in ("cycles", "done", "port"))
        names += (f"moved{node}_{port}" for port in ports)
        formulas.append(joined("or", _places_in(schedule, node, ports), "false"))
    reasons: list[list[str]] = [[] for _ in model.schedules]
    for wire, (writer, out), (reader, into) in links(model.wires):
        sent, taken = (
            name if name in names else "0"
            for name in (f"moved{writer}_{out}", f"moved{reader}_{into}")
        )
        sends, takes = f"(= port{writer} {out})", f"(= port{reader} {into})"
        depth = model.wires[wire].depth
        full = f"(>= {sent} (+ {taken} {depth}))"
        empty = f"(>= {taken} (+ {sent} (ite {sends} {int(depth == 0)} 0)))"
        reasons[writer].append(f"(and {sends} (not {takes}) {full} stuck{reader})")
        reasons[reader].append(f"(and {takes} {empty} stuck{writer})")
    stuck = [f"stuck{node}" for node in range(len(reasons))]
    formulas.append(joined("or", stuck, "false"))
    for name, causes in zip(stuck, reasons, strict=True):
        formulas.append(f"(=> {name} {joined('or', causes, 'false')})")
    declarations = f"{declared(names, 'Int')}\n{declared(stuck, 'Bool')}"
    return Obligation("QF_LIA", declarations, tuple(map(Assertion, formulas)))


def _places_in(schedule: Schedule, node: int, ports: Sequence[int]) -> Iterator[str]:
    """For each run, that the node is in it, with `done` of its events behind it."""
    earlier: Counter[int] = Counter()
    for index, (current, length) in enumerate(schedule.runs):
        relation = "=" if index < len(schedule.prefix) else "<="
        counts = " ".join(
            f"(= moved{node}_{port} (+ (* {schedule.cycle_rates[port]} cycles{node})"
            f" {earlier[port]} {f'done{node}' if port == current else 0}))"
            for port in ports
        )
        yield (
            f"(and (= port{node} {current}) ({relation} 0 cycles{node}) "
            f"(<= 0 done{node} {length - 1}) {counts})"
        )
        earlier[current] += length
