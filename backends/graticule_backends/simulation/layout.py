"""Puts a network's nodes on tiles, and its channels on links."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.costs import Costs
from graticule_backends.mesh import Placement
from graticule_backends.placement import Route
from graticule_backends.running.fabric import Link, Record, Tile
from graticule_backends.running.state import Inbox, Leg, Node, Pipe
from graticule_language.chips import Grid

Position = tuple[int, int]


@dataclass(slots=True)
class Layout:
    """Only the tiles that host a kernel, and the links that a route uses."""

    grid: Grid | None  # None if the system is not placed
    tiles: list[Tile] = field(default_factory=list)
    positions: list[Position | None] = field(default_factory=list)  # of each tile
    links: dict[tuple[Position, Position], Link] = field(default_factory=dict)
    carried: dict[Link, list[Pipe]] = field(default_factory=dict)

    @property
    def empty_tiles(self) -> int:
        return self.grid.columns * self.grid.rows - len(self.tiles) if self.grid else 0

    def add_tile(self, position: Position | None, costs: Costs, log: list[Record] | None) -> Tile:
        tile = Tile(len(self.tiles), costs.time("sleep_after"), costs.time("wake_time"), log)
        self.tiles.append(tile)
        self.positions.append(position)
        return tile


def spread_out(nodes: Iterable[Node], costs: Costs, log: list[Record] | None) -> Layout:
    """A tile for each node, and no links."""
    layout = Layout(None)
    for node in nodes:
        node.tile = layout.add_tile(None, costs, log)
    return layout


def lay_out(
    nodes: Sequence[Node],
    pipes: Sequence[Pipe],
    grid: Grid,
    placement: Placement,
    costs: Costs,
    log: list[Record] | None,
) -> Layout:
    layout, positions = Layout(grid), placement.plan.tiles
    tiles = {at: layout.add_tile(at, costs, log) for at in sorted(set(positions))}
    for node, at in zip(nodes, positions, strict=True):
        node.tile = tiles[at]
    for channel, route in placement.routes.items():
        for hop in route:
            link = layout.links.setdefault(hop, Link(len(layout.links)))
            layout.carried.setdefault(link, []).append(pipes[channel])
    for channel, route in placement.routes.items():
        if route:
            _route(pipes[channel], route, positions, layout, costs)
    return layout


def _route(
    pipe: Pipe, route: Route, positions: Sequence[Position], layout: Layout, costs: Costs
) -> None:
    source = route[0][0]
    hops_to = {source: 0}
    for start, end in route:
        hops_to[end] = hops_to[start] + 1
    readers: dict[Position, list[Inbox]] = {at: [] for at in hops_to}
    latency = costs.time("link_latency")
    for inbox in pipe.inboxes:
        at = positions[inbox.reader.number]
        inbox.way_back = hops_to[at] * latency
        readers[at].append(inbox)
    pipe.crossing, pipe.near = costs.crossing(bytes_of(pipe.channel.token)), readers[source]

    ways_on = Counter(start for start, _ in route)
    ending_at: dict[Position, Leg] = {}
    for start, end in route:
        link, leg = layout.links[start, end], ending_at.get(start)
        if leg is None or readers[start] or ways_on[start] > 1 or len(layout.carried[link]) > 1:
            following = Leg()
            (pipe.legs if leg is None else leg.onward).append(following)
            leg = following
        leg.links.append(link)
        leg.inboxes = readers[end]
        ending_at[end] = leg
