"""A good placement without a proof: grown along the channels, then annealed."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random

from graticule_analysis.checks.colocation.problem import Problem, Tile
from graticule_backends.placement.layout import Layout
from graticule_backends.placement.nets import Net, distance

_MOST_NEIGHBOURS = 16  # heeded in one channel, so that a wide broadcast stays cheap
_SEARCH_RINGS_PAST_FIRST_FIT = 1
_WORK_A_UNIT = 12_000  # terminals of nets measured while annealing
_MOST_WORK = 1_500_000
_HOTTEST, _COLDEST = 1.0, 0.08  # in hops


def good_placement(
    problem: Problem, nets: Sequence[Net], feasible: Sequence[Tile], bound: int
) -> tuple[Tile, ...]:
    """Never worse than `feasible`. It stops early on reaching `bound`."""
    layouts = [Layout(problem, nets, feasible)]
    for is_depth_first in (True, False):
        layout = Layout(problem, nets, feasible)
        if _grow(layout, is_depth_first):
            layouts.append(layout)
    return _annealed(min(layouts, key=Layout.total_hops), bound)


def _neighbours(layout: Layout, unit: int) -> Iterator[int]:
    for net in layout.nets_of[unit]:
        members = layout.nets[net]
        yield from members if unit == members[0] else members[:_MOST_NEIGHBOURS]


def _visit(layout: Layout, roots: Sequence[int], is_depth_first: bool) -> list[int]:
    seen: dict[int, None] = {}
    for root in roots:
        pending = deque([root])
        while pending:
            unit = pending.pop() if is_depth_first else pending.popleft()
            if unit not in seen:
                seen[unit] = None
                fresh = [other for other in _neighbours(layout, unit) if other not in seen]
                pending += reversed(fresh) if is_depth_first else fresh
    return list(seen)


def _grow(layout: Layout, is_depth_first: bool) -> bool:
    """Puts each unit that no clause binds beside its neighbours. False if one finds no room."""
    units = range(len(layout.tiles))
    placed = {unit for unit in units if unit in layout.pinned or layout.groups_of[unit]}
    for unit in units:
        if unit not in placed:
            layout.lift(unit)
    # Starting from an edge of the system lets it unfold from a corner of the chip.
    roots = sorted(units, key=lambda unit: (unit not in placed, len(layout.nets_of[unit])))
    latest = (0, 0)
    for unit in _visit(layout, roots, is_depth_first):
        if unit in placed:
            continue
        anchors = [layout.tiles[other] for other in _neighbours(layout, unit) if other in placed]
        tile = _best_room(layout, unit, anchors or [latest])
        if tile is None:
            return False
        layout.put(unit, latest := tile)
        placed.add(unit)
    return True


def _best_room(layout: Layout, unit: int, anchors: Sequence[Tile]) -> Tile | None:
    columns, rows = (sorted(axis) for axis in zip(*anchors, strict=True))
    centre = columns[len(anchors) // 2], rows[len(anchors) // 2]
    rooms: list[Tile] = []
    radius, farthest = 0, sum(layout.problem.grid)
    while radius <= farthest:
        for tile in _ring(centre, radius, layout.problem):
            guests = layout.hosted.get(tile, ())
            if len(guests) < layout.problem.slots and layout.can_host([unit, *guests]):
                rooms.append(tile)
                farthest = min(farthest, radius + _SEARCH_RINGS_PAST_FIRST_FIT)
        radius += 1

    def cost(tile: Tile) -> tuple[int, int, int]:
        return sum(distance(tile, anchor) for anchor in anchors), tile[1], tile[0]

    return min(rooms, key=cost, default=None)


def _ring(centre: Tile, radius: int, problem: Problem) -> Iterator[Tile]:
    (column, row), (columns, rows) = centre, problem.grid
    for down in range(max(-radius, -row), min(radius, rows - 1 - row) + 1):
        across = radius - abs(down)
        if column - across >= 0:
            yield column - across, row + down
        if across and column + across < columns:
            yield column + across, row + down


def _annealed(layout: Layout, bound: int) -> tuple[Tile, ...]:
    """Moves a unit to a tile beside a neighbour, exchanging it with another if need be."""
    movable = [unit for unit, nets in enumerate(layout.nets_of) if nets]
    movable = [unit for unit in movable if unit not in layout.pinned]
    hops = fewest = layout.total_hops()
    best, random = layout.placement(), Random(0)
    budget = min(_MOST_WORK, _WORK_A_UNIT * len(movable))
    # With few moves for each unit there is no time to melt the start and freeze it again.
    hottest = max(_COLDEST, _HOTTEST * budget / max(1, _WORK_A_UNIT * len(movable)))
    work = 0
    while work < budget and hops > bound:
        temperature = hottest * (_COLDEST / hottest) ** (work / budget)
        moves = _proposal(layout, random.choice(movable), random)
        nets = set(chain.from_iterable(layout.nets_of[unit] for unit, _ in moves))
        work += 4 + sum(len(layout.nets[net]) for net in nets)
        before, undo = layout.hops(nets), [(unit, layout.tiles[unit]) for unit, _ in moves]
        _apply(layout, moves)
        rise = layout.hops(nets) - before
        is_wanted = rise <= 0 or random.random() < math.exp(-rise / temperature)
        if not (is_wanted and all(_is_allowed(layout, unit) for unit, _ in moves)):
            _apply(layout, undo)
            continue
        if rise > 0 and hops < fewest:
            _apply(layout, undo)
            best, fewest = layout.placement(), hops
            _apply(layout, moves)
        hops += rise
    return layout.placement() if hops < fewest else best


def _proposal(layout: Layout, unit: int, random: Random) -> list[tuple[int, Tile]]:
    neighbour = random.choice(layout.nets[random.choice(layout.nets_of[unit])])
    column, row = layout.tiles[neighbour]
    tile = column + random.randint(-1, 1), row + random.randint(-1, 1)
    if tile == layout.tiles[unit] or not layout.problem.holds(tile):
        return []
    guests = layout.hosted[tile]
    if not guests or layout.can_host([unit, *guests]):
        return [(unit, tile)]
    other = random.choice(guests)
    return [] if other in layout.pinned else [(unit, tile), (other, layout.tiles[unit])]


def _apply(layout: Layout, moves: Sequence[tuple[int, Tile]]) -> None:
    for unit, tile in moves:
        layout.lift(unit)
        layout.put(unit, tile)


def _is_allowed(layout: Layout, unit: int) -> bool:
    return layout.can_host(layout.hosted[layout.tiles[unit]]) and layout.keeps_groups(unit)
