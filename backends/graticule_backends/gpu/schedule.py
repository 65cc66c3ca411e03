"""The static schedule of a system: its stages, and how far each node gets on given inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.deadlock.schedule import ENDLESS, Schedule, Tail
from graticule_analysis.checks.deadlock.tracing import trace_ports
from graticule_analysis.checks.deadlock.wiring import End, channel_ends
from graticule_analysis.ir.model import WAITING, Function, Op, walk
from graticule_analysis.systems.network import Network
from graticule_backends.backend import System, refuse
from graticule_language.components import strongly_connected
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.types import Direction


@dataclass(frozen=True, slots=True)
class Rates:
    order: Schedule
    # Events on each port in a pass of the `loop`, if no pass needs anything of an earlier one.
    a_pass: tuple[int, ...] | None


@dataclass(frozen=True, slots=True)
class StaticSchedule:
    system: System
    rates: Sequence[Rates]  # of each process
    writers: Mapping[int, End]  # by channel
    readers: Sequence[tuple[int, End]]
    stages: Sequence[Sequence[int]]  # in order: one process, or all those of a feedback loop

    @property
    def network(self) -> Network:
        return self.system.network

    def has_feedback(self, stage: Sequence[int]) -> bool:
        ends = self.network.processes[stage[0]].connections
        written = {each.channel for each in ends if each.direction is Direction.OUT}
        return len(stage) > 1 or any(
            x.channel in written for x in ends if x.direction is Direction.IN
        )

    def a_pass(self, stage: Sequence[int]) -> tuple[int, ...] | None:
        """None unless each pass gets a thread of its own."""
        return None if self.has_feedback(stage) else self.rates[stage[0]].a_pass


def schedule_of(system: System, checkpoint: Callable[[], None] = lambda: None) -> StaticSchedule:
    """Raises ProgramError unless every rate is fixed."""
    rates = {code: _rates(code, checkpoint) for code in dict.fromkeys(system.code)}
    ends = list(enumerate(channel_ends(system.network)))
    writers = {channel: end for channel, (writing, _) in ends for end in writing}
    readers = [(channel, end) for channel, (_, reading) in ends for end in reading]
    readers.sort(key=lambda each: each[1])
    # Last first, so that stages that do not feed one another come out in the source's order.
    sources: dict[int, list[int]] = {at: [] for at in reversed(range(len(system.code)))}
    for channel, (reader, _) in readers:
        sources[reader] += writers.get(channel, ())[:1]
    each = [rates[code] for code in system.code]
    stages = [*map(sorted, strongly_connected(sources))][::-1]
    return StaticSchedule(system, each, writers, readers, stages)


def _rates(code: Function, checkpoint: Callable[[], None]) -> Rates:
    trace = trace_ports(code, range(len(code.ports)), checkpoint)
    order, name = trace.schedule(), f"`{code.name}`"
    if not order.is_exact or (order.tail is Tail.REPEATS and not order.cycle):
        problem = {
            Tail.DATA: f"the sends and receives of {name} depend on its data",
            Tail.REPEATS: f"{name} loops for ever without sending or receiving",
        }.get(order.tail, f"the sends and receives of {name} were not found to repeat")
        message = f"a GPU runs a system only as a static schedule, and {problem}"
        hint = (
            "use each port equally often in every pass, with an optional value where there is none"
        )
        refuse(trace.stopped_at or code.place, message, hint)
    last = code.body.operations[-1] if code.body.operations else None
    if last is None or last.op is not Op.LOOP or last.operands:
        return Rates(order, None)
    earlier = list(walk(code.body.operations[:-1]))
    written = {each.operands[0] for each in last.blocks[0].walk() if each.op is Op.STORE}
    has_state = any(each.op is Op.STORE and each.operands[0] in written for each in earlier)
    if has_state or any(each.op in WAITING for each in earlier):
        return Rates(order, None)
    if any(each.op is Op.LOOP for each in last.blocks[0].walk()):
        return Rates(order, None)
    counts = [0] * len(code.ports)
    for step in trace.cycle:
        counts[step.port] += step.length
    return Rates(order, tuple(count // trace.passes for count in counts))


def events_of(schedule: StaticSchedule, given: Mapping[int, int], take: int | None) -> list[int]:
    """The sends and receives that each process makes, from the length of each input.

    They are those of a run with bounded channels. Raises DiagnosticError if that would not end.
    """
    network, events = schedule.network, _until_blocked(schedule, given)
    outputs = [
        end for at, end in schedule.writers.items() if network.channels[at].port is Direction.OUT
    ]
    if take is not None and outputs and all(count(schedule, events, x) >= take for x in outputs):
        return _demanded(schedule, outputs, take)
    if ENDLESS in events:
        name = network.processes[events.index(ENDLESS)].name
        message = f"the run would not end, as nothing makes `{name}` wait for an input"
        hint = "stop after N values with `--take N`"
        raise DiagnosticError(Diagnostic(Code.LIMIT_EXCEEDED, message, network.place, hint=hint))
    return events


def count(schedule: StaticSchedule, events: Sequence[int], end: End) -> int:
    process, port = end
    order = schedule.rates[process].order
    if events[process] == ENDLESS and order.cycle_rates[port]:
        return ENDLESS
    return order.counts(events[process])[port]


def _position(schedule: StaticSchedule, end: End, earlier: int) -> int:
    """The events before the one on this port that comes after `earlier` others there."""
    order, port, position = schedule.rates[end.process].order, end.port, 0
    for runs in (order.prefix, order.cycle):
        if runs is order.cycle and order.cycle_rates[port]:
            cycles, earlier = divmod(earlier, order.cycle_rates[port])
            position += cycles * order.cycle_events
        for run in runs:
            if run.port == port and earlier < run.length:
                return min(position + earlier, ENDLESS)
            earlier -= run.length if run.port == port else 0
            position += run.length
    return ENDLESS


def _until_blocked(schedule: StaticSchedule, given: Mapping[int, int]) -> list[int]:
    """Lowers each count until no channel is overdrawn or overfull. Exact, barring deadlock."""
    network, orders = schedule.network, [each.order for each in schedule.rates]
    done = [ENDLESS if order.cycle else order.prefix_events for order in orders]
    offering = {end for at, end in schedule.writers.items() if not network.channels[at].depth}

    def made(process: int) -> int:
        """At depth 0, a value is on offer before its `send` is done."""
        port = orders[process].locate(done[process])[1]
        return min(done[process] + ((process, port) in offering), ENDLESS)

    events, before, readers = list(map(made, range(len(done)))), None, list(schedule.readers)
    while done != before:
        before = list(done)
        for channel, reader in readers:
            writer = schedule.writers.get(channel)
            sent = count(schedule, events, writer) if writer else given[channel]
            done[reader.process] = min(done[reader.process], _position(schedule, reader, sent))
            events[reader.process] = made(reader.process)
            if writer:
                room = count(schedule, done, reader) + network.channels[channel].depth
                done[writer.process] = min(done[writer.process], _position(schedule, writer, room))
                events[writer.process] = made(writer.process)
        readers.reverse()  # limits travel both ways
    return events


def _demanded(schedule: StaticSchedule, outputs: Sequence[End], take: int) -> list[int]:
    events, before = [0] * len(schedule.rates), None

    def demand(end: End, values: int) -> None:
        if values:
            events[end.process] = max(events[end.process], _position(schedule, end, values - 1) + 1)

    for end in outputs:
        demand(end, take)
    while events != before:
        before = list(events)
        for channel, reader in reversed(schedule.readers):
            if writer := schedule.writers.get(channel):
                demand(writer, count(schedule, events, reader))
    return events
