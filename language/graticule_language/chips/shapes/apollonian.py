"""An Apollonian packing: a node for each circle, and a link wherever two touch."""

import cmath
import math
from typing import NamedTuple

from graticule_language.chips.blueprint import Style
from graticule_language.chips.fabric import Island
from graticule_language.chips.layout import Layout, Site, Wire, Workshop
from graticule_language.chips.shapes.addressing import in_pitches, packed_addresses

_SIZES = tuple(map(Style, ("large", "medium", "small", "tiny")))


class _Circle(NamedTuple):
    """Both numbers obey Descartes' theorem, which is linear given one of its two solutions."""

    curvature: float
    moment: complex  # the centre times the curvature
    node: int | None  # None for the rim
    tier: int = 0


def apollonian(shop: Workshop, level: int) -> Layout:
    shop.allow(2 * 3**level + 1, 6 * 3**level)
    centres = (cmath.rect(2 / math.sqrt(3), math.pi * (1 / 2 + 2 * k / 3)) for k in range(3))
    circles = [_Circle(1.0, centre, node) for node, centre in enumerate(centres)]
    first = (*circles, _Circle(-1 / (1 + 2 / math.sqrt(3)), 0j, None))
    wires = [Wire(0, 1), Wire(1, 2), Wire(2, 0)]

    def fill(touching: tuple[_Circle, ...], gaps: int, tier: int) -> tuple[Island, ...]:
        """Fills the gap across from each of the first `gaps` of four touching circles."""
        parts = []
        for across, opposite in enumerate(touching[:gaps] if tier <= level else ()):
            around, node = touching[:across] + touching[across + 1 :], len(circles)
            curvature = 2 * sum(each.curvature for each in around) - opposite.curvature
            moment = 2 * sum(each.moment for each in around) - opposite.moment
            circles.append(_Circle(curvature, moment, node, tier))
            wires.extend(Wire(each.node, node) for each in around if each.node is not None)
            inner = fill((*around, circles[node]), 3, tier + 1)
            if tier < level:
                parts.append(Island(tuple(range(node, len(circles))), inner))
        return tuple(parts)

    parts = fill(first, 4, 1)
    points = in_pitches([each.moment / each.curvature for each in circles], wires)
    sites = [
        Site(address, point, _SIZES[min(circle.tier, len(_SIZES) - 1)], circle.tier)
        for address, point, circle in zip(packed_addresses(points), points, circles, strict=True)
    ]
    return Layout(sites, wires, parts)
