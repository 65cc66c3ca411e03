"""Routes a channel over a grid, a broadcast as a tree."""

from collections.abc import Iterator, Sequence
from itertools import product

from graticule_analysis.checks.colocation.problem import Tile
from graticule_backends.placement.nets import Hop, Route, distance

_MOST_REFINED = 9  # tiles in a tree for which branching points are sought


def route(tiles: Sequence[Tile]) -> Route:
    """From the first tile to all the others. Shortest for up to three; beyond, a heuristic."""
    terminals = list(dict.fromkeys(tiles))
    points = _with_branching_points(terminals) if 2 < len(terminals) <= _MOST_REFINED else terminals
    hops = [hop for pair in _spanning_tree(points) for hop in _along_then_down(*pair)]
    return tree_within(hops, terminals)


def tree_within(links: Sequence[Hop], terminals: Sequence[Tile]) -> Route:
    """The part of these links, which join the terminals, that leads from the first to the rest."""
    neighbours: dict[Tile, list[Tile]] = {terminals[0]: []}
    for first, second in links:
        neighbours.setdefault(first, []).append(second)
        neighbours.setdefault(second, []).append(first)
    parents, order = {terminals[0]: terminals[0]}, [terminals[0]]
    for tile in order:
        for other in neighbours[tile]:
            if other not in parents:
                parents[other] = tile
                order.append(other)
    wanted = set(terminals)
    for tile in reversed(order):
        if tile in wanted:
            wanted.add(parents[tile])
    return tuple((parents[tile], tile) for tile in order[1:] if tile in wanted)


def _with_branching_points(terminals: list[Tile]) -> list[Tile]:
    """Kahng and Robins's iterated 1-Steiner: adds the crossing that saves most, while one does."""

    def length(points: Sequence[Tile]) -> int:
        return sum(distance(*pair) for pair in _spanning_tree(points))

    columns, rows = (sorted(set(axis)) for axis in zip(*terminals, strict=True))
    points = terminals
    while True:
        best = min(([*points, crossing] for crossing in product(columns, rows)), key=length)
        if length(best) >= length(points):
            return points
        points = best


def _spanning_tree(points: Sequence[Tile]) -> Iterator[tuple[Tile, Tile]]:
    nearest = {point: (distance(points[0], point), points[0]) for point in points[1:]}
    while nearest:
        point = min(nearest, key=nearest.__getitem__)
        yield nearest.pop(point)[1], point
        for other, (gap, _) in nearest.items():
            if gap > 1 and (shorter := distance(point, other)) < gap:
                nearest[other] = shorter, point


def _along_then_down(start: Tile, end: Tile) -> Iterator[Hop]:
    while start != end:
        column, row = start
        if column != end[0]:
            following = column + (1 if end[0] > column else -1), row
        else:
            following = column, row + (1 if end[1] > row else -1)
        yield start, following
        start = following
