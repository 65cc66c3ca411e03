"""Finds the barriers that order nothing which the channels and other barriers do not.

A barrier puts each member's last port event of one pass before the others' first of the next. So it
is redundant if, without it, holding any member just short of that event holds the rest back too.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.balance import balance
from graticule_analysis.checks.deadlock.execution import Execution
from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.schedule import Schedule
from graticule_analysis.checks.deadlock.structure import components, processes_of
from graticule_analysis.checks.deadlock.wiring import End, Wire, links, wiring_of
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.wording import names
from graticule_language.diagnostics import Code, Diagnostic, Fix, Severity
from graticule_language.query import Database

_BUDGET = 200_000  # transfers, for all of a system's barriers


class _Gap(NamedTuple):
    """The positions of a member's own port events on either side of the barrier."""

    before: int | None
    after: int


def redundant_barriers(db: Database, network: Network) -> Iterator[Diagnostic]:
    """Of a network that is free. All of them can be removed together."""
    search = _Search(db, network)
    for number, barrier in reversed(list(enumerate(network.barriers))):
        is_own = barrier.place.declaration == network.place.declaration
        if is_own and (reason := search.reason(number)):
            search.removed.add(number)
            message = f"this barrier orders nothing new: {reason}"
            fix = Fix.replacing("Remove the barrier", barrier.place, "")
            yield Diagnostic(
                Code.REDUNDANT_BARRIER, message, barrier.place, fixes=(fix,), severity=Severity.HINT
            )


class _Search:
    def __init__(self, db: Database, network: Network) -> None:
        self.removed: set[int] = set()
        self._db = db
        self._network = network
        self._budget = _BUDGET

    def reason(self, number: int) -> str | None:
        network, members = self._network, self._network.barriers[number].members
        if len(members) == 1:
            return f"{names(network, members)} is its only member"
        for other, barrier in enumerate(network.barriers):
            if other not in (number, *self.removed) and set(members) <= set(barrier.members):
                return f"{names(network, members)} already wait at another barrier"
        if self._is_implied(number):
            return f"their channels already keep {names(network, members)} in step"
        return None

    def _is_implied(self, number: int) -> bool:
        network, (wiring, channels) = self._network, wiring_of(self._network)
        members = network.barriers[number].members
        gone = {number, *self.removed}
        kept = [
            wire
            for wire, channel in zip(wiring.wires, channels, strict=True)
            if network.channels[channel].barrier not in gone
        ]
        groups = map(processes_of, components(list(links(kept))))
        processes = next((group for group in groups if set(members) <= set(group)), None)
        if processes is None:
            return False
        model = self._model(processes, kept, members)
        if not all(schedule.is_exact for schedule in model.schedules):
            return False
        # Past start-up, what holds for one period holds for all.
        outcome = Execution(model, self._budget, self._db.checkpoint).outcome(balance(model))
        self._budget -= outcome.work
        nodes = [processes.index(member) for member in members]
        if not outcome.is_settled or not all(outcome.laps[node] for node in nodes):
            return False
        if sum(outcome.positions) > self._budget:
            return False
        gaps = {
            node: self._gaps(member, number, model.schedules[node], 3 * outcome.positions[node] + 3)
            for node, member in zip(nodes, members, strict=True)
        }
        return all(self._holds_back(model, node, gaps) for node in nodes)

    def _model(self, processes: list[int], wires: Sequence[Wire], members: Sequence[int]) -> Model:
        """A member's ports that lead outside, or to a removed barrier, never make it wait."""
        numbers = {process: node for node, process in enumerate(processes)}
        ports: list[set[int]] = [set() for _ in processes]

        def renumbered(end: End) -> End:
            ports[numbers[end.process]].add(end.port)
            return End(numbers[end.process], end.port)

        own = [
            Wire(depth, renumbered(writer), tuple(map(renumbered, readers)))
            for depth, writer, readers in wires
            if writer.process in numbers
        ]
        for member in members:
            everything = range(len(self._network.processes[member].connections))
            loose = [port for port in everything if port not in ports[numbers[member]]]
            own += (Wire(1, renumbered(End(member, port)), ()) for port in loose)
        kernels = (self._network.processes[process].kernel for process in processes)
        schedules = (
            summaries.schedule(self._db, kernel, frozenset(used))
            for kernel, used in zip(kernels, ports, strict=True)
        )
        return Model(tuple(schedules), tuple(own))

    def _gaps(self, member: int, number: int, schedule: Schedule, events: int) -> list[_Gap]:
        """One for each time that the member comes to the barrier, within that many events."""
        connections = self._network.processes[member].connections
        barriers = [self._network.channels[each.channel].barrier for each in connections]
        release = max(port for port, each in enumerate(barriers) if each == number)
        gaps: list[_Gap] = []
        last, crossings = None, 0
        for position, port in enumerate(islice(schedule.ports(), events)):
            crossings += port == release
            if barriers[port] is None:
                gaps += [_Gap(last, position)] * crossings
                last, crossings = position, 0
        return gaps

    def _holds_back(self, model: Model, held: int, gaps: dict[int, list[_Gap]]) -> bool:
        execution = Execution(model, self._budget, self._db.checkpoint)
        is_implied = all(gaps.values())
        for crossing in zip(*gaps.values(), strict=False):
            around = dict(zip(gaps, crossing, strict=True))
            if (last := around.pop(held).before) is None:
                continue
            execution.hold(held, last, offering=False)
            is_implied = execution.run() and all(
                execution.positions[node] <= gap.after for node, gap in around.items()
            )
            if not is_implied:
                break
        self._budget -= execution.work + len(model.wires)
        return is_implied
