"""Puts a verdict into the user's own names and places."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.balance import Flow
from graticule_analysis.checks.deadlock.depths import Cures, Deepening, least_depths
from graticule_analysis.checks.deadlock.execution import Wait
from graticule_analysis.checks.deadlock.model import Part
from graticule_analysis.checks.deadlock.obligations import counts_at
from graticule_analysis.checks.deadlock.priming import MOST_PRIMED, priming
from graticule_analysis.checks.deadlock.schedule import Tail, Trace, rates
from graticule_analysis.checks.deadlock.swaps import swap_fixes
from graticule_analysis.checks.deadlock.verdict import Open, Stuck, Unbalanced
from graticule_analysis.checks.deadlock.wiring import Wiring
from graticule_analysis.systems.network import Channel, Network, Process
from graticule_analysis.systems.wording import MOST_NAMED, abridged, names
from graticule_language.diagnostics import Code, Diagnostic, Edit, Fix, Label, Severity
from graticule_language.places import Declaration, Place
from graticule_language.prose import counted, quoted
from graticule_language.query import Database

_MOST_LABELS = 32


def undecided(
    network: Network, reason: str, hint: str, labels: tuple[Label, ...] = ()
) -> Diagnostic:
    message = f"cannot tell whether `{network.name}` deadlocks: {reason}"
    return Diagnostic(Code.UNDECIDED, message, network.place, labels, hint, (), Severity.WARNING)


@dataclass(frozen=True, slots=True)
class Explainer:
    db: Database
    network: Network
    wiring: Wiring
    channels: tuple[int, ...]  # the network's channel that each wire is

    def _process(self, part: Part, node: int) -> Process:
        return self.network.processes[part.processes[node]]

    def _channel(self, part: Part, wire: int) -> Channel:
        return self.network.channels[self.channels[part.wires[wire]]]

    def _trace(self, part: Part, node: int) -> Trace:
        return summaries.trace_covering(self.db, self._process(part, node).kernel, part.ports[node])

    def _blocked_names(self, stuck: Stuck) -> str:
        nodes = (stuck.part.processes[wait.blocked.process] for wait in stuck.outcome.knot)
        return names(self.network, nodes)

    # Deadlocks.

    def deadlock(self, stuck: Stuck, knot: Sequence[Wait]) -> Diagnostic:
        labels = self._wait_labels(stuck, knot)
        places = [self.network.channels[index].depth_place for index in self.channels]
        first_wires: dict[Place, int] = {}
        families = tuple(first_wires.setdefault(place, wire) for wire, place in enumerate(places))
        cures = least_depths(self.db, self.wiring, families)
        module = self.network.place.declaration.module
        editable = (label.place for label in labels if label.place.declaration.module == module)
        swaps = swap_fixes(self.db, self.wiring, editable)
        fixes = (*map(self._depth_fix, cures.deepenings), *swaps)
        return Diagnostic(
            Code.DEADLOCK,
            f"`{self.network.name}` deadlocks: {self._story(stuck.part, knot)}",
            self.network.place,
            labels,
            self._hint(knot, cures, swaps),
            fixes or self._priming_fixes(cures, families),
        )

    def _waits_for(self, part: Part, wait: Wait) -> str:
        channel = self._channel(part, wait.link.wire)
        other = self._process(part, wait.awaited.process).name
        if not wait.is_send:
            return f"waits to receive on `{channel.name}` from `{other}`"
        full = f" (full at depth {channel.depth:,})" if channel.depth else ""
        return f"waits to send on `{channel.name}`{full} to `{other}`"

    def _story(self, part: Part, knot: Sequence[Wait]) -> str:
        first = self._process(part, knot[0].blocked.process).name
        clauses = [self._waits_for(part, wait) for wait in knot[:MOST_NAMED]]
        if knot[0].is_abandoned:
            clauses.append("has ended")
        story = f"`{first}` {', which '.join(clauses)}"
        if len(knot) > MOST_NAMED:
            story += f", and so on through {counted(len(knot), 'node')} back to `{first}`"
        return story

    def _wait_labels(self, stuck: Stuck, knot: Sequence[Wait]) -> tuple[Label, ...]:
        part = stuck.part
        counts = counts_at(part.model, stuck.outcome.positions)
        labels = []
        for wait in knot[:_MOST_LABELS]:
            node, port = wait.blocked
            process, earlier = self._process(part, node), counts[node][port]
            place = self._trace(part, node).place_of(port, earlier) or process.place
            verb = "sent" if wait.is_send else "received"
            history = f", having {verb} {counted(earlier, 'value')}" if earlier else ""
            labels.append(Label(place, f"`{process.name}` {self._waits_for(part, wait)}{history}"))
        if knot[0].is_abandoned:
            node, port = knot[0].awaited
            reader, taken = self._process(part, node), counted(counts[node][port], "value")
            labels.append(Label(reader.place, f"`{reader.name}` ends after taking {taken}"))
        return tuple(labels)

    def _hint(self, knot: Sequence[Wait], cures: Cures, swaps: Sequence[Fix]) -> str:
        if cures.deepenings:
            best = cures.deepenings[0]
            quality = "the least that cures it" if best.is_least else "which is enough to cure it"
            return f"give {self._depths(best)}, {quality}"
        if cures.incurable is None and knot[0].is_abandoned:
            return "make the reader take every value that is sent to it"
        if cures.incurable is None:
            return "make the nodes use these channels in the same order, or deepen the full ones"
        blocked = self._blocked_names(cures.incurable)
        if cures.incurable.outcome.knot[0].is_abandoned:
            return (
                f"no depth can help, as {blocked} never stops sending: "
                "end it too, or make its reader loop"
            )
        remedy = "send before receiving" if swaps else "send a first value before its `loop`"
        if len(cures.incurable.outcome.knot) == 1:
            return f"no depth can help, as {blocked} waits for its own value: make it {remedy}"
        if any(wait.is_send for wait in knot):
            blocked = f"with deeper channels {blocked}"
        return f"no depth can help, as {blocked} each wait to receive: make one of them {remedy}"

    def _deepened(self, deepening: Deepening) -> list[tuple[Channel, int]]:
        return [
            (self.network.channels[self.channels[wire]], depth) for wire, depth in deepening.depths
        ]

    def _depths(self, deepening: Deepening) -> str:
        deepened = self._deepened(deepening)
        return abridged([f"`{channel.family}` depth {depth}" for channel, depth in deepened])

    def _depth_fix(self, deepening: Deepening) -> Fix:
        edits = []
        for channel, depth in self._deepened(deepening):
            span = channel.depth_place.span
            text = f" depth {depth}" if span.start == span.end else str(depth)
            edits.append(Edit(channel.depth_place, text))
        return Fix(f"Give {self._depths(deepening)}", tuple(edits))

    def _priming_fixes(self, cures: Cures, families: tuple[int, ...]) -> tuple[Fix, ...]:
        if cures.incurable is None:
            return ()
        writers: dict[tuple[Declaration, int], Process] = {}
        for wait in cures.incurable.outcome.knot:
            process = self._process(cures.incurable.part, wait.awaited.process)
            kernel = process.kernel.declaration
            if not wait.is_send and kernel.module == self.network.place.declaration.module:
                writers.setdefault((kernel, wait.awaited.port), process)
        fixes = []
        for (kernel, port), process in list(writers.items())[:MOST_PRIMED]:
            if found := priming(self.db, self.wiring, families, process, port):
                title = f"Start `{kernel.name}` with {quoted(found.statement)}"
                if found.deepening.depths:
                    title += f" and give {self._depths(found.deepening)}"
                fixes.append(Fix(title, (found.edit, *self._depth_fix(found.deepening).edits)))
        return tuple(fixes)

    # Rates.

    def mismatch(self, verdict: Unbalanced) -> Diagnostic:
        part, start = verdict.part, verdict.imbalance.start
        first, second = verdict.imbalance.paths
        origin = self._process(part, start).name
        end, gain = self._followed(part, start, first)
        if second:
            _, other_gain = self._followed(part, start, second)
            story = (
                f"for each round of `{origin}`, `{self._process(part, end).name}` must do "
                f"{_rounds(gain)} to keep up with {self._route(part, first)}, "
                f"but {_rounds(other_gain)} to keep up with {self._route(part, second)}"
            )
        else:
            story = (
                f"each round of `{origin}` sends enough around {self._route(part, first)} "
                f"for {_rounds(gain)} of its own"
            )
        labels = [label for flow in (*first, *second) for label in self._flow_labels(part, flow)]
        return Diagnostic(
            Code.RATE_MISMATCH,
            f"the rates in `{self.network.name}` cannot balance: {story}",
            self.network.place,
            tuple(labels[:_MOST_LABELS]),
            "no depth can help, as some channel fills or runs dry: "
            "change how many values a kernel sends or receives in a round",
        )

    def _cycle_rate(self, part: Part, node: int, port: int) -> int:
        """Events in a round as the user wrote it, which may be several of the shortest cycle."""
        return rates(self._trace(part, node).cycle)[port]

    def _followed(self, part: Part, start: int, path: Sequence[Flow]) -> tuple[int, Fraction]:
        gains, node = [], start
        for flow in path:
            sent, taken = (self._cycle_rate(part, *end) for end in flow.link[1:])
            gains.append(flow._replace(sent=sent, taken=taken).gain(node))
            node = flow.other(node)
        return node, prod(gains, start=Fraction(1))

    def _route(self, part: Part, path: Sequence[Flow]) -> str:
        steps = [f"`{self._channel(part, flow.link.wire).name}`" for flow in path]
        if len(steps) > MOST_NAMED:
            steps[MOST_NAMED - 2 : -1] = ["…"]
        return " → ".join(steps)

    def _flow_labels(self, part: Part, flow: Flow) -> list[Label]:
        channel = self._channel(part, flow.link.wire).name
        labels = []
        for (node, port), verb in ((flow.link.writer, "sends"), (flow.link.reader, "receives")):
            process = self._process(part, node)
            steps = (step for step in self._trace(part, node).cycle if step.port == port)
            values = counted(self._cycle_rate(part, node, port), "value")
            message = f"`{process.name}` {verb} {values} a round on `{channel}`"
            labels.append(Label(next(steps).place, message))
        return labels

    # No verdict.

    def doubt(self, verdict: Open) -> Diagnostic:
        part = verdict.part
        node = next((n for n, each in enumerate(part.model.schedules) if not each.is_exact), None)
        if node is None:
            reason = "its nodes take too many steps to come back to an earlier state"
            return undecided(self.network, reason, "use smaller rates, or ones that share factors")
        process, trace = self._process(part, node), self._trace(part, node)
        reason, note, hint = _DOUBTS[trace.tail]
        reason = reason.format(f"`{process.name}`")
        labels: tuple[Label, ...] = (Label(trace.stopped_at or process.place, note),)
        if verdict.knot:
            reason += f", and {self._blocked_names(verdict.knot)} deadlock if kept supplied"
            labels += self._wait_labels(verdict.knot, verdict.knot.outcome.knot)
        return undecided(self.network, reason, hint, labels)


def _rounds(count: Fraction) -> str:
    if max(count.numerator, count.denominator).bit_length() > 64:
        power = count.numerator.bit_length() - count.denominator.bit_length()
        return f"about 2^{power} rounds"
    return counted(int(count), "round") if count.denominator == 1 else f"{count} rounds"


_DOUBTS = {
    Tail.DATA: (
        "which port {} uses next depends on the values it receives",
        "this depends on received data",
        "use the same ports whatever the data, sending a flag with each value if need be",
    ),
    Tail.SLIPS: (
        "{} follows the remainder of a counter, which loses step when the counter wraps",
        "this loop's counter grows without end",
        "keep the counter in range, as in `phase = (phase + 1) % 3;`",
    ),
    Tail.UNEXPLORED: (
        "the order in which {} uses its ports did not repeat within the budget",
        "no repetition was found here",
        "keep the counters that choose between ports in a small range",
    ),
}
