"""Estimates a design's rates by playing its kernels' cadences against one another."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from graticule_backends.balance import balanced
from graticule_backends.fpga.cadence import Cadence
from graticule_backends.fpga.machine import OUTPUT_QUEUE
from graticule_backends.fpga.queues import latency_of
from graticule_backends.fpga.topology import End, Topology
from graticule_language.types import Direction

_MOST_TRANSFERS = 40_000
_FEWEST_ROUNDS, _MOST_ROUNDS = 4, 96


def periods(
    topology: Topology, cadences: Sequence[Cadence], depths: Mapping[int, int]
) -> dict[int, Fraction] | None:
    """The cycles between the tokens of each channel that never runs dry, in the long run.

    None if the kernels' orders are not known, or do not fit together.
    """
    if not all(trace.is_listed for each in cadences for trace in each.traces):
        return None
    counts = [
        Counter(port for _, port in x.each_pass.transfers) if x.each_pass else Counter[int]()
        for x in cadences
    ]
    found: dict[int, Fraction] = {}
    uses = (
        (node, topology.nodes[node].channels[port], count)
        for node, own in enumerate(counts)
        for port, count in own.items()
    )
    for passes, _, _ in balanced(uses):
        work = sum(each * counts[node].total() for node, each in passes.items())
        rounds = min(_MOST_ROUNDS, _MOST_TRANSFERS // max(1, work))
        cycles = (
            _Replay(topology, cadences, depths).round_time(passes, rounds)
            if rounds >= _FEWEST_ROUNDS
            else None
        )
        if cycles is None:
            return None
        for node, each in passes.items():
            for port, count in counts[node].items():
                found[topology.nodes[node].channels[port]] = cycles / (each * count)
    return found


class _Replay:
    def __init__(
        self, topology: Topology, cadences: Sequence[Cadence], depths: Mapping[int, int]
    ) -> None:
        self._topology, self._cadences, self._depths = topology, cadences, depths
        self._sent: dict[int, list[int]] = {}  # when each token can be read
        self._taken: dict[End, list[int]] = {}
        self._starts: dict[int, list[int]] = {}
        self._moves = 0

    def round_time(self, passes: Mapping[int, int], rounds: int) -> Fraction | None:
        """Over the last half of the rounds but one, of the slowest node."""
        lives = [
            self._life(at, passes.get(at, 0) * (rounds + 1)) for at in range(len(self._cadences))
        ]
        before = -1
        while self._moves != before:
            before = self._moves
            for life in lives:
                next(life, None)
        half, times = rounds // 2, []
        for node, count in passes.items():
            if len(starts := self._starts[node]) <= (rounds - 1) * count:
                return None
            spent = starts[(rounds - 1) * count] - starts[half * count]
            times.append(Fraction(spent, rounds - 1 - half))
        return max(times)

    def _life(self, node: int, passes: int) -> Iterator[None]:
        cadence, ports = self._cadences[node], self._topology.nodes[node].routine.ports
        starts, now = self._starts.setdefault(node, []), 0
        for number in range(passes + 1):
            trace = cadence.each_pass if number and cadence.each_pass else cadence.start
            starts += [now] * bool(number)
            for cycle, port in trace.transfers:
                channel = self._topology.nodes[node].channels[port]
                if ports[port].direction is Direction.IN:
                    while (done := self._receive((node, port), channel, now + cycle)) is None:
                        yield
                else:
                    self._offer(channel, node, now + cycle)
                    while (done := self._freed(channel, node)) is None:
                        yield
                self._moves, now = self._moves + 1, max(now, done - cycle)
            now += trace.cycles

    def _latency(self, channel: int) -> int:
        return latency_of(self._topology.channels[channel].stream.width, self._depths[channel])

    def _receive(self, end: End, channel: int, now: int) -> int | None:
        taken, sent = self._taken.setdefault(end, []), self._sent.setdefault(channel, [])
        if len(sent) <= len(taken):
            if self._topology.channels[channel].side is not Direction.IN:
                return None
            if (room := self._room(channel, len(sent) - self._depths[channel] - 1)) is None:
                return None
            sent.append(room + (self._depths[channel] == 0))
        taken.append(max(now, sent[len(taken)]))
        return taken[-1]

    def _offer(self, channel: int, writer: int, now: int) -> None:
        cadence = self._cadences[writer]
        inside = cadence.pipeline + cadence.interval - 1 if cadence.pipeline else 0
        self._sent.setdefault(channel, []).append(now + inside + self._latency(channel))
        self._moves += 1

    def _freed(self, channel: int, writer: int) -> int | None:
        """When there is room for the token last offered. A pipeline holds some tokens itself."""
        cadence, depth = self._cadences[writer], self._depths[channel]
        held = cadence.pipeline // cadence.interval + OUTPUT_QUEUE if cadence.pipeline else 0
        room = self._room(channel, len(self._sent[channel]) - 1 - depth - held)
        return None if room is None else room + (depth > 1)

    def _room(self, channel: int, token: int) -> int | None:
        """When all its readers have taken that token."""
        times = [self._taken.get(each, ()) for each in self._topology.readers(channel)]
        if token < 0 or not times:
            return 0
        return max(x[token] for x in times) if all(len(x) > token for x in times) else None
