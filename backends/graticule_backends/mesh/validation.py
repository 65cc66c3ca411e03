"""Checks a finished plan against the system and the chip, sharing no code with the placer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from graticule_analysis.hardware import chip_graph
from graticule_analysis.systems.network import Group, Network, Region
from graticule_backends.placement import Route
from graticule_language.chips import Chip
from graticule_language.types import Direction

Tile = tuple[int, int]


def violations(
    network: Network,
    chip: Chip,
    sizes: Sequence[int],
    tiles: Sequence[Tile],
    routes: Mapping[int, Route],
) -> Iterator[str]:
    """`routes` is by channel."""
    crossed = (tile for route in routes.values() for hop in route for tile in hop)
    graph = chip_graph(chip, (*tiles, *crossed))
    used: Counter[Tile] = Counter()
    for process, tile, size in zip(network.processes, tiles, sizes, strict=True):
        used[tile] += size
        if tile not in graph:
            yield f"`{process.name}` is off the chip"
    for tile, guests in Counter(tiles).items():
        if guests > chip.slots or (chip.memory is not None and used[tile] > chip.memory):
            yield f"the node at {tile} is overloaded"
    for pin in network.pins:
        if chip.declaration in pin.chips and tiles[pin.process] != (pin.column, pin.row):
            yield f"`{network.processes[pin.process].name}` is not where it is pinned"
    for group in network.groups:
        if group.members and not _is_together(group, tiles):
            yield f"the group of `{network.processes[group.members[0]].name}` is apart"
    for channel, (writers, readers) in _channel_tiles(network, tiles).items():
        name, reached = network.channels[channel].name, set(writers or readers)
        for start, end in routes.get(channel, ()):
            if start not in reached or end in reached or not graph.has_edge(start, end):
                yield f"the route of `{name}` is not a tree of the chip's links"
            reached.add(end)
        if not reached >= readers:
            yield f"the route of `{name}` misses a reader"


def _is_together(group: Group, tiles: Sequence[Tile]) -> bool:
    columns, rows = ([tiles[member][axis] for member in group.members] for axis in (0, 1))
    width, height = max(columns) - min(columns) + 1, max(rows) - min(rows) + 1
    if group.size:
        return width <= group.size[0] and height <= group.size[1]
    return (width == 1 or group.region is Region.ROW) and (
        height == 1 or group.region is Region.COLUMN
    )


def _channel_tiles(
    network: Network, tiles: Sequence[Tile]
) -> dict[int, tuple[set[Tile], set[Tile]]]:
    ends: dict[int, tuple[set[Tile], set[Tile]]] = {}
    for process, tile in zip(network.processes, tiles, strict=True):
        for connection in process.connections:
            writers, readers = ends.setdefault(connection.channel, (set(), set()))
            (readers if connection.direction is Direction.IN else writers).add(tile)
    return ends
