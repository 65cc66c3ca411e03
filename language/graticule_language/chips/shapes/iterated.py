"""A user's own iterated function system.

Each level is a copy of the one before under every map. Two nodes of different copies are linked
if they are no further apart than is needed to join all the copies.
"""

import cmath
import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from graticule_language.chips.blueprint import LOCAL, Similarity, Style
from graticule_language.chips.layout import Layout, Site, Wire, Workshop, nested
from graticule_language.chips.shapes.addressing import aligned_addresses, in_pitches
from graticule_language.diagnostics import Code

_BRIDGE = Style("bridge")
_TIED = 1 + 1e-4  # so that 0.33333 does for a third
_COINCIDENT = 1e-11  # of the size of the whole
_STEPS_A_PAIR = 3

_Disc = tuple[complex, float]


def ifs(shop: Workshop, level: int, maps: Sequence[Similarity]) -> Layout:
    count = len(maps)
    if count < 2 or any(each.scale >= 1 for each in maps):
        message = "an iterated function system has at least two maps, each of a scale below 1"
        raise shop.fault(Code.TYPE_MISMATCH, message)
    shop.allow(count**level)
    # discs[h][i] covers the count**h nodes from i * count**h, so discs[0] are the nodes.
    discs: list[list[_Disc]] = [[(_barycentre(maps), 0.0)]]
    wires: list[Wire] = []
    for built in range(level):
        size = len(discs[0])
        shop.allow(size * count, len(wires) * count)
        discs = [
            [(_image(each, centre), each.scale * radius) for each in maps for centre, radius in row]
            for row in discs
        ]
        middle = sum(centre for centre, _ in discs[-1]) / count
        reach = max(abs(centre - middle) + radius for centre, radius in discs[-1])
        wires = [
            Wire(start + first, end + first, style)
            for first in range(0, size * count, size)
            for start, end, style in wires
        ]
        wires += (Wire(*ends, _BRIDGE if built else LOCAL) for ends in _bridges(shop, discs))
        discs.append([(middle, reach)])
    points = [centre for centre, _ in discs[0]]
    least = _COINCIDENT * max(map(abs, points))
    if any(abs(points[start] - points[end]) <= least for start, end, _ in wires):
        message = "these maps put two nodes in one place"
        raise shop.fault(Code.TYPE_MISMATCH, message, "shift the copies apart, or lower the level")
    points = in_pitches(points, wires)
    sites = list(map(Site, aligned_addresses(points), points))
    return Layout(sites, wires, nested(0, len(sites), count))


def _image(similarity: Similarity, point: complex) -> complex:
    point = point.conjugate() if similarity.mirror else point
    return point * cmath.rect(similarity.scale, similarity.angle) + complex(*similarity.shift)


def _barycentre(maps: Sequence[Similarity]) -> complex:
    """The point that is the mean of its images: z = a z + b conj(z) + c."""
    a, b = (
        sum(cmath.rect(each.scale, each.angle) for each in maps if each.mirror == mirrored)
        / len(maps)
        for mirrored in (False, True)
    )
    c = sum(complex(*each.shift) for each in maps) / len(maps)
    return (c * (1 - a).conjugate() + b * c.conjugate()) / (abs(1 - a) ** 2 - abs(b) ** 2)


def _bridges(shop: Workshop, discs: Sequence[Sequence[_Disc]]) -> list[tuple[int, int]]:
    """Kruskal's algorithm on the copies, keeping every pair of nodes as close as its last."""
    count = len(discs[-1])
    size, groups = len(discs[0]) // count, list(range(count))
    apart, longest = count - 1, math.inf
    found = []
    for distance, height, start, end in _closest_first(shop, discs):
        if distance > longest:
            break
        if height:
            continue
        found.append((start, end))
        kept, merged = groups[start // size], groups[end // size]
        if kept != merged:
            groups = [kept if each == merged else each for each in groups]
            apart -= 1
            longest = longest if apart else distance * _TIED
    return sorted(found)


def _closest_first(
    shop: Workshop, discs: Sequence[Sequence[_Disc]]
) -> Iterator[tuple[float, int, int, int]]:
    """Pairs of discs of different copies: their gap, their height and their numbers."""
    count, top = len(discs[-1]), len(discs) - 1

    def pair(height: int, one: int, other: int) -> tuple[float, int, int, int]:
        (here, radius), (there, other_radius) = discs[height][one], discs[height][other]
        return abs(here - there) - radius - other_radius, height, one, other

    shop.spend(count * count * _STEPS_A_PAIR // 2)
    pending = [pair(top, *each) for each in combinations(range(count), 2)]
    heapq.heapify(pending)
    while pending:
        _, height, one, other = closest = heapq.heappop(pending)
        yield closest
        if height:
            shop.spend(count * count * _STEPS_A_PAIR)
            for inner in range(one * count, (one + 1) * count):
                for other_inner in range(other * count, (other + 1) * count):
                    heapq.heappush(pending, pair(height - 1, inner, other_inner))
