"""What can be done about a deadlock: its hint, and fixes that have each been checked."""

from collections.abc import Sequence
from dataclasses import replace

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.depths import Cures, Deepening, curing_depths, families_of
from graticule_analysis.checks.deadlock.explanation import Explainer
from graticule_analysis.checks.deadlock.judge import decide
from graticule_analysis.checks.deadlock.priming import MOST_PRIMED, priming
from graticule_analysis.checks.deadlock.swaps import swap_fixes
from graticule_analysis.checks.deadlock.verdict import Free, Stuck
from graticule_analysis.checks.deadlock.waits import Blockage, Knot
from graticule_analysis.checks.deadlock.witness import Witness
from graticule_analysis.systems.network import Channel, Process
from graticule_analysis.systems.wording import depth_fix, named_depths
from graticule_language.diagnostics import Diagnostic, Fix
from graticule_language.places import Declaration
from graticule_language.prose import quoted


class Remedies:
    """For the components at the indices `stuck`. The blockage is that of the first."""

    def __init__(
        self,
        explainer: Explainer,
        stuck: Sequence[int],
        blockage: Blockage,
        witness: Witness | None,
    ) -> None:
        self._explainer = explainer
        self._db, self._network, self._wiring = explainer.db, explainer.network, explainer.wiring
        self._blockage = blockage
        self._witness = witness
        self._families = families_of(self._network, explainer.channels)
        self._stuck = tuple(stuck)
        # A change to a kernel must cure the deadlocked components, and lose no proof.
        verdicts = decide(self._db, self._wiring)
        self._components = [verdicts[index][0] for index in stuck]
        self._components += (each for each, verdict in verdicts if isinstance(verdict, Free))

    def diagnostic(self) -> Diagnostic:
        found = self._explainer.deadlock(self._blockage, self._witness)
        cures = curing_depths(self._db, self._wiring, self._families, self._stuck)
        module = self._network.place.declaration.module
        editable = (place for place in self._blockage.places if place.declaration.module == module)
        swaps = swap_fixes(self._db, self._wiring, self._components, editable)
        fixes = (*map(self._depth_fix, cures.deepenings), *swaps) or self._priming_fixes(cures)
        hint = self._hint(cures, swaps)
        if self._witness:
            hint += "; `graticule inspect --format json` gives the `witness` to simulate"
        return replace(found, hint=hint, fixes=fixes)

    def _hint(self, cures: Cures, swaps: Sequence[Fix]) -> str:
        knot = self._blockage.knot
        if cures.deepenings:
            best = cures.deepenings[0]
            quality = "the least that cures it" if best.is_least else "which is enough to cure it"
            proviso = " until a kernel's counter wraps" * best.awaits_wrapping
            return f"give {self._depths(best)}, {quality}{proviso}"
        if cures.incurable:
            return self._incurable(cures.incurable, swaps)
        if knot[0].is_abandoned:
            return "make the reader take every value that is sent to it"
        full = [self._explainer.channel_of(wait.link.wire) for wait in knot if wait.is_send]
        if full and all(channel.port for channel in full):
            return (
                f"`{full[0].name}` is an output, which has no depth: send the values that are "
                "read inside the system on a `chan` of their own"
            )
        return self._drift(knot) or (
            "make the nodes use these channels in the same order"
            + ", or deepen the full ones" * bool(full)
        )

    def _incurable(self, stuck: Stuck, swaps: Sequence[Fix]) -> str:
        blocked = self._explainer.blocked_names(stuck.part, stuck.knot)
        if stuck.knot[0].is_abandoned:
            return (
                f"no depth can help, as {blocked} never stops sending: "
                "end it too, or make its reader loop"
            )
        remedy = "send before receiving" if swaps else "send a first value before its `loop`"
        if len(stuck.knot) == 1:
            return f"no depth can help, as {blocked} waits for its own value: make it {remedy}"
        if any(wait.is_send for wait in self._blockage.knot):
            blocked = f"with deeper channels {blocked}"
        wires = (stuck.part.wires[wait.link.wire] for wait in stuck.knot)
        if any(self._explainer.channel_of(wire).barrier is not None for wire in wires):
            return (
                f"no depth can help, as {blocked} wait for a value that comes only after the "
                "barrier: send it in an earlier pass, or take a node out of the barrier"
            )
        return f"no depth can help, as {blocked} each wait to receive: make one of them {remedy}"

    def _drift(self, knot: Knot) -> str | None:
        """Names a node of the cycle whose two ports on it can fall ever further apart."""
        if not self._witness or not self._witness.outlasts_depth:
            return None
        for before, wait in zip((knot[-1], *knot), knot, strict=False):
            process = self._network.processes[wait.blocked.process]
            ports = sorted((before.awaited.port, wait.blocked.port))
            automaton = summaries.automaton(self._db, process.kernel, frozenset(ports))
            if automaton and automaton.drifts(*ports):
                first, second = (
                    self._network.channels[process.connections[p].channel] for p in ports
                )
                return (
                    f"no depth can help, as the data can take `{process.name}` ever further out "
                    f"of step on `{first.name}` and `{second.name}`: use both in every pass, "
                    "sending a flag or an optional value in place of nothing"
                )
        return None

    def _deepened(self, deepening: Deepening) -> list[tuple[Channel, int]]:
        return [(self._explainer.channel_of(wire), depth) for wire, depth in deepening.depths]

    def _depths(self, deepening: Deepening) -> str:
        return named_depths(self._deepened(deepening))

    def _depth_fix(self, deepening: Deepening) -> Fix:
        return depth_fix(self._deepened(deepening))

    def _priming_fixes(self, cures: Cures) -> tuple[Fix, ...]:
        if cures.incurable is None:
            return ()
        writers: dict[tuple[Declaration, int], Process] = {}
        for wait in cures.incurable.knot:
            process = self._network.processes[cures.incurable.part.processes[wait.awaited.process]]
            kernel = process.kernel.declaration
            if not wait.is_send and kernel.module == self._network.place.declaration.module:
                writers.setdefault((kernel, wait.awaited.port), process)
        fixes = []
        for (kernel, port), process in list(writers.items())[:MOST_PRIMED]:
            if found := priming(
                self._db, self._wiring, self._families, self._components, process, port
            ):
                title = f"Start `{kernel.name}` with {quoted(found.statement)}"
                if found.deepening.depths:
                    title += f" and give {self._depths(found.deepening)}"
                fixes.append(Fix(title, (found.edit, *self._depth_fix(found.deepening).edits)))
        return tuple(fixes)
