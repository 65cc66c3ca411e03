"""Puts a network's nodes on tiles, and its channels on links."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from graticule_analysis.checks.colocation.floor import Arc
from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.costs import Costs, Crossing
from graticule_analysis.tariff import Tariff
from graticule_backends.mesh.placed import Placement
from graticule_backends.running.fabric import Link, Medium, Record, Tile
from graticule_backends.running.state import Inbox, Leg, Node, Pipe
from graticule_language.chips import Grid

Position = tuple[int, int]


@dataclass(slots=True)
class Layout:
    """Only the tiles that host a kernel, and the links that a route uses."""

    grid: Grid | None  # None if the system is not placed
    tiles: list[Tile] = field(default_factory=list)
    positions: list[Position | None] = field(default_factory=list)  # of each tile
    tile_costs: list[Costs] = field(default_factory=list)  # likewise
    links: dict[Arc, Link] = field(default_factory=dict)
    link_costs: list[Costs] = field(default_factory=list)  # of each link
    carried: defaultdict[Link, list[tuple[Pipe, Crossing]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    empty_tiles: int = 0
    empty_power: float = 0.0  # what those draw together

    def add_tile(self, position: Position | None, costs: Costs, log: list[Record] | None) -> Tile:
        tile = Tile(len(self.tiles), costs.time("sleep_after"), costs.time("wake_time"), log)
        self.tiles.append(tile)
        self.positions.append(position)
        self.tile_costs.append(costs)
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
    placement: Placement,
    tariff: Tariff,
    log: list[Record] | None,
) -> Layout:
    positions = placement.plan.tiles
    layout = Layout(tariff.floor.chip.grid)
    tiles = {at: layout.add_tile(at, tariff.node(at), log) for at in sorted(set(positions))}
    for node, at in zip(nodes, positions, strict=True):
        node.tile = tiles[at]
    occupied = Counter(map(tariff.kind, tiles))
    for index, (kind, costs) in enumerate(zip(tariff.floor.kinds, tariff.kinds, strict=True)):
        layout.empty_tiles += kind.nodes - occupied[index]
        layout.empty_power += (kind.nodes - occupied[index]) * costs.figures["asleep_power"]
    media: defaultdict[Hashable, Medium] = defaultdict(Medium)
    users = Counter(arc.pool for route in placement.routes.values() for arc in route)
    for channel, route in placement.routes.items():
        for arc in (each for each in route if each not in layout.links):
            layout.links[arc] = Link(len(layout.links), media[arc.pool])
            layout.link_costs.append(tariff.link(arc))
        if route:
            _route(pipes[channel], route, positions, layout, users)
    return layout


def _route(
    pipe: Pipe,
    route: Route,
    positions: Sequence[Position],
    layout: Layout,
    users: Counter[Hashable],
) -> None:
    source, size = route[0].start, bytes_of(pipe.channel.token)
    links = [layout.links[arc] for arc in route]
    way_back = {source: 0}
    for arc, link in zip(route, links, strict=True):
        way_back[arc.end] = way_back[arc.start] + layout.link_costs[link.number].time(
            "link_latency"
        )
    readers: dict[Position, list[Inbox]] = {at: [] for at in way_back}
    for inbox in pipe.inboxes:
        at = positions[inbox.reader.number]
        inbox.way_back = way_back[at]
        readers[at].append(inbox)
    pipe.near = readers[source]

    ways_on = Counter(arc.start for arc in route)
    ending_at: dict[Position, Leg] = {}
    for (start, end, _, pool), link in zip(route, links, strict=True):
        leg, crossing = ending_at.get(start), layout.link_costs[link.number].crossing(size)
        if leg is None or readers[start] or ways_on[start] > 1 or users[pool] > 1:
            following = Leg()
            (pipe.legs if leg is None else leg.onward).append(following)
            leg = following
        leg.links.append((link, crossing))
        leg.inboxes = readers[end]
        ending_at[end] = leg
        layout.carried[link].append((pipe, crossing))
