"""Bounds on the time of one period in the long run."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from graticule_analysis.budget import OutOfBudgetError
from graticule_analysis.checks.timing.cycles import LEAST, MOST, CriticalCycle, critical_cycle
from graticule_analysis.checks.timing.events import Order, SteadyGraph
from graticule_analysis.checks.timing.figures import Bound, Cause, Share
from graticule_analysis.checks.timing.model import Period, TimedModel


@dataclass(frozen=True, slots=True)
class Pace:
    period: Period
    least: Bound  # its shares are the bottleneck
    most: Bound
    slowest: CriticalCycle | None  # None if the period's events were too many to lay out


def pace(order: Order, period: Period, lays_out: bool) -> Pace:
    model = order.model
    busiest = max(_loads(model, period), key=lambda load: load.total)
    if lays_out:
        with suppress(OutOfBudgetError):
            graph = SteadyGraph(order, period)
            slowest = critical_cycle(graph, MOST, order.checkpoint)
            most = slowest.bound()
            if all(edge.arc.least == edge.arc.most for edge in slowest.edges):
                least = Bound(most.shares, most.count)
            else:
                least = critical_cycle(graph, LEAST, order.checkpoint).bound()
            return Pace(period, max(busiest, least, key=lambda each: each.value), most, slowest)
    return Pace(period, busiest, Bound(tuple(_one_at_a_time(model, period))), None)


def _loads(model: TimedModel, period: Period) -> Iterator[Bound]:
    """The work of each tile and link in a period."""
    layout = model.terrain.layout
    loads: defaultdict[object, list[Share]] = defaultdict(list)
    for node, cycles in period.items():
        profile = model.profiles[node]
        work = Share(Cause.NODE, cycles * profile.cycle_effort.least, node, profile.cycle[-1].place)
        loads[layout.tiles[node] if layout else node].append(work)
    for shares in loads.values():
        yield Bound(
            tuple(each._replace(cause=Cause.TILE) if shares[1:] else each for each in shares)
        )
    loads.clear()
    for wire, values in model.flows(period):
        if layout:
            for hop in model.terrain.hops[wire]:
                loads[hop.pool].append(Share(Cause.LINK, values * hop.crossing.occupied, wire))
        elif held := max(way.held.least for way in model.terrain.ways[wire]):
            loads[wire].append(Share(Cause.LINK, values * held, wire))
    yield from (Bound(tuple(shares)) for shares in loads.values())


def _one_at_a_time(model: TimedModel, period: Period) -> Iterator[Share]:
    """Every delay of a period, which no cycle has more of."""
    for node, cycles in period.items():
        profile = model.profiles[node]
        waits = len(profile.cycle) * model.tile_waits[node]
        yield Share(Cause.NODE, cycles * (profile.cycle_effort.most + waits), node)
    for wire, values in model.flows(period):
        ways, wait = model.terrain.ways[wire], model.link_waits[wire]
        both_ways = sum(way.flight.most + way.hops.most * wait + way.back.most for way in ways)
        yield Share(Cause.CHANNEL, values * both_ways, wire)
