"""What `inspect` and hover say of a system: its verdict, safe depths and firings."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

from graticule_analysis.checks.deadlock import check_deadlock, obstacles
from graticule_analysis.checks.deadlock.depths import families_of, safe_depths
from graticule_analysis.checks.deadlock.firings import firings
from graticule_analysis.checks.deadlock.wiring import wiring_of
from graticule_analysis.checks.deadlock.witness import witness
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Channel
from graticule_ide import compatibility, timing
from graticule_ide.lexical import is_part_of
from graticule_language.places import Declaration
from graticule_language.prose import abridged, counted
from graticule_language.query import Database, query
from graticule_language.types import Direction

_VERDICTS = {
    "free": "Deadlock: proved free",
    "deadlock": "Deadlock: yes",
    "undecided": "Deadlock: undecided",
}
_MOST_FIRINGS = 1 << 53  # as far as every reader of JSON counts exactly
_LONGEST_WITNESS = 200

Data = dict[str, object]


@dataclass(frozen=True, slots=True)
class Depth:
    declared: int
    safe: int | None  # with every channel at its own, the system is free
    least: int | None  # the same, if it is also known that none of them can be lowered


@query
def channel_depths(db: Database, system: Declaration) -> Mapping[str, Depth]:
    """By the name of each `chan`, those of nested systems included."""
    if (flat := network(db, system)) is None:
        return {}
    declared = {each.family: each.depth for each in flat.channels if _is_declared(each)}
    depths = {name: Depth(depth, None, None) for name, depth in declared.items()}
    if obstacles(db, flat):
        return depths
    wiring, channels = wiring_of(flat)
    families = families_of(flat, channels)
    if found := safe_depths(db, wiring, families):
        by_family = dict(found.depths)
        for index, family in zip(channels, families, strict=True):
            if family is not None:
                channel, safe = flat.channels[index], by_family[family]
                depths[channel.family] = Depth(
                    channel.depth, safe, safe if found.is_least else None
                )
    return depths


@query
def node_firings(db: Database, system: Declaration) -> Mapping[str, int | None]:
    """By the name of each kernel's node: the passes of its `loop` in one period, if it has one."""
    if (flat := network(db, system)) is None:
        return {}
    names = [process.name for process in flat.processes]
    if obstacles(db, flat):
        return dict.fromkeys(names)
    counts = firings(db, wiring_of(flat)[0])
    return {
        name: count if count and count <= _MOST_FIRINGS else None
        for name, count in zip(names, counts, strict=True)
    }


def describe_system(db: Database, system: Declaration) -> tuple[Data, list[str]]:
    if (flat := network(db, system)) is None:
        return {"deadlock": "undecided"}, [_VERDICTS["undecided"]]
    verdict = str(check_deadlock(db, flat).verdict)
    depths, counts = channel_depths(db, system), node_firings(db, system)
    inner = sum(map(_is_declared, flat.channels))
    data: Data = {
        "deadlock": verdict,
        "nodes": len(flat.processes),
        "channels": inner,
        "depths": {name: asdict(depth) for name, depth in depths.items()},
        "firings": counts,
    }
    size = f"{counted(len(flat.processes), 'node')} and {counted(inner, 'channel')}"
    data["timing"], estimates = timing.describe(db, system) if verdict == "free" else (None, [])
    matrix = compatibility.matrix(db, system)
    data["compatibility"] = compatibility.matrix_data(matrix)
    summaries = *_depth_summary(depths), *_firing_summary(counts), *estimates
    return data, [size, _VERDICTS[verdict], *summaries, *compatibility.matrix_lines(matrix)]


def witness_input(db: Database, system: Declaration) -> Data | None:
    """An input on which the system hangs, as `graticule run` and `graticule simulate` read it."""
    from graticule_backends.running.ports import families, nested
    from graticule_backends.running.values import encode

    flat = network(db, system)
    if flat is None or check_deadlock(db, flat).verdict != "deadlock":
        return None
    if (found := witness(db, flat)) is None:
        return None
    data: Data = {}
    for name, members in families(flat, Direction.IN).items():
        first = flat.channels[members[0]]
        lists = ([encode(first.token, row) for row in found.inputs.get(at, ())] for at in members)
        data[name] = nested(first.shape, lists)
    return data


def witness_lines(found: Data | None) -> Iterator[str]:
    if found:
        text = json.dumps(found, ensure_ascii=False)
        is_short = len(text) <= _LONGEST_WITNESS
        yield f"Hangs on the input: {text if is_short else 'see `witness` in `--format json`'}"


def channel_lines(db: Database, system: Declaration, name: str) -> Iterator[str]:
    depth = channel_depths(db, system).get(name)
    if depth and depth.least is not None:
        yield f"Least safe depth: {depth.least:,}"
    elif depth and depth.safe is not None:
        yield f"Safe depth: {depth.safe:,}, which may not be the least"
    yield from timing.channel_lines(db, system, name)


def node_lines(db: Database, system: Declaration, name: str) -> Iterator[str]:
    """Of a node, or of all its replicas and the nodes inside them."""
    counts = node_firings(db, system)
    own = {each: n for each, n in counts.items() if is_part_of(each, name)}
    return _firing_summary(own)


def _is_declared(channel: Channel) -> bool:
    return channel.port is None and channel.barrier is None


def _depth_summary(depths: Mapping[str, Depth]) -> Iterator[str]:
    if not depths or any(depth.safe is None for depth in depths.values()):
        return
    is_least = all(depth.least is not None for depth in depths.values())
    deep = [f"`{name}` {depth.safe:,}" for name, depth in depths.items() if depth.safe]
    rest = "0 for every channel" if not deep else "; 0 for the rest" * (len(deep) < len(depths))
    yield f"{'Least safe' if is_least else 'Safe'} depths: {abridged(deep)}{rest}"


def _firing_summary(counts: Mapping[str, int | None]) -> Iterator[str]:
    known = {name: count for name, count in counts.items() if count}
    if len(known) == len(counts) and len(distinct := set(known.values())) == 1:
        yield f"Firings a period: {distinct.pop():,}" + " each" * (len(known) > 1)
    elif known:
        yield f"Firings a period: {abridged([f'`{name}` {n:,}' for name, n in known.items()])}"
