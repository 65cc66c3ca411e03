"""Puts a verdict into the user's own names and places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.balance import Flow
from graticule_analysis.checks.deadlock.counters import bounding_fixes
from graticule_analysis.checks.deadlock.model import Part
from graticule_analysis.checks.deadlock.schedule import Tail, Trace, rates
from graticule_analysis.checks.deadlock.verdict import (
    Open,
    Stuck,
    Suspected,
    Unbalanced,
    awaits_wrapping,
)
from graticule_analysis.checks.deadlock.waits import Blockage, Knot, Wait
from graticule_analysis.checks.deadlock.wiring import Wiring
from graticule_analysis.checks.deadlock.witness import Witness
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.systems.network import Channel, Network, Process
from graticule_analysis.systems.wording import MOST_NAMED, names
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.places import Place
from graticule_language.prose import abridged, counted
from graticule_language.query import Database
from graticule_language.types import Bool, Int, Quantity

_MOST_LABELS = 256
_VALUES_SHOWN = 6


def undecided(
    network: Network, reason: str, hint: str, labels: tuple[Label, ...] = ()
) -> Diagnostic:
    message = f"cannot tell whether `{network.name}` deadlocks: {reason}"
    return Diagnostic.undecided(message, network.place, hint, labels)


@dataclass(frozen=True, slots=True)
class Explainer:
    db: Database
    network: Network
    wiring: Wiring
    channels: tuple[int, ...]  # the network's channel that each wire is

    def _process(self, part: Part, node: int) -> Process:
        return self.network.processes[part.processes[node]]

    def _channel(self, part: Part, wire: int) -> Channel:
        return self.channel_of(part.wires[wire])

    def _trace(self, part: Part, node: int) -> Trace:
        return summaries.trace_covering(self.db, self._process(part, node).kernel, part.ports[node])

    def blocked_names(self, part: Part, knot: Knot) -> str:
        return names(self.network, (part.processes[wait.blocked.process] for wait in knot))

    # Deadlocks.

    def blockage(self, stuck: Stuck) -> Blockage:
        """Its counts are taken afresh from the schedules, so the solver checks the run's too."""
        part = stuck.part
        counts = part.model.counts_at(stuck.outcome.positions)
        knot, moved, places = [], {}, list[Place]()
        for wait in stuck.knot:
            knot.append(wait._replace(link=part.in_network(wait.link)))
            for end, (node, port) in zip(knot[-1].link[1:], wait.link[1:], strict=True):
                moved[end] = counts[node][port]
            node, port = wait.blocked
            place = None
            if len(places) < _MOST_LABELS:
                place = self._trace(part, node).place_of(port, counts[node][port])
            places.append(place or self._process(part, node).place)
        return Blockage(tuple(knot), moved, tuple(places))

    def deadlock(self, blockage: Blockage, witness: Witness | None) -> Diagnostic:
        """Without its hint and fixes."""
        occasion = f" {self._occasion(witness)}" if witness and witness.inputs else ""
        message = f"`{self.network.name}` deadlocks{occasion}: {self._story(blockage.knot)}"
        return Diagnostic(Code.DEADLOCK, message, self.network.place, self._wait_labels(blockage))

    def channel_of(self, wire: int) -> Channel:
        return self.network.channels[self.channels[wire]]

    def _occasion(self, witness: Witness) -> str:
        given = [
            _shown(self.network.channels[channel], rows)
            for channel, rows in witness.inputs.items()
            if rows
        ]
        return f"on the witness input {abridged(given)}" if given else "before it reads any input"

    def _waits_for(self, wait: Wait) -> str:
        channel = self.channel_of(wait.link.wire)
        other = self.network.processes[wait.awaited.process].name
        if channel.barrier is not None:
            return f"waits at the barrier for `{other}`"
        if not wait.is_send:
            return f"waits to receive on `{channel.name}` from `{other}`"
        full = f" (full at depth {channel.depth:,})" if channel.depth else ""
        return f"waits to send on `{channel.name}`{full} to `{other}`"

    def _story(self, knot: Knot) -> str:
        first = self.network.processes[knot[0].blocked.process].name
        clauses = [self._waits_for(wait) for wait in knot[:MOST_NAMED]]
        if knot[0].is_abandoned:
            clauses.append("has ended")
        story = f"`{first}` {', which '.join(clauses)}"
        if len(knot) > MOST_NAMED:
            story += f", and so on through {counted(len(knot), 'node')} back to `{first}`"
        return story

    def _wait_labels(self, blockage: Blockage) -> tuple[Label, ...]:
        knot, processes, labels = blockage.knot, self.network.processes, []
        for wait, place in zip(knot[:_MOST_LABELS], blockage.places, strict=False):
            name, earlier = processes[wait.blocked.process].name, blockage.moved[wait.blocked]
            verb = "sent" if wait.is_send else "received"
            has_history = earlier and self.channel_of(wait.link.wire).barrier is None
            history = f", having {verb} {counted(earlier, 'value')}" if has_history else ""
            labels.append(Label(place, f"`{name}` {self._waits_for(wait)}{history}"))
        if knot[0].is_abandoned:
            reader, taken = processes[knot[0].awaited.process], blockage.moved[knot[0].awaited]
            message = f"`{reader.name}` ends after taking {counted(taken, 'value')}"
            labels.append(Label(reader.place, message))
        return tuple(labels)

    # Rates.

    def mismatch(self, verdict: Unbalanced) -> Diagnostic:
        part, start = verdict.part, verdict.imbalance.start
        first, second = verdict.imbalance.paths
        if not first[0].taken:
            return self._unread(part, first[0], verdict.writer_may_end)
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
            tuple(dict.fromkeys(labels))[:_MOST_LABELS],
            "no depth can help, as some channel fills or runs dry: "
            "change how many values a kernel sends or receives in a round",
        )

    def _unread(self, part: Part, flow: Flow, writer_may_end: bool) -> Diagnostic:
        wire, (node, port), (other, other_port) = flow.link
        writer, reader = self._process(part, node), self._process(part, other)
        channel, connection = self._channel(part, wire).name, reader.connections[other_port]
        sends = f"`{writer.name}` sends {counted(self._cycle_rate(part, node, port), 'value')}"
        step = next(step for step in self._trace(part, node).cycle if step.port == port)
        ignores = f"`{reader.name}` runs on without receiving from its port `{connection.port}`"
        fills = f"no depth can help, as `{channel}` fills"
        if writer_may_end:
            fills = f"`{channel}` fills before `{writer.name}` can end"
        return Diagnostic(
            Code.RATE_MISMATCH,
            f"the rates in `{self.network.name}` cannot balance: "
            f"{sends} a round on `{channel}`, but {ignores}",
            self.network.place,
            (
                Label(step.place, f"{sends} a round on `{channel}`"),
                Label(connection.place, ignores),
            ),
            f"{fills}: receive from `{connection.port}` in the "
            f"`loop` of `{reader.kernel.declaration.name}`, or stop sending",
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

    def _named(self, part: Part, flow: Flow) -> str:
        channel = self._channel(part, flow.link.wire)
        return f"`{channel.name}`" if channel.barrier is None else "the barrier"

    def _route(self, part: Part, path: Sequence[Flow]) -> str:
        steps = list(dict.fromkeys(self._named(part, flow) for flow in path))
        if len(steps) > MOST_NAMED:
            steps[MOST_NAMED - 2 : -1] = ["…"]
        return " → ".join(steps)

    def _flow_labels(self, part: Part, flow: Flow) -> list[Label]:
        channel = self._channel(part, flow.link.wire)
        if channel.barrier is not None:
            return [Label(channel.place, "its members all do the same number of passes")]
        labels = []
        for (node, port), verb in ((flow.link.writer, "sends"), (flow.link.reader, "receives")):
            process = self._process(part, node)
            steps = (step for step in self._trace(part, node).cycle if step.port == port)
            values = counted(self._cycle_rate(part, node, port), "value")
            message = f"`{process.name}` {verb} {values} a round on `{channel.name}`"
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
        match verdict.suspect:
            case Stuck(part) as stuck:
                reason += f", and {self.blocked_names(part, stuck.knot)} deadlock if kept supplied"
                labels += self._wait_labels(self.blockage(stuck))
            case Suspected(part, knot) if trace.tail is Tail.DATA:
                reason += (
                    f"; some outcomes of the branches block {self.blocked_names(part, knot)} "
                    "for good, but no input was found that has them"
                )
            case _ if awaits_wrapping(verdict):
                reason += "; no deadlock was found before then"
        found, place = undecided(self.network, reason, hint, labels), labels[0].place
        is_editable = place.declaration.module == self.network.place.declaration.module
        if trace.tail is Tail.SLIPS and is_editable:
            return replace(found, fixes=tuple(bounding_fixes(self.db, place)))
        return found


def _shown(channel: Channel, rows: Sequence[Row]) -> str:
    token = channel.token
    is_real = isinstance(token, Quantity) and token.form.is_real and not token.form.fixed
    if not is_real and not isinstance(token, Bool | Int):
        return f"of {counted(len(rows), 'value')} on `{channel.name}`"
    values = ", ".join(str(row[0]).lower() for row in rows[:_VALUES_SHOWN])
    if len(rows) > _VALUES_SHOWN:
        return f"`{channel.name}` = [{values}, …] ({len(rows):,} values)"
    return f"`{channel.name}` = [{values}]"


def _rounds(count: Fraction) -> str:
    if max(count.numerator, count.denominator).bit_length() > 64:
        power = count.numerator.bit_length() - count.denominator.bit_length()
        return f"about 2^{power} rounds"
    if count.denominator == 1:
        return counted(int(count), "round")
    return f"{count} of a round" if count < 1 else f"{count} rounds"


_DOUBTS = {
    Tail.DATA: (
        "which port {} uses next depends on the values it receives",
        "this depends on received data",
        "use the same ports whatever the data, sending a flag with each value if need be",
    ),
    Tail.SLIPS: (
        "{} follows a counter, and loses step when it wraps",
        "this counter runs on without end",
        "keep the counter in range, as in `n = (n + 1) % 3;` or `n = min(n + 1, 3);`",
    ),
    Tail.UNEXPLORED: (
        "the order in which {} uses its ports did not repeat within the budget",
        "no repetition was found here",
        "keep a counter that chooses between ports small, as in `n = min(n + 1, 3);`",
    ),
}
