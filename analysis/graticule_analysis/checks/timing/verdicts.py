"""Holds a system's figures against a requirement."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from graticule_analysis.checks.timing.estimate import Timing
from graticule_analysis.checks.timing.figures import Bound, Figure, Output
from graticule_analysis.costs import TICKS_A_SECOND
from graticule_language.requirements import Measure, Requirement


class Verdict(StrEnum):
    MET = "met"
    UNMET = "unmet"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Limit:
    """A requirement as a ceiling on a figure: a throughput is a time between values."""

    amount: Fraction
    is_strict: bool

    @staticmethod
    def of(requirement: Requirement) -> Limit:
        limit = requirement.limit
        if requirement.measure is Measure.THROUGHPUT:
            limit = 1 / limit
        scale = 1 if requirement.measure is Measure.ENERGY else TICKS_A_SECOND
        return Limit(limit * scale, requirement.is_strict)

    def allows(self, value: Fraction) -> bool:
        return value < self.amount if self.is_strict else value <= self.amount

    def is_kept_by(self, bound: Bound | None) -> bool:
        return bound is not None and self.allows(bound.value)


@dataclass(frozen=True, slots=True)
class Worst:
    """Of some outputs."""

    output: Output  # the one that is surely worst
    figure: Figure
    each: tuple[Figure, ...]

    def verdict(self, limit: Limit) -> Verdict:
        if not limit.is_kept_by(self.figure.least):
            return Verdict.UNMET
        return Verdict.MET if limit.is_kept_by(self.figure.most) else Verdict.UNDECIDED


def figure_of(output: Output, measure: Measure) -> Figure | None:
    return {
        Measure.LATENCY: output.latency,
        Measure.FIRST_LATENCY: output.first_latency,
        Measure.THROUGHPUT: output.spacing,
        Measure.ENERGY: output.energy,
    }[measure]


def outputs_named(timing: Timing, port: str | None) -> list[Output]:
    channels = timing.subject.network.channels
    return [each for each in timing.outputs if port in (None, channels[each.channel].family)]


def worst(outputs: Iterable[Output], measure: Measure) -> Worst | None:
    """None if the measure has no meaning for any of them."""
    pairs = [(output, figure) for output in outputs if (figure := figure_of(output, measure))]
    if not pairs:
        return None
    output, figure = max(pairs, key=lambda pair: pair[1].least.value)
    bounds = [each.most for _, each in pairs if each.most]
    most = max(bounds, key=lambda each: each.value) if len(bounds) == len(pairs) else None
    return Worst(output, Figure(figure.least, most), tuple(each for _, each in pairs))


def judge(timing: Timing, requirement: Requirement) -> tuple[Verdict, Worst | None]:
    found = worst(outputs_named(timing, requirement.port), requirement.measure)
    return found.verdict(Limit.of(requirement)) if found else Verdict.UNDECIDED, found
