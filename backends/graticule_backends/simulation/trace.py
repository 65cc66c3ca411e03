"""The trace of a simulation: gzipped lines of JSON, written and read a batch at a time.

The first line is the header, the last holds the report, and the others are lists of records.
"""

import gzip
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, Protocol

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.costs import TICKS_A_SECOND, Costs
from graticule_backends.running.fabric import Record
from graticule_backends.running.state import Node, Pipe
from graticule_backends.simulation.layout import Layout
from graticule_backends.simulation.report import Json

VERSION_KEY, VERSION = "graticule_trace", 1

# What follows a record's kind. Times are ticks, and `index` counts a channel's values from 0.
FIELDS: Mapping[str, tuple[str, ...]] = {
    "run": ("node", "start", "end", "energy"),
    "send": ("node", "channel", "index", "issued", "done"),
    "recv": ("node", "channel", "index", "issued", "done"),
    "hop": ("link", "channel", "index", "start", "freed", "arrived"),
    "sleep": ("tile", "start", "end"),
    "wake": ("tile", "start", "end"),
    "end": ("node", "time"),
}
_RECORDS_A_LINE = 8192
_LONGEST_LINE = 1 << 28


class TraceError(Exception):
    """Says what is wrong with a trace, to follow its name."""


class Recorder(Protocol):
    """Each node's, tile's and link's records come in order of time; the whole does not."""

    def begin(self, header: Json) -> None: ...

    def record(self, records: Sequence[Record]) -> None: ...

    def finish(self, report: Json) -> None: ...


def header_of(nodes: Sequence[Node], pipes: Sequence[Pipe], layout: Layout, costs: Costs) -> Json:
    """A record's node, channel, tile or link is a position in one of these lists."""
    others = {id(each): each for each in (*layout.tile_costs, *layout.link_costs)}.values()
    return {
        "ticks_a_second": TICKS_A_SECOND,
        "fields": FIELDS,
        "costs": costs.figures,
        "class_costs": [each.figures for each in others if each.figures != costs.figures],
        "grid": layout.grid and (layout.grid.columns, layout.grid.rows),
        "nodes": [
            {
                "name": node.process.name,
                "kernel": node.process.kernel.declaration.name,
                "tile": node.tile.number,
            }
            for node in nodes
        ],
        "channels": [
            {
                "name": pipe.channel.name,
                "depth": pipe.channel.depth,
                "bytes": bytes_of(pipe.channel.token),
                "writer": pipe.writer and pipe.writer.number,
                "readers": [inbox.reader.number for inbox in pipe.inboxes],
            }
            for pipe in pipes
        ],
        "tiles": [{"at": position} for position in layout.positions],
        "links": [{"from": start, "to": end} for start, end, *_ in layout.links],
    }


class TraceWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        # Unlike the gzip module, this stores no name or date, and needs no closing on failure.
        self._compressor = zlib.compressobj(1, wbits=16 + zlib.MAX_WBITS)

    def begin(self, header: Json) -> None:
        self._line({VERSION_KEY: VERSION, **header})

    def record(self, records: Sequence[Record]) -> None:
        for start in range(0, len(records), _RECORDS_A_LINE):
            self._line(records[start : start + _RECORDS_A_LINE])

    def finish(self, report: Json) -> None:
        self._line({"report": report})
        self._file.write(self._compressor.flush())

    def _line(self, data: object) -> None:
        text = json.dumps(data, separators=(",", ":"), check_circular=False)
        self._file.write(self._compressor.compress(f"{text}\n".encode()))


def is_trace(file: BinaryIO) -> bool:
    """Of any version, whole or not."""
    opening = f'{{"{VERSION_KEY}":'.encode()
    try:
        return gzip.GzipFile(fileobj=file, mode="rb").read(len(opening)) == opening
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def replay(file: BinaryIO, recorders: Sequence[Recorder] = ()) -> Json:
    """Tells the recorders what the simulation would have, and gives its report.

    Raises TraceError.
    """
    if not is_trace(file):
        raise TraceError("is not a Graticule trace")
    file.seek(0)
    with damage_reported():
        return _replay(_lines(file), recorders)


@contextmanager
def damage_reported() -> Iterator[None]:
    """For code that takes apart what a trace holds, which someone may have edited."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise TraceError(f"is damaged: it is not laid out as version {VERSION} is") from None


def _replay(lines: Iterator[Any], recorders: Sequence[Recorder]) -> Json:
    header = next(lines)
    if (version := header.pop(VERSION_KEY)) != VERSION:
        raise TraceError(
            f"is a trace of version {json.dumps(version)[:20]}, and this Graticule reads only "
            f"version {VERSION}; run the simulation again, or use the Graticule that wrote it"
        )
    for recorder in recorders:
        recorder.begin(header)
    for line in lines:
        match line:
            case list():
                for recorder in recorders:
                    recorder.record(line)
            # Reading on to the end is what verifies the checksum.
            case {"report": dict(report)} if next(lines, None) is None:
                for recorder in recorders:
                    recorder.finish(report)
                return report
            case _:
                break
    raise TraceError("is damaged: it does not end with its report")


def _lines(file: BinaryIO) -> Iterator[Any]:
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as text:
            while line := text.readline(_LONGEST_LINE):
                yield json.loads(line)
    except EOFError:
        raise TraceError("is damaged: it is cut short") from None
    except (gzip.BadGzipFile, zlib.error, ValueError, RecursionError):
        raise TraceError("is damaged: part of it cannot be decoded") from None
