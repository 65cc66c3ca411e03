"""The clock and the rates that a design must reach, and the verdicts on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from graticule_analysis.amounts import amount
from graticule_analysis.checks.findings import unjudged
from graticule_backends.backend import Job, fail
from graticule_backends.fpga.cadence import Cadence
from graticule_backends.fpga.flow import Effect
from graticule_backends.fpga.timing import FASTEST_CLOCK, USUAL_CLOCK
from graticule_backends.fpga.topology import Topology
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.elaborate.declarations import elaborate
from graticule_language.requirements import CLOCK, SAMPLE_RATE, Measure, Rate
from graticule_language.types import Direction


def required(job: Job) -> tuple[int, list[Rate]]:
    """The clock in Hz, and the other rates. Raises ProgramError if the clock is out of reach."""
    source = elaborate(job.db, job.entry)
    rates = [each for each in source.rates if each.measure != CLOCK]
    rates += [
        Rate(each.measure, each.port, each.limit, each.is_strict, each.place)
        for each in source.requirements
        if each.measure is Measure.THROUGHPUT
    ]
    clocks = (each for each in source.rates if each.measure == CLOCK)
    if (fastest := max(clocks, key=lambda each: each.limit, default=None)) is None:
        return USUAL_CLOCK, rates
    if fastest.limit > FASTEST_CLOCK:
        message = (
            f"a clock of {amount(float(fastest.limit), 'Hz')} is required, but circuits are "
            f"registered for at most {amount(FASTEST_CLOCK, 'Hz')}"
        )
        hint = "for more samples a second, take several in each call or token"
        fail(Code.UNMET_REQUIREMENT, fastest.place, message, hint)
    return int(fastest.limit) + (fastest.is_strict or fastest.limit.denominator > 1), rates


@dataclass(frozen=True, slots=True)
class Pace:
    topology: Topology
    cadences: Sequence[Cadence]  # for each node
    periods: Mapping[int, Fraction] | None  # cycles a token, by channel
    clock: int

    @property
    def skipped(self) -> set[Effect]:
        """The kinds of transfer that some kernel makes or not, as data decides."""
        return {x for each in self.cadences for trace in each.traces for x in trace.may_skip}

    def shortfalls(self, rates: Sequence[Rate]) -> Iterator[Diagnostic]:
        for rate in rates:
            side = Direction.IN if rate.measure == SAMPLE_RATE else Direction.OUT
            own = [
                number
                for number, each in enumerate(self.topology.channels)
                if each.side is side and rate.port in (None, each.family)
            ]
            if found := self._verdict(rate, own):
                yield found

    def _verdict(self, rate: Rate, channels: Sequence[int]) -> Diagnostic | None:
        traces = [trace for each in self.cadences for trace in each.traces]
        # A value that is sometimes not sent is less work for its readers, but one output fewer.
        is_known = self.skipped <= ({Effect.SEND} if rate.measure == SAMPLE_RATE else set())
        if self.periods is None or not is_known:
            return _open(
                rate, "the kernels' use of their channels depends on data, or is too long to follow"
            )
        if not channels or any(each not in self.periods for each in channels):
            return _open(rate, "not every port that it is about goes on passing values")
        slowest = max(channels, key=self.periods.__getitem__)
        cycles, name = self.periods[slowest], self.topology.channels[slowest].stream.name
        reached = self.clock / cycles
        if reached > rate.limit or (reached == rate.limit and not rate.is_strict):
            return None
        what = "a call" if self.topology.is_function else f"a value of `{name}`"
        sums = (
            f"{what} takes {float(cycles):.4g} cycle{'s' * (cycles != 1)} at "
            f"{amount(self.clock, 'Hz')}, which is {amount(float(reached), 'Hz')}"
        )
        if self.skipped or any(each.may_be_shorter for each in traces):
            return _open(rate, f"that depends on data; at worst, {sums}")
        relation = "more than" if rate.is_strict else "at least"
        message = f"{sums}, but {relation} {amount(float(rate.limit), 'Hz')} is required"
        pairs = zip(self.topology.nodes, self.cadences, strict=True)
        node, cadence = max(pairs, key=lambda pair: pair[1].interval)
        labels = (Label(node.place, f"a pass takes {cadence.interval:,} cycles"),) * (cycles > 1)
        hint = "require a faster `clock`, deepen the channels, or spread the work over more nodes"
        if node.routine.is_function:
            hint = "require a faster `clock`, shorten its loops, or take several samples a call"
        return Diagnostic(Code.UNMET_REQUIREMENT, message, rate.place, labels, hint)


def _open(rate: Rate, reason: str) -> Diagnostic:
    hint = "hover over each node for its interval; the test bench prints the cycles that it took"
    return unjudged(rate.place, reason, hint)
