"""The tiles, links and buffers of a replay."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from graticule_analysis.checks.timing.figures import Bound, Cause, Share, gathered
from graticule_analysis.checks.timing.terrain import Hop
from graticule_analysis.hardware.floor import Tile
from graticule_language.places import Place


class Trail(NamedTuple):
    """The way that the newest input has come, since it was read at `origin`."""

    origin: int
    time: int
    before: Trail | None = None
    cause: Cause = Cause.NODE
    subject: int = 0
    place: Place | None = None

    def bound(self) -> Bound:
        shares, trail = [], self
        while trail.before:
            shares.append(Share(trail.cause, trail.time - trail.before.time, *trail[4:]))
            trail = trail.before
        return Bound(gathered(reversed(shares)))


@dataclass(eq=False, slots=True)
class Inbox:
    """One reader's end of a wire."""

    reader: int
    way_back: int
    arrivals: deque[int] = field(default_factory=deque)
    trails: deque[Trail | None] = field(default_factory=deque)
    receipts: deque[int] = field(default_factory=deque)  # when the writer learns of each take
    holds_reader: bool = False
    holds_writer: bool = False

    def state(self, now: int) -> object:
        """Times that have passed are all alike."""
        coming = (_after(now, self.arrivals), _after(now, self.receipts))
        return len(self.arrivals), len(self.receipts), coming, self.holds_reader, self.holds_writer


def _after(now: int, times: deque[int]) -> tuple[int, ...]:
    if not times or times[-1] <= now:
        return ()
    return tuple(time - now for time in takewhile(now.__lt__, reversed(times)))


@dataclass(eq=False, slots=True)
class Leg:
    """Links in a row, along which nothing can overtake a value."""

    hops: list[Hop] = field(default_factory=list)
    inboxes: list[Inbox] = field(default_factory=list)  # at its end
    onward: list[Leg] = field(default_factory=list)


def legs_of(
    route: Sequence[Hop],
    source: Tile,
    inboxes: Iterable[tuple[Tile, Inbox]],
    users: Mapping[Hashable, int],
) -> Leg:
    """A leg of no length at the writer, from which the rest lead on. They are cut where the
    simulator cuts them, since that decides who is first when two reach a link together."""
    readers: dict[Tile, list[Inbox]] = {}
    for tile, inbox in inboxes:
        readers.setdefault(tile, []).append(inbox)
    ways_on = Counter(hop.start for hop in route)
    ending_at = {source: Leg(inboxes=readers.get(source, []))}
    for hop in route:
        start, end, ends, pool, _ = hop
        leg = ending_at[start]
        if start == source or leg.inboxes or ways_on[start] > 1 or users[pool] > 1:
            leg = Leg()
            ending_at[start].onward.append(leg)
        leg.hops.append(hop)
        leg.inboxes = [inbox for tile in ends for inbox in readers.get(tile, ())]
        ending_at[end] = leg
    return ending_at[source]


def link_users(routes: Iterable[Sequence[Hop]]) -> Counter[Hashable]:
    return Counter(hop.pool for route in routes for hop in route)
