"""What each node of the chip holds: its kernels, and a stream for each channel that passes it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from graticule_analysis.checks.deadlock.wiring import wiring_of
from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import Network
from graticule_backends.placement.plan import Plan
from graticule_language.types import Direction


class Lane(NamedTuple):
    """One channel on one link. None is the outside."""

    channel: int
    start: Tile | None
    end: Tile | None


@dataclass(eq=False, slots=True)
class Stream:
    """Its source and each of its taps is a lane, or None for a kernel on the same node."""

    channel: int
    source: int | None
    taps: list[int | None] = field(default_factory=list)


class End(NamedTuple):
    stream: Stream
    tap: int | None  # of the stream's, for an input


@dataclass(slots=True)
class Node:
    tasks: dict[int, list[End]] = field(default_factory=dict)  # by process, and then by port
    streams: list[Stream] = field(default_factory=list)


class Layout:
    def __init__(self, network: Network, plan: Plan) -> None:
        self.nodes: dict[Tile, Node] = {tile: Node() for tile in plan.tiles}
        self.lanes: list[Lane] = []
        self._network = network
        self._streams: dict[tuple[Tile, int], Stream] = {}
        for channel, route in zip(wiring_of(network)[1], plan.routes, strict=True):
            for arc in route:
                lane = self._lane(channel, arc.start, arc.end)
                self._stream(arc.start, channel).taps.append(lane)
                self._stream(arc.end, channel).source = lane
        for number, (process, tile) in enumerate(zip(network.processes, plan.tiles, strict=True)):
            ends = [self._end(tile, each.channel, each.direction) for each in process.connections]
            self.nodes[tile].tasks[number] = ends
        self.nodes = dict(sorted(self.nodes.items()))

    def _end(self, tile: Tile, channel: int, direction: Direction) -> End:
        side = self._network.channels[channel].port
        if side is Direction.IN:  # The outside waits for no reader, so each has its own lane.
            stream = Stream(channel, self._lane(channel, None, tile))
            self.nodes[tile].streams.append(stream)
        else:
            stream = self._stream(tile, channel)
        if direction is Direction.IN:
            stream.taps.append(None)
            return End(stream, len(stream.taps) - 1)
        if side is Direction.OUT:
            stream.taps.append(self._lane(channel, tile, None))
        return End(stream, None)

    def _lane(self, channel: int, start: Tile | None, end: Tile | None) -> int:
        self.lanes.append(Lane(channel, start, end))
        return len(self.lanes) - 1

    def _stream(self, tile: Tile, channel: int) -> Stream:
        if (tile, channel) not in self._streams:
            self._streams[tile, channel] = stream = Stream(channel, None)
            self.nodes.setdefault(tile, Node()).streams.append(stream)
        return self._streams[tile, channel]
