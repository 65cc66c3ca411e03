"""The topologies whose nodes lie on a lattice."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from graticule_language.chips.blueprint import Style
from graticule_language.chips.fabric import Address
from graticule_language.chips.layout import Layout, Site, Wire, Workshop, nested

_WRAP = Style("wrap")
_FORWARD = Style("forward", (("one_way", True),))
_SQUARE = ((1, 0), (0, 1))
_TRIANGULAR = (*_SQUARE, (-1, 1))
_RING = ((0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1))


def shared(shop: Workshop) -> Layout:
    return array(shop, 1, 1)


def array(shop: Workshop, columns: int, rows: int) -> Layout:
    shop.allow(columns * rows)
    return _lattice(_rectangle(columns, rows), ())


def grid(shop: Workshop, columns: int, rows: int) -> Layout:
    shop.allow(columns * rows, 2 * columns * rows)
    return full_grid(columns, rows)


def full_grid(columns: int, rows: int) -> Layout:
    return _lattice(_rectangle(columns, rows), _SQUARE)


def torus(shop: Workshop, columns: int, rows: int) -> Layout:
    """A ring of two is one link, and a ring of one is none."""
    flat, last_row = grid(shop, columns, rows), columns * (rows - 1)
    wires = list(flat.wires)
    if columns > 2:
        wires += (Wire(row * columns + columns - 1, row * columns, _WRAP) for row in range(rows))
    if rows > 2:
        wires += (Wire(last_row + column, column, _WRAP) for column in range(columns))
    return Layout(flat.sites, wires)


def hilbert(shop: Workshop, order: int) -> Layout:
    shop.allow(4**order, 2 * 4**order)
    curve = [(0, 0)]
    for side in (2**each for each in range(order)):
        curve = [
            *((y, x) for x, y in curve),
            *((x, y + side) for x, y in curve),
            *((x + side, y + side) for x, y in curve),
            *((2 * side - 1 - y, side - 1 - x) for x, y in curve),
        ]
    return replace(_lattice(curve, _SQUARE), parts=nested(0, len(curve), 4))


def carpet(shop: Workshop, level: int) -> Layout:
    shop.allow(8**level, 2 * 8**level)
    return replace(_lattice(_copied(_RING, 3, level), _SQUARE), parts=nested(0, 8**level, 8))


def gasket(shop: Workshop, level: int) -> Layout:
    shop.allow(3**level, 2 * 3**level)
    sheared = _lattice(_copied(((0, 0), *_SQUARE), 2, level), _TRIANGULAR)
    upward = complex(1, math.sqrt(3)) / 2
    sites = [Site(at, at[0] + at[1] * upward) for at, *_ in sheared.sites]
    return Layout(sites, sheared.wires, nested(0, len(sites), 3))


def dragon(shop: Workshop, order: int) -> Layout:
    """The curve revisits its corners but never a segment, so the segments are the nodes.

    Their midpoints, turned by an eighth, lie on a grid on which each is next to the one before.
    """
    count = 2**order
    shop.allow(count, count)
    heading, points = 1 + 0j, [0j]
    for corner in range(1, count):
        turned = heading * (-1j if corner & (corner & -corner) << 1 else 1j)
        points.append(points[-1] + (heading + turned) * (1 - 1j) / 2)
        heading = turned
    origin = complex(min(each.real for each in points), min(each.imag for each in points))
    sites = [Site((int(at.real), int(at.imag)), at) for at in (each - origin for each in points)]
    wires = [Wire(index, index + 1, _FORWARD) for index in range(count - 1)]
    return Layout(sites, wires, nested(0, count, 2))


def _rectangle(columns: int, rows: int) -> list[Address]:
    return [(column, row) for row in range(rows) for column in range(columns)]


def _copied(cells: Sequence[Address], base: int, level: int) -> list[Address]:
    addresses = [(0, 0)]
    for side in (base**each for each in range(level)):
        addresses = [(x + i * side, y + j * side) for i, j in cells for x, y in addresses]
    return addresses


def _lattice(addresses: Sequence[Address], steps: Iterable[Address]) -> Layout:
    index = {address: number for number, address in enumerate(addresses)}
    wires = [
        Wire(start, end)
        for start, (column, row) in enumerate(addresses)
        for across, up in steps
        if (end := index.get((column + across, row + up))) is not None
    ]
    return Layout([Site(address, complex(*address)) for address in addresses], wires)
