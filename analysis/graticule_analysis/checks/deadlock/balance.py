"""Solves the balance equations: how often each node's cycle must run for no channel to fill."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.wiring import Link, links


class Flow(NamedTuple):
    """A link that both its nodes keep using, with the values that each moves in one cycle."""

    link: Link
    sent: int
    taken: int

    def other(self, process: int) -> int:
        return self.link.writer.process + self.link.reader.process - process

    def gain(self, process: int) -> Fraction:
        """The other node's cycles for each of this one's."""
        is_writer = process == self.link.writer.process
        return Fraction(self.sent, self.taken) if is_writer else Fraction(self.taken, self.sent)


@dataclass(frozen=True, slots=True)
class Imbalance:
    """Two paths from one node to another that ask different speeds of it. One may be empty."""

    start: int
    paths: tuple[tuple[Flow, ...], tuple[Flow, ...]]


@dataclass(frozen=True, slots=True)
class Balance:
    """`periods` holds the sets of nodes that might run for ever, each node with its cycles in one
    period. Every other node must stop, or leave the model's wires alone."""

    periods: tuple[dict[int, int], ...]
    imbalance: Imbalance | None


def balance(model: Model) -> Balance:
    counts = [schedule.cycle_rates for schedule in model.schedules]
    flows: list[list[Flow]] = [[] for _ in model.schedules]
    doomed = {process for process, used in enumerate(counts) if not used}
    for link in links(model.wires):
        _, (writer, write_port), (reader, read_port) = link
        sent, taken = counts[writer][write_port], counts[reader][read_port]
        if sent and taken:
            flow = Flow(link, sent, taken)
            for process in {writer, reader}:
                flows[process].append(flow)
        elif sent or taken:
            doomed.add(writer if sent else reader)
    periods = []
    imbalance = None
    seen: set[int] = set()
    for root in range(len(flows)):
        if root in seen:
            continue
        speeds, conflict = _speeds(root, flows)
        seen.update(speeds)
        imbalance = imbalance or conflict
        if conflict is None and doomed.isdisjoint(speeds):
            periods.append(_whole_numbers(speeds))
    return Balance(tuple(periods), imbalance)


def _speeds(
    root: int, flows: Sequence[Sequence[Flow]]
) -> tuple[dict[int, Fraction], Imbalance | None]:
    speeds = {root: Fraction(1)}
    arrivals: dict[int, Flow] = {}
    conflict = None
    pending = deque([root])
    while pending:
        process = pending.popleft()
        for flow in flows[process]:
            other, speed = flow.other(process), speeds[process]
            if flow.sent != flow.taken:
                speed *= flow.gain(process)
            if other not in speeds:
                speeds[other], arrivals[other] = speed, flow
                pending.append(other)
            elif conflict is None and speeds[other] is not speed and speeds[other] != speed:
                conflict = _imbalance([*_path_to(process, arrivals), flow], other, arrivals, root)
    return speeds, conflict


def _path_to(process: int, arrivals: dict[int, Flow]) -> list[Flow]:
    path = []
    while process in arrivals:
        path.append(arrivals[process])
        process = path[-1].other(process)
    return path[::-1]


def _imbalance(closing: list[Flow], end: int, arrivals: dict[int, Flow], root: int) -> Imbalance:
    """Cuts the loop that does not balance at a fork and at a join, where it has them."""
    direct = _path_to(end, arrivals)
    shared, process = 0, root
    while shared < len(direct) and direct[shared] == closing[shared]:
        process = direct[shared].other(process)
        shared += 1
    loop = [*direct[shared:], *reversed(closing[shared:])]
    stops = []
    for flow in loop:
        stops.append(process)
        process = flow.other(process)
    forward = [flow.link.writer.process == stop for flow, stop in zip(loop, stops, strict=True)]
    if not any(forward):
        return Imbalance(process, (tuple(reversed(loop)), ()))
    fork = next((at for at in range(len(loop)) if forward[at] and not forward[at - 1]), 0)
    loop, forward = loop[fork:] + loop[:fork], forward[fork:] + forward[:fork]
    join = forward.index(False) if False in forward else len(loop)
    return Imbalance(stops[fork], (tuple(loop[:join]), tuple(reversed(loop[join:]))))


def _whole_numbers(speeds: dict[int, Fraction]) -> dict[int, int]:
    scale = lcm(*(speed.denominator for speed in speeds.values()))
    common = gcd(*(speed.numerator for speed in speeds.values()))
    return {
        process: speed.numerator // common * (scale // speed.denominator)
        for process, speed in speeds.items()
    }
