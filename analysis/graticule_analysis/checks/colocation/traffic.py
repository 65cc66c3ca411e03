"""What each channel carries in a period, and in a second where a throughput is required."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.checks.deadlock import obstacles, summaries
from graticule_analysis.checks.deadlock.firings import firings
from graticule_analysis.checks.deadlock.schedule import Tail, rates
from graticule_analysis.checks.deadlock.wiring import End, channel_ends, wiring_of
from graticule_analysis.systems.network import BoundKernel, Network
from graticule_analysis.systems.partition import Partition
from graticule_language.elaborate.declarations import elaborate
from graticule_language.places import Place
from graticule_language.query import Database, query
from graticule_language.requirements import Measure, Requirement
from graticule_language.types import Direction


class Traffic(NamedTuple):
    channel: int
    writer: int
    readers: tuple[int, ...]  # each once, and never the writer
    size: int  # of a value, in bytes
    values: int | None  # in a period of the nodes connected to it; None if that has no fixed rates
    rate: Fraction = Fraction(0)  # the bytes a second that the requirement needs
    requirement: Place | None = None

    @property
    def volume(self) -> int:
        """Bytes a period, taking one value where the number is not known."""
        return self.size * (1 if self.values is None else self.values)


def required_throughputs(db: Database, network: Network) -> list[Requirement]:
    stated = elaborate(db, network.place.declaration).requirements
    return [each for each in stated if each.measure is Measure.THROUGHPUT]


def traffic_of(db: Database, network: Network, *, is_counted: bool = True) -> tuple[Traffic, ...]:
    """For each wire of `wiring_of`. Unless `is_counted`, no time is spent on the rates."""
    wiring, channels = wiring_of(network)
    is_counted = is_counted and not obstacles(db, network)
    passes = firings(db, wiring) if is_counted else (None,) * len(network.processes)
    found = []
    for wire, channel in zip(wiring.wires, channels, strict=True):
        writer = wire.writer.process
        readers = dict.fromkeys(end.process for end in wire.readers if end.process != writer)
        size = bytes_of(network.channels[channel].token)
        values = _values(db, network, passes, wire.writer)
        whole = None if values is None else ceil(values)
        found.append(Traffic(channel, writer, tuple(readers), size, whole))
    return tuple(_rated(found, list(_paces(db, network, passes))))


def _values(
    db: Database, network: Network, passes: Sequence[int | None], end: End
) -> Fraction | None:
    """It is not whole for an output that is sent to only in some periods."""
    if (count := passes[end.process]) is None:
        return None
    each_pass = _events_a_pass(db, network.processes[end.process].kernel, end.port)
    return None if each_pass is None else count * each_pass


@query
def _events_a_pass(db: Database, kernel: BoundKernel, port: int) -> Fraction | None:
    trace = summaries.trace_covering(db, kernel, frozenset((port,)))
    if trace.tail is not Tail.REPEATS or not trace.passes:
        return None
    return Fraction(rates(trace.cycle).get(port, 0), trace.passes)


def _paces(
    db: Database, network: Network, passes: Sequence[int | None]
) -> Iterator[tuple[Fraction, int, Place]]:
    """The periods a second that a requirement asks of the writer of an output."""
    for requirement in required_throughputs(db, network):
        for channel, (writers, _) in zip(network.channels, channel_ends(network), strict=True):
            is_meant = channel.port is Direction.OUT and requirement.port in (None, channel.family)
            if is_meant and writers and (values := _values(db, network, passes, writers[0])):
                yield requirement.limit / values, writers[0].process, requirement.place


def _rated(
    traffic: Sequence[Traffic], paces: Sequence[tuple[Fraction, int, Place]]
) -> Iterator[Traffic]:
    in_step = Partition()
    for each in traffic if paces else ():
        if each.values:
            in_step.join((each.writer, *each.readers))
    fastest = {in_step.find(writer): (pace, place) for pace, writer, place in sorted(paces)}
    for each in traffic:
        pace, place = fastest.get(in_step.find(each.writer), (Fraction(0), None))
        is_rated = pace > 0 and each.values and each.size
        yield each._replace(rate=pace * each.volume, requirement=place) if is_rated else each
