"""Looks for an input on which a system really hangs. Only one that has been replayed counts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, cycle, islice

from graticule_analysis.checks.deadlock.judge import decide
from graticule_analysis.checks.deadlock.schedule import Tail
from graticule_analysis.checks.deadlock.structure import processes_of
from graticule_analysis.checks.deadlock.verdict import Free, Open, Stuck, Verdict, awaits_wrapping
from graticule_analysis.checks.deadlock.waits import Blockage
from graticule_analysis.checks.deadlock.wiring import End, Link, Wire, wiring_of
from graticule_analysis.checks.deadlock.witness import candidates
from graticule_analysis.checks.deadlock.witness.candidates import Pattern
from graticule_analysis.checks.deadlock.witness.replay import Feed, Replay
from graticule_analysis.checks.deadlock.witness.symbolic import Path, traced_kernel
from graticule_analysis.checks.deadlock.witness.tokens import NoValue
from graticule_analysis.code import kernel_code
from graticule_analysis.ir.interpreter import Budget, Program, Row
from graticule_analysis.lowering.emitter import required
from graticule_analysis.systems.network import Network
from graticule_language.diagnostics import DiagnosticError
from graticule_language.query import Database, query
from graticule_language.types import Direction

_EVENTS = 600_000  # in the whole search
_STEPS = 6_000_000  # of the interpreter, likewise
_SHALLOW = 4  # an input is first tried with no channel deeper than this
_ROUNDS_TRIED = 24
_ROUNDS_TRACED = 6
_PATIENCE = 20_000  # events, for a few inputs, in case a counter delays the deadlock
_LARGE = 1e6  # of those inputs, the one that soonest takes a total past its limit


@dataclass(frozen=True, slots=True)
class Witness:
    component: int  # its number in what `decide` gives
    inputs: Mapping[int, tuple[Row, ...]]  # by channel; an input that is left out needs no values
    blockage: Blockage
    outlasts_depth: bool  # the same pattern still hangs with far deeper channels


@query
def witness(db: Database, network: Network) -> Witness | None:
    """For a well-connected network whose kernels all have code."""
    verdicts = decide(db, wiring_of(network)[0])
    doubtful = [index for index, (_, each) in enumerate(verdicts) if _is_in_reach(each)]
    search = _Search(db, network)
    for index in sorted(doubtful, key=lambda each: not isinstance(verdicts[each][1], Stuck)):
        with suppress(NoValue):
            if found := search.within(index, *verdicts[index]):
                return found
    return None


def _is_in_reach(verdict: Verdict) -> bool:
    """Real kernels would get less far than their schedules did."""
    if awaits_wrapping(verdict):
        return False
    if isinstance(verdict, Open) and not verdict.suspect:
        return not all(schedule.is_exact for schedule in verdict.part.model.schedules)
    return not isinstance(verdict, Free)


class _Search:
    """All its trials share one budget."""

    def __init__(self, db: Database, network: Network) -> None:
        self._db = db
        self._network = network
        self._wiring = wiring_of(network)[0]
        self._events = _EVENTS
        self._steps = Budget(_STEPS)

    def within(self, index: int, component: Sequence[Link], verdict: Verdict) -> Witness | None:
        if self._is_spent():
            return None
        trials = _Trials(self._db, self._network, component, self._steps)
        declared = {link.wire: self._wiring.wires[link.wire] for link in component}
        shallow = {
            at: each._replace(depth=min(each.depth, _SHALLOW)) for at, each in declared.items()
        }
        rounds = _ROUNDS_TRIED + 2 * _longest_schedule(verdict)
        room = 2 * sum(wire.depth for wire in declared.values())
        brief, full = rounds * trials.round, (rounds + room) * trials.round
        patterns = trials.patterns(shallow)
        promising = (
            pattern
            for pattern in patterns
            if shallow == declared or self._tried(trials, shallow, pattern, brief)
        )
        attempts = chain(
            ((pattern, full) for pattern in promising),
            ((pattern, full + _PATIENCE) for pattern in trials.constants(_LARGE)),
        )
        for pattern, events in attempts:
            if replay := self._tried(trials, declared, pattern, events):
                inputs = trials.consumed(pattern, replay)
                if blockage := trials.confirmed(declared, inputs, 2 * replay.events + brief):
                    deeper = {
                        at: each._replace(depth=each.depth + 32) for at, each in shallow.items()
                    }
                    longer = brief + 128 * len(deeper) * trials.round
                    outlasts = self._tried(trials, deeper, pattern, min(longer, _PATIENCE))
                    return Witness(index, inputs, blockage, outlasts is not None)
            if self._is_spent():
                break
        return None

    def _is_spent(self) -> bool:
        return self._events <= 0 or self._steps.left <= 0

    def _tried(
        self, trials: "_Trials", wires: Mapping[int, Wire], pattern: Pattern, events: int
    ) -> Replay | None:
        """The run, if it has come to a knot."""
        replay, blockage = trials.replay(wires, trials.feed(pattern), self._steps), None
        with suppress(DiagnosticError):
            blockage = replay.run(min(events, self._events), self._db.checkpoint)
        self._events -= replay.events
        return replay if blockage else None


def _longest_schedule(verdict: Verdict) -> int:
    """In events. That many rounds may pass before anything goes wrong."""
    if isinstance(verdict, Free):
        return 0
    stuck = verdict.suspect if isinstance(verdict, Open) else verdict
    reached = stuck.outcome.positions if isinstance(stuck, Stuck) else ()
    known = (each for each in verdict.part.model.schedules if each.tail is not Tail.UNEXPLORED)
    lengths = (each.prefix_events + each.cycle_events for each in known)
    return max((*lengths, *reached), default=0)


class _Trials:
    """The kernels of one component, ready to be run on any input."""

    def __init__(
        self, db: Database, network: Network, component: Sequence[Link], steps: Budget
    ) -> None:
        self._db = db
        self._steps = steps
        processes = {index: network.processes[index] for index in processes_of(component)}
        self._code = {
            index: required(kernel_code(db, process.kernel, False))
            for index, process in processes.items()
        }
        self._programs = {code: Program(code) for code in dict.fromkeys(self._code.values())}
        self._inputs = {
            End(index, port): connection.channel
            for index, process in processes.items()
            for port, connection in enumerate(process.connections)
            if network.channels[connection.channel].port is Direction.IN
        }
        self._tokens = {each: network.channels[each].token for each in self._inputs.values()}
        self.round = sum(len(process.connections) for process in processes.values())  # in events

    def constants(self, *others: float) -> Iterator[Pattern]:
        """Those that differ once they are brought within the inputs' ranges."""
        patterns = (candidates.constant(self._tokens, each) for each in (0, 1, -1, *others))
        return iter({tuple(each.values()): each for each in patterns}.values())

    def patterns(self, wires: Mapping[int, Wire]) -> Iterator[Pattern]:
        def follow(pattern: Pattern) -> Path:
            path = Path()
            kernels = {
                at: traced_kernel(code, path, self._steps) for at, code in self._code.items()
            }
            with suppress(DiagnosticError):
                replay = Replay(kernels, wires, self.feed(pattern))
                replay.run(_ROUNDS_TRACED * self.round, self._db.checkpoint)
            return path

        guesses = candidates.guessed(self._tokens, self._programs)
        seen = set()
        for pattern in chain(
            self.constants(), guesses, candidates.solved(self._db, self._tokens, follow)
        ):
            if (key := tuple(pattern.values())) not in seen:
                seen.add(key)
                yield pattern

    def feed(self, pattern: Pattern) -> Feed:
        def endless(end: End, position: int) -> Row:
            rows = pattern[self._inputs[end]]
            return rows[position % len(rows)]

        return endless

    def replay(self, wires: Mapping[int, Wire], feed: Feed, steps: Budget) -> Replay:
        kernels = {index: self._programs[code].start(steps) for index, code in self._code.items()}
        return Replay(kernels, wires, feed)

    def consumed(self, pattern: Pattern, replay: Replay) -> Pattern:
        counts = dict.fromkeys(pattern, 0)
        for end, channel in self._inputs.items():
            counts[channel] = max(counts[channel], replay.moved(end))
        return {each: tuple(islice(cycle(pattern[each]), count)) for each, count in counts.items()}

    def confirmed(self, wires: Mapping[int, Wire], inputs: Pattern, events: int) -> Blockage | None:
        """Runs on exactly these values, to see that no kernel fails before the hang is reported."""

        def finite(end: End, position: int) -> Row | None:
            rows = inputs[self._inputs[end]]
            return rows[position] if position < len(rows) else None

        try:
            return self.replay(wires, finite, Budget(2 * _STEPS)).run_out(
                events, self._db.checkpoint
            )
        except DiagnosticError:
            return None
