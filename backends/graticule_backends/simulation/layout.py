"""Puts a network's nodes on tiles, and its channels on links."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.costs import Costs, Crossing
from graticule_analysis.hardware.floor import Arc
from graticule_analysis.tariff import Tariff, Transmission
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


def spread_out(nodes: Iterable[Node], costs: Iterable[Costs], log: list[Record] | None) -> Layout:
    """A tile for each node, and no links."""
    layout = Layout(None)
    for node, own in zip(nodes, costs, strict=True):
        node.tile = layout.add_tile(None, own, log)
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
    turns = {channel: tariff.transmissions(route) for channel, route in placement.routes.items()}
    users = Counter(each.arc.pool for own in turns.values() for each in own)
    for channel, route in placement.routes.items():
        for arc in (each for each in route if each not in layout.links):
            layout.links[arc] = Link(len(layout.links), media[arc.pool])
            layout.link_costs.append(tariff.link(arc))
        if route:
            _carry(pipes[channel], route, turns[channel], layout)
            _route(pipes[channel], turns[channel], positions, layout, users)
    return layout


def _carry(pipe: Pipe, route: Route, turns: Sequence[Transmission], layout: Layout) -> None:
    """Each reader on a bus costs energy, but the bus is held only once."""
    size, timed = bytes_of(pipe.channel.token), {each.arc for each in turns}
    for arc in route:
        link = layout.links[arc]
        crossing = layout.link_costs[link.number].crossing(size)
        crossing = crossing if arc in timed else replace(crossing, occupied=0)
        layout.carried[link].append((pipe, crossing))


def _route(
    pipe: Pipe,
    turns: Sequence[Transmission],
    positions: Sequence[Position],
    layout: Layout,
    users: Counter[Hashable],
) -> None:
    source, size = turns[0].start, bytes_of(pipe.channel.token)
    readers: defaultdict[Position, list[Inbox]] = defaultdict(list)
    for inbox in pipe.inboxes:
        readers[positions[inbox.reader.number]].append(inbox)
    pipe.near = readers[source]

    ways_on, way_back = Counter(each.start for each in turns), {source: 0}
    ending_at: dict[Position, Leg] = {}
    for start, arc, ends in turns:
        leg, link = ending_at.get(start), layout.links[arc]
        if leg is None or leg.inboxes or ways_on[start] > 1 or users[arc.pool] > 1:
            following = Leg()
            (pipe.legs if leg is None else leg.onward).append(following)
            leg = following
        costs = layout.link_costs[link.number]
        leg.links.append((link, costs.crossing(size)))
        leg.inboxes = [inbox for end in ends for inbox in readers[end]]
        ending_at[arc.end], way_back[arc.end] = leg, way_back[start] + costs.time("link_latency")
        for inbox in leg.inboxes:
            inbox.way_back = way_back[arc.end]
