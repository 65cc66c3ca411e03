"""The events of a run that the page draws one by one, with their causes."""

from collections.abc import Sequence

import numpy as np

from graticule_backends.map.causality import CriticalPath, causes_of, critical_path
from graticule_backends.map.history import NONE, Floats, History, Ints, Json, Wait, duration
from graticule_backends.map.packing import packed

MOST_EVENTS = 40_000
_MOST_SPANS = 120_000  # of stretches, and of hops
_MOST_CORNERS = 20_000


def braid_of(history: History, order: Sequence[int]) -> tuple[Json, list[str]]:
    """And what was left out of it."""
    events, stretches, hops = history.events, history.stretches, history.hops
    causes = causes_of(events)
    path = critical_path(events, causes, stretches, hops, history.seconds)
    total, first = len(events.time), _first_shown(history)
    shown = slice(first, min(first + MOST_EVENTS, total))
    start = float(events.time[first]) if first else 0.0
    end = float(events.time[shown.stop - 1]) if shown.stop < total else history.seconds

    remarks = []
    if total > MOST_EVENTS:
        which = "that lead up to the deadlock" if first else "at the start"
        remarks.append(
            f"Of {total:,} events, the {MOST_EVENTS:,} {which} are drawn one by one, from "
            f"{duration(start)} to {duration(end)}. The critical path and every figure are "
            "of the whole run."
        )
    ran = _between(stretches.start, stretches.end, start, end, "stretches of work", remarks)
    crossed = _between(hops.start, hops.end, start, end, "crossings of links", remarks)

    effects, direct = causes.pairs(events)
    is_shown = (direct >= first) & (effects < shown.stop)
    starts = np.searchsorted(effects[is_shown], np.arange(first, shown.stop + 1))
    braid = {
        "from": start,
        "to": end,
        "order": packed(order, "i32"),
        "events": {
            "count": shown.stop - first,
            "kernel": packed(events.strand[shown], "i32"),
            "channel": packed(events.channel[shown], "i32"),
            "isSend": packed(events.is_send[shown], "u8"),
            "index": packed(events.serial[shown], "u32"),
            "issued": packed(events.issued[shown], "f64"),
            "time": packed(events.time[shown], "f64"),
            "sentBy": packed(np.maximum(causes.sent_by[shown] - first, NONE), "i32"),
            "causesStart": packed(starts, "u32"),
            "causes": packed(direct[is_shown] - first, "i32"),
            "isCritical": packed(path.is_critical[shown], "u8"),
        },
        "stretches": {
            "count": len(ran),
            "kernel": packed(stretches.strand[ran], "i32"),
            "start": packed(stretches.start[ran], "f64"),
            "end": packed(stretches.end[ran], "f64"),
        },
        "hops": {
            "count": len(crossed),
            "way": packed(hops.way[crossed], "i32"),
            "start": packed(hops.start[crossed], "f64"),
            "end": packed(hops.end[crossed], "f64"),
        },
        "criticalPath": _path(path, start, end, remarks),
        "deadlock": _deadlock(history),
    }
    return braid, remarks


def strand_order(history: History) -> list[int]:
    """Downstream, depth first, so that a pipeline's strands lie side by side."""
    onward: list[dict[int, None]] = [{} for _ in history.strands]
    on_tile = {each.tile: number for number, each in enumerate(history.strands)}
    for line in history.lines:
        pairs = [(line.writer, each) for each in line.readers if line.writer != NONE]
        if history.machines:  # where each node on a route is a strand
            pairs = [(on_tile[start], on_tile[end]) for start, end in line.route]
        for writer, reader in pairs:
            onward[writer][reader] = None
    fed = {reader for readers in onward for reader in readers}
    found: dict[int, None] = {}
    stack = sorted(range(len(onward)), key=fed.__contains__)[::-1]
    while stack:
        if (strand := stack.pop()) not in found:
            found[strand] = None
            stack += reversed(onward[strand])
    return list(found)


def _first_shown(history: History) -> int:
    """Any causal chain between two events of an unbroken stretch lies within it."""
    stuck = np.isin(history.events.strand, [wait.strand for wait in history.deadlock])
    return max(int(np.flatnonzero(stuck).max(initial=0)) + 1 - MOST_EVENTS, 0)


def _between(
    starts: Floats, ends: Floats, start: float, end: float, what: str, remarks: list[str]
) -> Ints:
    found = np.flatnonzero((ends >= start) & (starts <= end))
    found = found[np.argsort(starts[found], kind="stable")]
    if len(found) > _MOST_SPANS:
        remarks.append(
            f"Of {len(found):,} {what} in the braid, the first {_MOST_SPANS:,} are drawn."
        )
    return found[:_MOST_SPANS]


def _path(path: CriticalPath, start: float, end: float, remarks: list[str]) -> Json:
    """It is exact where events are drawn."""
    count = len(path.times)
    stride = max(-(-count // _MOST_CORNERS), 1)
    is_kept = (np.arange(count) % stride == 0) | ((path.times >= start) & (path.times <= end))
    is_kept[-1:] = True
    if not is_kept.all():
        remarks.append(f"Beyond those events, the critical path keeps one corner in {stride:,}.")
    return {
        "count": int(is_kept.sum()),
        "kernel": packed(path.strands[is_kept], "i32"),
        "time": packed(path.times[is_kept], "f64"),
        "seconds": path.seconds,
    }


def _deadlock(history: History) -> list[Json]:
    since = np.zeros(len(history.strands))
    if history.deadlock:
        np.maximum.at(since, history.stretches.strand, history.stretches.end)
        np.maximum.at(since, history.events.strand, history.events.time)

    def described(wait: Wait) -> Json:
        return {
            "kernel": wait.strand,
            "operation": "send" if wait.is_send else "recv",
            "channel": wait.channel,
            "waitsFor": wait.other,
            "since": float(since[wait.strand]),
        }

    return list(map(described, history.deadlock))
