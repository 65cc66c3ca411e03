"""Works out a system's figures: bounds always, and exact ones where it has just one behaviour."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from graticule_analysis.budget import OutOfBudgetError
from graticule_analysis.checks.timing.energy import EnergyBounds, energy_bound
from graticule_analysis.checks.timing.events import Order, SteadyGraph
from graticule_analysis.checks.timing.figures import UNKNOWN, Bound, Cause, Figure, Output, Share
from graticule_analysis.checks.timing.latency import latencies
from graticule_analysis.checks.timing.model import Course, TimedModel
from graticule_analysis.checks.timing.replay import Replayed, replay
from graticule_analysis.checks.timing.subject import Site, Subject, Untimed, subject_of
from graticule_analysis.checks.timing.throughput import Pace, pace
from graticule_language.query import Database, query


class Budget(NamedTuple):
    events: int  # that are laid out in their causal order
    turns: int  # of a replay
    trials: int  # the events laid out in trying depths, in all


_PERIODS_REPLAYED = 4  # at the least, before a state can be seen to repeat

GLANCE = Budget(1_500, 6_000, 6_000)  # where nothing is required, and figures only inform
QUICK = Budget(12_000, 100_000, 40_000)  # for requirements, while typing
THOROUGH = Budget(60_000, 3_000_000, 200_000)  # for requirements, at build


@dataclass(frozen=True, eq=False)
class Timing:
    subject: Subject
    outputs: tuple[Output, ...]
    period: Figure | None  # of the slowest nodes that run for ever
    is_final: bool  # a greater budget would find no more


@query
def timing(db: Database, site: Site, budget: Budget) -> Timing | Untimed:
    subject = subject_of(db, site)
    if isinstance(subject, Untimed):
        return subject
    return estimate(subject, budget, db.checkpoint)


def estimate(subject: Subject, budget: Budget, checkpoint: Callable[[], None]) -> Timing:
    model, course, replayed = subject.model, subject.course, None
    if model.is_exact and _PERIODS_REPLAYED * events_of(model, course) <= budget.turns:
        with suppress(OutOfBudgetError):
            replayed = replay(model, course, budget.turns, checkpoint)
    # After a replay the order only explains the figures, which is not worth much time.
    events = min(budget.events, QUICK.events) if replayed else budget.events
    order, lays_out = Order(model, checkpoint), events_of(model, course) <= events
    paces = [pace(order, period, lays_out) for period in course.periods]
    periods = [_period(each, replayed) for each in paces]
    outputs = tuple(_outputs(order, course, paces, periods, replayed, events))
    slowest = max(periods, key=lambda each: each.least.value, default=None)
    is_final = replayed is not None or (lays_out and not model.is_exact)
    return Timing(subject, outputs, slowest, is_final)


def events_of(model: TimedModel, course: Course) -> int:
    return sum(SteadyGraph.size(model, period) for period in course.periods)


def _period(pace: Pace, replayed: Replayed | None) -> Figure:
    least = pace.least
    if replayed is None:
        return Figure(least, pace.most)
    node, cycles = next(iter(pace.period.items()))
    if more := replayed.cycle_times[node] * cycles * least.count - least.total:
        least = Bound((*least.shares, Share(Cause.WAITING, more)), least.count)
    return Figure(least, least)


def _outputs(
    order: Order,
    course: Course,
    paces: Sequence[Pace],
    periods: Sequence[Figure],
    replayed: Replayed | None,
    budget: int,
) -> Iterator[Output]:
    model, delays = order.model, latencies(order, course, paces, budget)
    pace_of = {node: number for number, each in enumerate(paces) for node in each.period}
    energies = EnergyBounds(model, paces) if all(each.least.total for each in paces) else None
    for end, channel in model.outputs.items():
        (worst, first), spacing, energy = delays.get(end, (None, None)), None, None
        if replayed and end in replayed.latencies:
            played = replayed.latencies[end]
            worst, first = map(_exact, played) if played else (None, None)
        own = model.profiles[end.process]
        if (number := pace_of.get(end.process)) is not None and own.rates[end.port]:
            cycles = paces[number].period[end.process]
            fewest, most = cycles * own.sure_rates[end.port], cycles * own.rates[end.port]
            spacing = _each_value(periods[number], fewest, most)
            energy = energies.of(number, fewest, most) if energies else UNKNOWN
            if replayed:
                energy = _exact(energy_bound(replayed.power, float(spacing.least.value)))
        yield Output(channel, worst, first, spacing, energy)


def _exact(bound: Bound) -> Figure:
    return Figure(bound, bound)


def _each_value(period: Figure, fewest: int, most: int) -> Figure:
    def over(bound: Bound, values: int) -> Bound:
        return replace(bound, count=Fraction(bound.count) * values)

    longest = over(period.most, fewest) if period.most and fewest else None
    return Figure(over(period.least, most), longest)
