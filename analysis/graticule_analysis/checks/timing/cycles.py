"""The cycle of a steady graph that takes longest for the periods that it spans.

This is Howard's policy iteration, in whole numbers: each event follows one of its causes, and
changes to another while that would make it later.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from graticule_analysis.budget import OutOfBudgetError
from graticule_analysis.checks.timing.events import Edge, SteadyGraph
from graticule_analysis.checks.timing.figures import Bound, Timetable, gathered

_MOST_ROUNDS = 200
LEAST, MOST = 1, 2  # where an `Arc` has each delay


@dataclass(frozen=True, slots=True)
class CriticalCycle:
    graph: SteadyGraph
    side: int
    edges: list[Edge]
    period: Fraction
    times: list[int]  # of each event, in ticks over the period's denominator

    def bound(self) -> Bound:
        """On the time of one period."""
        shares = gathered(edge.arc.share(delay(edge, self.side)) for edge in self.edges)
        timetable = self._timetable() if self.side == MOST else None
        return Bound(shares, sum(edge.shift for edge in self.edges), timetable)

    def gap(self, head: int, edge: Edge) -> int:
        """From the edge's tail to its head, in the measure of `times`. It is never negative."""
        return self.times[head] - self.times[edge.tail] + edge.shift * self.period.numerator

    def _timetable(self) -> Timetable:
        closest: dict[tuple[int, int], int] = {}
        for head, edges in enumerate(self.graph.incoming):
            for edge in edges:
                kind, apart = (edge.arc.most, edge.shift), self.times[head] - self.times[edge.tail]
                closest[kind] = min(apart, closest.get(kind, apart))
        scale = self.period.denominator
        arcs = tuple((*kind, Fraction(apart, scale)) for kind, apart in sorted(closest.items()))
        return Timetable(self.period, arcs)


def delay(edge: Edge, side: int) -> int:
    return edge.arc.most if side == MOST else edge.arc.least


def critical_cycle(graph: SteadyGraph, side: int, checkpoint: Callable[[], None]) -> CriticalCycle:
    """The graph must be free of deadlock. Raises OutOfBudgetError."""
    policy = [edges[0] for edges in graph.incoming]
    choices = [(head, edges) for head, edges in enumerate(graph.incoming)]

    def ratio(heads: list[int]) -> Fraction:
        edges = [policy[head] for head in heads]
        return Fraction(sum(delay(each, side) for each in edges), sum(each.shift for each in edges))

    for _ in range(_MOST_ROUNDS):
        checkpoint()
        heads = max(_cycles(policy), key=ratio)
        period = ratio(heads)
        times = _times(graph, policy, heads[0], period, side)
        (lap, scale), is_settled = period.as_integer_ratio(), True
        # A sweep each way carries a change along a whole pipeline, with the flow or against it.
        for sweep in (choices, reversed(choices)):
            for head, edges in sweep:
                for edge in edges:
                    time = times[edge.tail] + scale * delay(edge, side) - lap * edge.shift
                    if time > times[head]:
                        times[head], policy[head], is_settled = time, edge, False
            if is_settled:
                edges = [policy[head] for head in reversed(heads)]
                return CriticalCycle(graph, side, edges, period, times)
    raise OutOfBudgetError


def _cycles(policy: list[Edge]) -> Iterator[list[int]]:
    """The events of each, every one followed by its cause."""
    walks = [-1] * len(policy)
    for start in range(len(policy)):
        event, trail = start, []
        while walks[event] < 0:
            walks[event] = start
            trail.append(event)
            event = policy[event].tail
        if trail and walks[event] == start:
            yield trail[trail.index(event) :]


def _times(
    graph: SteadyGraph, policy: list[Edge], root: int, period: Fraction, side: int
) -> list[int]:
    """Counted from the root. An event that the policy does not lead back to it is made to."""
    lap, scale = period.as_integer_ratio()
    times, is_reached = [0] * len(policy), [False] * len(policy)
    chosen: list[tuple[int, Edge]] = []
    others: list[tuple[int, Edge]] = []
    event = root
    while True:
        is_reached[event] = True
        for pair in graph.outgoing[event]:
            (chosen if policy[pair[0]] is pair[1] else others).append(pair)
        while is_reached[event]:
            if not chosen and not others:
                return times
            event, edge = (chosen or others).pop()
        policy[event] = edge
        times[event] = times[edge.tail] + scale * delay(edge, side) - lap * edge.shift
