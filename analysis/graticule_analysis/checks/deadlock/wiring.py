"""Who writes and who reads each channel, without the places."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.reachability import reachable
from graticule_analysis.systems.network import BoundKernel, Network
from graticule_language.types import Direction


class End(NamedTuple):
    process: int
    port: int


class Wire(NamedTuple):
    """A channel between nodes. The outside never makes a node wait, so its ports are left out."""

    depth: int
    writer: End
    readers: tuple[End, ...]


class Link(NamedTuple):
    """A wire's writer and one of its readers. At most one of the two waits for the other."""

    wire: int
    writer: End
    reader: End


@dataclass(frozen=True, slots=True)
class Wiring:
    kernels: tuple[BoundKernel, ...]
    wires: tuple[Wire, ...]


def links(wires: Sequence[Wire]) -> Iterator[Link]:
    for index, wire in enumerate(wires):
        for reader in wire.readers:
            yield Link(index, wire.writer, reader)


def downstream(starts: Iterable[int], among: Iterable[Link]) -> set[int]:
    """These nodes, and all that they send to, directly or not."""
    return reachable(starts, ((each.writer.process, each.reader.process) for each in among))


def channel_ends(network: Network) -> list[tuple[list[End], list[End]]]:
    """The nodes that write each channel, and those that read it."""
    ends: list[tuple[list[End], list[End]]] = [([], []) for _ in network.channels]
    for index, process in enumerate(network.processes):
        for port, connection in enumerate(process.connections):
            writers, readers = ends[connection.channel]
            (readers if connection.direction is Direction.IN else writers).append(End(index, port))
    return ends


def wiring_of(network: Network) -> tuple[Wiring, tuple[int, ...]]:
    """The wiring of a well-connected network, and the channel that each wire is."""
    ends = channel_ends(network)
    channels = tuple(index for index, (writers, readers) in enumerate(ends) if writers and readers)
    wires = tuple(
        Wire(network.channels[index].depth, ends[index][0][0], tuple(ends[index][1]))
        for index in channels
    )
    return Wiring(tuple(process.kernel for process in network.processes), wires), channels
