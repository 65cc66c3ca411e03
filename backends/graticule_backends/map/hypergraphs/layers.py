"""Lays a directed graph out in layers, from the top down, by Sugiyama's method.

The links that leave one box share a trunk until they branch off. That shows a value's uses as one
thing, and keeps the work proportional to the boxes times the layers.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean, median

from graticule_language.components import postorder

LAYER_GAP = 30
BOX_GAP = 22
BACKWARD_SHIFT = 13  # keeps a link that points up off one that points down between the same boxes
SWEEPS = 8

Point = tuple[float, float]
Pair = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Layout:
    width: float
    height: float
    centres: list[Point]
    routes: list[list[Point]]  # each from its link's tail to its head


def lay_out(sizes: Sequence[Point], links: Sequence[Pair]) -> Layout:
    """`sizes` are widths and heights. A link may not join a box to itself."""
    order = _topological(len(sizes), links)
    place = {box: at for at, box in enumerate(order)}
    downward = [(a, b) if place[a] < place[b] else (b, a) for a, b in links]
    ranks = _ranks(order, downward)

    trunks: dict[tuple[int, bool, int], int] = {}
    chains = []
    for (top, bottom), (tail, _) in zip(downward, links, strict=True):
        passed = range(ranks[top] + 1, ranks[bottom])
        bends = [trunks.setdefault((top, top == tail, r), len(sizes) + len(trunks)) for r in passed]
        chains.append([top, *bends, bottom])
    ranks += [rank for _, _, rank in trunks]
    sizes = [*sizes, *[(0, 0)] * len(trunks)]

    above: list[list[int]] = [[] for _ in sizes]
    below: list[list[int]] = [[] for _ in sizes]
    for top, bottom in dict.fromkeys(step for chain in chains for step in pairwise(chain)):
        above[bottom].append(top)
        below[top].append(bottom)
    layers = _ordered(ranks, above, below)
    xs = _spread(layers, [width for width, _ in sizes], above, below)
    heights = [max((sizes[box][1] for box in layer), default=0) for layer in layers]
    tops = list(accumulate((height + LAYER_GAP for height in heights), initial=0.0))
    ys = [tops[rank] + heights[rank] / 2 for rank in ranks]

    def route(chain: list[int], is_reversed: bool) -> list[Point]:
        first, last = chain[0], chain[-1]
        aside = BACKWARD_SHIFT * is_reversed
        points = [(xs[first] + aside, ys[first] + sizes[first][1] / 2)]
        for box in chain[1:-1]:
            points += [(xs[box], ys[box] + side * heights[ranks[box]] / 2) for side in (-1, 1)]
        points.append((xs[last] + aside, ys[last] - sizes[last][1] / 2))
        return _straightened(points[::-1] if is_reversed else points)

    return Layout(
        max((x + width / 2 for x, (width, _) in zip(xs, sizes, strict=True)), default=0),
        max(tops[-1] - LAYER_GAP, 0),
        list(zip(xs, ys, strict=True))[: len(order)],
        [route(chain, chain[0] != tail) for chain, (tail, _) in zip(chains, links, strict=True)],
    )


def _topological(count: int, links: Iterable[Pair]) -> list[int]:
    """Reverse postorder, so that only a link that closes a cycle points backwards."""
    following: list[list[int]] = [[] for _ in range(count)]
    heads = set()
    for tail, head in links:
        following[tail].append(head)
        heads.add(head)
    roots = sorted(range(count), key=heads.__contains__)
    return list(postorder(roots, following.__getitem__))[::-1]


def _ranks(order: Sequence[int], links: Iterable[Pair]) -> list[int]:
    """Each as early as it can be, and then moved down to its users if that shortens links."""
    users: list[list[int]] = [[] for _ in order]
    ranks, sources = [0] * len(order), [0] * len(order)
    for top, bottom in links:
        users[top].append(bottom)
        sources[bottom] += 1
    for box in order:
        for user in users[box]:
            ranks[user] = max(ranks[user], ranks[box] + 1)
    for box in reversed(order):
        if users[box] and sources[box] <= len(users[box]):
            ranks[box] = min(ranks[user] for user in users[box]) - 1
    return ranks


def _ordered(
    ranks: Sequence[int], above: Sequence[list[int]], below: Sequence[list[int]]
) -> list[list[int]]:
    """The boxes of each layer, sorted by their neighbours' mean position to undo crossings."""
    layers: list[list[int]] = [[] for _ in range(max(ranks, default=-1) + 1)]
    position = [0.0] * len(ranks)

    def renumber(layer: list[int]) -> None:
        for at, box in enumerate(layer):
            position[box] = (at + 0.5) / len(layer)

    for box, rank in enumerate(ranks):
        layers[rank].append(box)
    for layer in layers:
        renumber(layer)
    for sweep in range(SWEEPS + 1):
        neighbours = below if sweep % 2 else above
        for layer in layers[:: -1 if sweep % 2 else 1]:
            for box in layer:
                position[box] = fmean([position[each] for each in neighbours[box] or [box]])
            layer.sort(key=position.__getitem__)
            renumber(layer)
    return layers


def _spread(
    layers: Sequence[list[int]],
    widths: Sequence[float],
    above: Sequence[list[int]],
    below: Sequence[list[int]],
) -> list[float]:
    """Each box as near to the middle of its neighbours as the order of its layer allows."""
    xs = [0.0] * len(widths)
    for sweep in range(SWEEPS + 1):
        near, far = (below, above) if sweep % 2 else (above, below)
        for layer in layers[:: -1 if sweep % 2 else 1]:
            gaps = ((widths[a] + widths[b]) / 2 + BOX_GAP for a, b in pairwise(layer))
            offsets = list(accumulate(gaps, initial=0.0))
            wanted = [
                median([xs[each] for each in near[box] or far[box] or [box]]) for box in layer
            ]
            shifts = _rising([x - offset for x, offset in zip(wanted, offsets, strict=False)])
            for box, offset, shift in zip(layer, offsets, shifts, strict=False):
                xs[box] = offset + shift
    left = min((x - width / 2 for x, width in zip(xs, widths, strict=True)), default=0)
    return [x - left for x in xs]


def _rising(values: Iterable[float]) -> list[float]:
    """The nearest sequence that never falls, by pooling adjacent violators."""
    pools: list[tuple[float, int]] = []
    for total in values:
        count = 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            more, others = pools.pop()
            total, count = total + more, count + others
        pools.append((total, count))
    return [total / count for total, count in pools for _ in range(count)]


def _straightened(points: list[Point]) -> list[Point]:
    """Without the points inside a vertical run."""
    triples = zip(points, points[1:], points[2:], strict=False)
    bends = [b for a, b, c in triples if abs(a[0] - b[0]) + abs(b[0] - c[0]) > 0.5]
    return [points[0], *bends, points[-1]]
