"""Writes a simulation as Perfetto's track events, in its protobuf format."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, BinaryIO

from graticule_analysis.costs import ticks
from graticule_backends.errors import UsageError
from graticule_backends.running.fabric import Record
from graticule_backends.simulation.report import Json

_TITLE = "Graticule: "
_NANOSECOND = ticks(1e-9)
# Perfetto's clock counts whole nanoseconds, which would visibly distort a cost below this.
_SHORT = 100 * _NANOSECOND
_STRETCH = 1000
_REMEMBERED = 1 << 15  # encodings that recur

# Field numbers, from perfetto_trace.proto.
_PACKET = 1
_TIMESTAMP, _SEQUENCE, _EVENT, _DESCRIPTOR = 8, 10, 11, 60
_UUID, _TRACK_NAME, _PARENT, _CHILD_ORDERING, _RANK = 1, 2, 5, 11, 12
_TYPE, _TRACK, _NAME, _FLOW, _FLOW_END = 9, 11, 23, 47, 48
_BEGIN, _END, _INSTANT = 1, 2, 3
_BY_RANK = 3


def is_export(file: BinaryIO) -> bool:
    return _TITLE.encode() in file.read(32)


class PerfettoWriter:
    """A track for each node, tile and link, and an arrow from each `send` to its `recv`."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._unit = _NANOSECOND
        self._track_count = 0
        self._tracks: dict[str, list[bytes]] = {}
        self._channels: list[Json] = []
        self._first_readers: list[int] = []  # among the readers of all the channels

    def begin(self, header: Json) -> None:
        title = f"{_TITLE}{header['name']}, estimated"
        if any(0 < time < _SHORT and time % _NANOSECOND for time in _durations(header)):
            self._unit //= _STRETCH
            title += f"; slowed {_STRETCH:,} times, so 1 ns here is 1 ps"
        root = self._add_track(title, None)
        names = {
            "nodes": [node["name"] for node in header["nodes"]],
            "tiles": list(_tile_names(header)),
            "links": [f"{tuple(each['from'])} -> {tuple(each['to'])}" for each in header["links"]],
        }
        for group, members in names.items():
            if members:
                parent = self._add_track(group, root)
                tracks = (self._add_track(name, parent) for name in members)
                self._tracks[group] = [_number(_TRACK, track) for track in tracks]
        self._channels = header["channels"]
        counts = (len(channel["readers"]) for channel in self._channels)
        self._first_readers = list(accumulate(counts, initial=0))

    def record(self, records: Sequence[Record]) -> None:
        self._file.write(b"".join(packet for each in records for packet in self._packets(*each)))

    def finish(self, report: Json) -> None:
        """The format has no ending."""

    def _add_track(self, name: str, parent: int | None) -> int:
        self._track_count += 1
        track = _number(_UUID, self._track_count) + _nested(_TRACK_NAME, name.encode())
        track += _number(_CHILD_ORDERING, _BY_RANK) + _number(_RANK, self._track_count)
        if parent is not None:
            track += _number(_PARENT, parent)
        self._file.write(_nested(_PACKET, _nested(_DESCRIPTOR, track) + _number(_SEQUENCE, 1)))
        return self._track_count

    def _packets(self, kind: Any, subject: Any, *fields: Any) -> Iterator[bytes]:
        match kind, fields:
            case "run", (start, end, _):
                yield from self._slice(self._tracks["nodes"][subject], "run", start, end)
            case "send" | "recv", (channel, index, issued, done):
                track = self._tracks["nodes"][subject]
                name = f"{kind} {self._channels[channel]['name']}"
                yield from self._slice(track, f"wait to {name}", issued, done)
                flows = self._flows(kind, subject, channel, index)
                yield self._event(done, _happening(_INSTANT, track, name, flows))
            case "hop", (channel, _, start, freed, _):
                name = self._channels[channel]["name"]
                yield from self._slice(self._tracks["links"][subject], name, start, freed)
            case "sleep" | "wake", (start, end):
                name = "asleep" if kind == "sleep" else "waking"
                yield from self._slice(self._tracks["tiles"][subject], name, start, end)
            case "end", (time,):
                track = self._tracks["nodes"][subject]
                yield self._event(time, _happening(_INSTANT, track, "end"))

    def _flows(self, kind: str, node: int, channel: int, index: int) -> bytes:
        """One for each value and reader."""
        if self._channels[channel]["writer"] is None:
            return b""
        first = 1 + index * self._first_readers[-1] + self._first_readers[channel]
        readers = self._channels[channel]["readers"]
        if kind == "recv":
            return _fixed(_FLOW_END, first + readers.index(node))
        return b"".join(_fixed(_FLOW, first + reader) for reader in range(len(readers)))

    def _slice(self, track: bytes, name: str, start: int, end: int) -> Iterator[bytes]:
        if end > start:
            yield self._event(start, _edge(_BEGIN, track, name))
            yield self._event(end, _edge(_END, track, ""))

    def _event(self, time: int, happening: bytes) -> bytes:
        timestamp = (time + self._unit // 2) // self._unit
        if timestamp >= 1 << 63:
            raise UsageError("the simulated time is too long for Perfetto's clock")
        return _nested(_PACKET, _number(_TIMESTAMP, timestamp) + happening)


def _happening(kind: int, track: bytes, name: str, flows: bytes = b"") -> bytes:
    """All of a packet but its time."""
    return _nested(_EVENT, _described(kind, track, name) + flows) + _number(_SEQUENCE, 1)


_edge = lru_cache(_REMEMBERED)(_happening)


@lru_cache(_REMEMBERED)
def _described(kind: int, track: bytes, name: str) -> bytes:
    return _number(_TYPE, kind) + track + (_nested(_NAME, name.encode()) if name else b"")


def _durations(header: Json) -> Iterator[int]:
    sizes = {channel["bytes"] for channel in header["channels"]}
    for costs in (header["costs"], *header.get("class_costs", ())):
        yield from (ticks(costs[name]) for name in costs if name.endswith(("_time", "_latency")))
        if "link_bandwidth" in costs:
            yield from (ticks(size / costs["link_bandwidth"]) for size in sizes)


def _tile_names(header: Json) -> Iterator[str]:
    guests = {node["tile"]: node["name"] for node in header["nodes"]}
    for number, tile in enumerate(header["tiles"]):
        yield f"tile of {guests[number]}" if tile["at"] is None else f"tile {tuple(tile['at'])}"


@lru_cache(_REMEMBERED)
def _varint(number: int) -> bytes:
    digits = bytearray()
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def _number(field: int, value: int) -> bytes:
    return _varint(field << 3) + _varint(value)


def _fixed(field: int, value: int) -> bytes:
    return _varint(field << 3 | 1) + value.to_bytes(8, "little")


def _nested(field: int, contents: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(contents)) + contents
