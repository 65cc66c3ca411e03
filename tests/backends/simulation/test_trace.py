"""Traces on disk, and their export, which Perfetto's own definitions must be able to read."""

import gzip
import json
from collections import Counter, defaultdict
from io import BytesIO

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from graticule_backends.simulation.perfetto import PerfettoWriter
from graticule_backends.simulation.trace import TraceError, TraceWriter, replay
from tests.backends.simulation.bench import Recording, simulated

SYSTEM = """
chip board { topology = grid(3, 1); link_latency = 5[ns]; sleep_after = 10[ns]; wake_time = 3[ns]; }
system s(in x: int, out y: int, out z: int) on board {
    chan c: int broadcast;
    node a = forward(x, c); node b = forward(c, y); node d = forward(c, z);
    pin a at (0, 0); pin b at (1, 0); pin d at (2, 0);
}"""


def recorded(values=3, text=SYSTEM):
    stored, export, direct = BytesIO(), BytesIO(), Recording()
    recorders = [TraceWriter(stored), PerfettoWriter(export), direct]
    simulated(text, {"x": [1] * values}, recorders=recorders)
    return stored.getvalue(), export.getvalue(), direct


def test_a_trace_replays_what_was_recorded():
    stored, export, direct = recorded()
    again, exported = Recording(), BytesIO()
    report = replay(BytesIO(stored), [again, PerfettoWriter(exported)])
    assert report == again.report == direct.report
    assert (again.header, again.records) == (json.loads(json.dumps(direct.header)), direct.records)
    assert exported.getvalue() == export
    assert recorded()[0] == stored


def test_records_are_handed_on_in_batches_that_do_not_grow():
    short, long = Recording(), Recording()
    for values, recording in ((1_000, short), (8_000, long)):
        simulated(SYSTEM, {"x": [1] * values}, recorders=[recording])
    assert len(long.records) > 7 * len(short.records)
    assert max(long.batches) < 1.1 * max(short.batches)


def edited(change):
    return lambda stored: gzip.compress(b"\n".join(change(gzip.decompress(stored).splitlines())))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda _: b"", "not a Graticule trace"),
        (lambda _: b'{"graticule_trace": 1}', "not a Graticule trace"),
        (edited(lambda _: [b"hello"]), "not a Graticule trace"),
        (edited(lambda _: [b'{"graticule_trace":2}']), "version 2, and this Graticule reads only"),
        (lambda stored: stored[:-40], "cut short"),
        (lambda stored: stored[:-8] + bytes(8), "cannot be decoded"),
        (edited(lambda lines: lines[:-1]), "does not end with its report"),
        (edited(lambda lines: [*lines, b"[]"]), "does not end with its report"),
        (edited(lambda lines: [lines[0], b"[[", lines[-1]]), "cannot be decoded"),
        (edited(lambda lines: [lines[0], b'[["end",99,0]]', lines[-1]]), "not laid out"),
        (edited(lambda lines: [lines[0], b'[["end",0,-9000000]]', lines[-1]]), "not laid out"),
    ],
)
def test_what_the_reader_refuses(damage, words):
    with pytest.raises(TraceError, match=words):
        replay(BytesIO(damage(recorded()[0])), [PerfettoWriter(BytesIO())])


def decoded(export):
    """The names of the tracks, each one's slices and instants, and the flows."""
    trace = Trace.FromString(export)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    names, slices, begun, flows = {}, defaultdict(list), {}, defaultdict(list)
    for packet in sorted(trace.packet, key=lambda packet: packet.timestamp):
        assert packet.trusted_packet_sequence_id
        if packet.HasField("track_descriptor"):
            names[packet.track_descriptor.uuid] = packet.track_descriptor.name
            continue
        event, track = packet.track_event, names[packet.track_event.track_uuid]
        if event.type == TrackEvent.TYPE_SLICE_END:
            slices[track].append((*begun.pop(track), packet.timestamp))
            continue
        assert track not in begun
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            begun[track] = event.name, packet.timestamp
        else:
            slices[track].append((event.name, packet.timestamp))
        for flow in (*event.flow_ids, *event.terminating_flow_ids):
            flows[flow].append(f"{track}: {event.name}")
    assert not begun
    return list(names.values()), slices, flows


def test_the_timeline_for_perfetto():
    # a sends at 2, and the value is at b at 7 and at d at 12. d has been asleep since 11.
    names, slices, flows = decoded(recorded(1)[1])
    assert names[:5] == ["Graticule: s, estimated", "nodes", "a", "b", "d"]
    assert slices["d"] == [
        ("run", 0, 1),
        ("wait to recv c", 1, 12),
        ("recv c", 12),
        ("run", 15, 16),
        ("send z", 16),
        ("run", 16, 17),
    ]
    assert slices["tile (2, 0)"] == [("asleep", 11, 12), ("waking", 12, 15)]
    assert slices["(1, 0) -> (2, 0)"] == [("c", 7, 12)]
    assert Counter(map(tuple, decoded(recorded(3)[1])[2].values())) == {
        ("a: send c", "b: recv c"): 3,
        ("a: send c", "d: recv c"): 3,
    }
    assert len(flows) == 2


def test_fractions_of_a_nanosecond_are_not_rounded_away():
    names, slices, _ = decoded(recorded(1, SYSTEM.replace("5[ns]", "0.25[ns]"))[1])
    assert "1 ns here is 1 ps" in names[0]
    assert slices["(0, 0) -> (1, 0)"] == [("c", 2000, 2250)]
