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
from graticule_analysis.checks.deadlock.obligations import Claim, certificate
from graticule_analysis.checks.deadlock.schedule import NO_PORT, Tail
from graticule_analysis.checks.deadlock.verdict import Completed
from graticule_analysis.checks.deadlock.wiring import End, links
from graticule_analysis.smtlib import declared, some
from graticule_analysis.solver import Status

_MOST_ORDERED = 48  # events, for which the solver finds an order by itself


def freedom(run: Completed) -> Claim | None:
    """None if the run was too long to keep."""
    outcome, ending = run.outcome, _Ending(run)
    if sum(outcome.positions) <= _MOST_ORDERED:
        times = (f"t{n}_{e}" for n, count in enumerate(outcome.positions) for e in range(count))
        declarations = f"{declared(times, 'Int')}\n{ending.declarations()}"
        formulas = (*_orderings(run), *ending.formulas())
        text = "the port events can be ordered, up to a lap that repeats or a stop without a knot"
        return Claim(text, certificate(declarations, formulas), Status.SAT)
    if outcome.log is None:
        return None
    formulas = (*_Replay(run.model).formulas(outcome.log, outcome.positions), *ending.formulas())
    text = "each transfer is allowed, up to a lap that repeats or a stop without a knot"
    return Claim(text, certificate(ending.declarations(), formulas), Status.SAT)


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
                yield some(reasons[node])
