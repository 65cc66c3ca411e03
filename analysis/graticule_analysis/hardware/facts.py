"""A chip's size and connectivity."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from graticule_language.chips import Chip
from graticule_language.chips.fabric import Address, Fabric
from graticule_language.query import Database, query

_CLOSED_FORMS = ("grid", "hilbert", "torus")
_DIGITS = 10


class Cut(NamedTuple):
    smaller_side: int  # nodes
    links: tuple[tuple[Address, Address], ...]


@dataclass(frozen=True, slots=True)
class ChipFacts:
    nodes: int
    links: int  # a two-way link counted once
    fiedler: float  # with every link's conductance 1, whatever its direction
    diameter: tuple[int, int] | None  # in hops, at least and at most; None if it is in pieces
    cut: Cut | None = None  # the fewest links found for each node that they cut off
    pieces: int = 1
    all_reach_all: bool = True  # if not, the diameter is with every link taken as two-way
    fiedler_is_exact: bool = True  # else it is an upper bound


@query
def describe_chip(db: Database, chip: Chip) -> ChipFacts:
    if chip.grid is None:
        return ChipFacts(1, 0, 0.0, (0, 0))
    if has_closed_form(chip):
        return _of_rectangle(chip.grid.columns, chip.grid.rows, chip.blueprint.form == "torus")
    return _measured(chip.fabric)


def has_closed_form(chip: Chip) -> bool:
    return chip.blueprint.form in _CLOSED_FORMS and chip.blueprint.keeps_its_shape


def _of_rectangle(columns: int, rows: int, wraps: bool) -> ChipFacts:
    """It is a product of two paths or rings, so its Fiedler value is the lesser of theirs."""
    nodes = columns * rows
    if nodes == 1:
        return ChipFacts(1, 0, 0.0, (0, 0))
    links, hops, values, cuts = 0, 0, [], []
    for axis, (length, width) in enumerate(((columns, rows), (rows, columns))):
        if length == 1:
            continue
        is_ring, half = wraps and length > 2, length // 2
        links += width * (length if is_ring else length - 1)
        hops += half if is_ring else length - 1
        values.append(4 * math.sin(math.pi / (length if is_ring else 2 * length)) ** 2)
        gaps = ((half - 1, half), (length - 1, 0))[: 1 + is_ring]
        cuts.append((len(gaps) / half, axis, gaps, width, half))
    _, axis, gaps, width, half = min(cuts)
    crossing = tuple(
        ((across, start), (across, end)) if axis else ((start, across), (end, across))
        for start, end in gaps
        for across in range(width)
    )
    return ChipFacts(
        nodes, links, float(f"{min(values):.15g}"), (hops, hops), Cut(half * width, crossing)
    )


def _measured(fabric: Fabric) -> ChipFacts:
    import numpy
    from scipy import sparse
    from scipy.sparse import csgraph

    from graticule_analysis.hardware import distances, spectrum

    count, links = len(fabric.nodes), fabric.links
    if count == 1:
        return ChipFacts(1, 0, 0.0, (0, 0))
    table = numpy.array([(*link[:2], link.link_class.one_way) for link in links], numpy.intp)
    starts, ends, one_way = table.reshape(-1, 3).T
    forward, returning = (
        sparse.csr_array((weights, (starts, ends)), shape=(count, count))
        for weights in (numpy.ones(len(links)), 1.0 - one_way)
    )
    pieces, labels = csgraph.connected_components(forward, directed=False)
    if pieces > 1:
        apart = Cut(int(numpy.bincount(labels).min()), ())
        return ChipFacts(count, len(links), 0.0, None, apart, int(pieces), all_reach_all=False)
    arcs = (forward + returning.T).tocsr()
    all_reach_all = bool(csgraph.connected_components(arcs, connection="strong")[0] == 1)
    if not all_reach_all:
        arcs = (forward + forward.T).tocsr()
    hops = distances.diameter(arcs, is_symmetric=not (all_reach_all and one_way.any()))
    found = spectrum.fiedler(count, starts, ends)
    # A symmetric chip has many Fiedler vectors, most of which cut it at a slant.
    places = numpy.array([(*node.address, index) for index, node in enumerate(fabric.nodes)], float)
    side = spectrum.narrowest_side([*places.T, found.vector], starts, ends)
    crossing = tuple(
        (fabric.nodes[links[each].start].address, fabric.nodes[links[each].end].address)
        for each in numpy.flatnonzero(side[starts] != side[ends])
    )
    value, cut = float(f"{found.value:.{_DIGITS}g}"), Cut(int(side.sum()), crossing)
    return ChipFacts(count, len(links), value, hops, cut, 1, all_reach_all, found.has_converged)
