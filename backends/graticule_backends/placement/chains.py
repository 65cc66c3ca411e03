"""The chains of kernels that a value passes through, and which of them are slow."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from graticule_backends.placement.workload import Workload
from graticule_language.components import postorder

Flights = Sequence[Mapping[int, float]]
"""For each net, the time that a value takes to each reader."""


class Step(NamedTuple):
    net: int
    writer: int
    reader: int


class Chains:
    """A channel that closes a loop, on the way from the inputs, is part of no chain."""

    def __init__(self, workload: Workload) -> None:
        onward: list[list[Step]] = [[] for _ in workload.cycles]
        for index, net in enumerate(workload.nets):
            writer, *readers = net.members
            onward[writer] += (Step(index, writer, reader) for reader in readers)
        read = {step.reader for steps in onward for step in steps}
        unfed = (process for process in range(len(onward)) if process not in read)
        roots = chain(workload.sources, unfed, range(len(onward)))
        order = list(postorder(roots, lambda at: (step.reader for step in onward[at])))[::-1]
        ranks = {process: rank for rank, process in enumerate(order)}
        self.steps = [s for at in order for s in onward[at] if ranks[s.reader] > ranks[at]]
        """Each comes after all that lead to its writer."""

    def starts(self, times: Sequence[float], flights: Flights) -> list[float]:
        """When each process can begin on the first value, given the time of its own work."""
        starts = [0.0] * len(times)
        for net, writer, reader in self.steps:
            arrival = starts[writer] + times[writer] + flights[net][reader]
            starts[reader] = max(starts[reader], arrival)
        return starts

    def longest(self, times: Sequence[float], flights: Flights) -> float:
        return max(map(sum, zip(self.starts(times, flights), times, strict=True)), default=0.0)

    def urgencies(
        self, times: Sequence[float], flights: Flights, softness: float
    ) -> tuple[list[float], list[float]]:
        """For each process and each net, the share of chains that pass through it, where a chain
        counts e times as much for each `softness` that it takes. That is the slope of a smoothed
        longest path, so a nearly slowest chain is not forgotten."""
        read, written = ({step[side] for step in self.steps} for side in (2, 1))
        before = [-math.inf if at in read else 0.0 for at in range(len(times))]
        after = [-math.inf if at in written else 0.0 for at in range(len(times))]
        for net, writer, reader in self.steps:
            length = before[writer] + (times[writer] + flights[net][reader]) / softness
            before[reader] = _log_sum(before[reader], length)
        for net, writer, reader in reversed(self.steps):
            length = after[reader] + (times[reader] + flights[net][reader]) / softness
            after[writer] = _log_sum(after[writer], length)
        through = [before[at] + time / softness + after[at] for at, time in enumerate(times)]
        whole = -math.inf
        for process in (at for at in range(len(times)) if at not in read):
            whole = _log_sum(whole, through[process])
        shares = [0.0] * len(flights)
        for net, writer, reader in self.steps:
            own = (times[writer] + flights[net][reader] + times[reader]) / softness
            shares[net] += math.exp(min(before[writer] + own + after[reader] - whole, 0))
        return [math.exp(min(each - whole, 0)) for each in through], shares


def _log_sum(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))
