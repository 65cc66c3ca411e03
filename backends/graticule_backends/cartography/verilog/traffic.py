"""Which tiles exchange data, in which direction and over how many wires."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx

from graticule_backends.cartography.verilog.nets import Nets, Terminal

OUTSIDE = -1
# Wires that come back beside this many times more are taken for flow control.
_HANDSHAKE_RATIO = 4


class Flow(NamedTuple):
    width: int  # of its widest port
    through: frozenset[int] = frozenset()  # the units on the way that are not tiles


@dataclass
class Traffic:
    """Units are numbered with the tiles first."""

    flows: dict[tuple[int, int], Flow] = field(default_factory=dict)
    buses: dict[frozenset[int], Flow] = field(default_factory=dict)
    boundary: set[int] = field(default_factory=set)
    attached: dict[int, int] = field(default_factory=dict)  # the one tile that a unit serves
    narrow: int = 0  # one-way connections that were taken for control


def trace(nets: Nets, units: Sequence[Sequence[Terminal]], tiles: int) -> Traffic:
    widths, shared = _connections(nets, {OUTSIDE: list(nets.pins()), **dict(enumerate(units))})
    least = 2 if max(widths.values(), default=0) > _HANDSHAKE_RATIO else 1
    data = {
        (start, end): width
        for (start, end), width in widths.items()
        if width >= least and width * _HANDSHAKE_RATIO > widths.get((end, start), 0)
    }
    found = Traffic(narrow=sum(OUTSIDE not in pair for pair in widths.keys() - data.keys()))
    graph = nx.DiGraph()
    graph.add_nodes_from(range(OUTSIDE, len(units)))
    graph.add_weighted_edges_from((*pair, width) for pair, width in data.items())
    for members, width in shared.items():
        if max(members) < tiles and width >= least:
            found.buses[members] = Flow(width)
    _attach(graph, tiles, found)
    for start, end, width in graph.subgraph(range(tiles)).edges(data="weight"):
        if not any(
            start in bus and end in bus and width <= x.width for bus, x in found.buses.items()
        ):
            found.flows[start, end] = Flow(width)
    found.boundary = _tiles_beside(graph, [OUTSIDE], tiles)
    between = graph.subgraph(unit for unit in graph if unit >= tiles)
    for part in sorted(nx.weakly_connected_components(between), key=min):
        _cross(graph, frozenset(part), tiles, found)
    return found


def _connections(
    nets: Nets, units: dict[int, Sequence[Terminal]]
) -> tuple[dict[tuple[int, int], int], dict[frozenset[int], int]]:
    """The widest connection from each unit to each other, and the nets that three or more share."""
    readers: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for unit, terminals in units.items():
        for number, terminal in enumerate(terminals):
            for bit in terminal.bits if terminal.reads else ():
                readers[bit].append((unit, number))

    def reached(bits: Iterable[int]) -> Counter[tuple[int, int]]:
        return Counter(reader for bit in nets.reach(bits) for reader in readers.get(bit, ()))

    widths: dict[tuple[int, int], int] = {}
    speakers: dict[frozenset[int], dict[int, int]] = defaultdict(dict)
    for unit, terminals in units.items():
        for bits in (each.bits for each in terminals if each.writes and each.bits):
            ends = reached(bits)
            hearers = frozenset({unit, *(other for other, _ in reached([bits[len(bits) // 2]]))})
            if unit == OUTSIDE and len(hearers) == len(units) > 2:
                continue  # a clock, a reset or a setting, which reaches everything
            if len(hearers := hearers - {OUTSIDE}) > 2 and unit != OUTSIDE:
                speakers[hearers][unit] = max(speakers[hearers].get(unit, 0), len(bits))
            for (other, _), count in ends.items():
                if other != unit:
                    widths[unit, other] = max(widths.get((unit, other), 0), min(count, len(bits)))
    shared = {group: min(x.values()) for group, x in speakers.items() if len(x) == len(group)}
    return widths, shared


def _tiles_beside(graph: nx.DiGraph, units: Iterable[int], tiles: int) -> set[int]:
    return {x for unit in units for x in nx.all_neighbors(graph, unit) if 0 <= x < tiles}


def _attach(graph: nx.DiGraph, tiles: int, found: Traffic) -> None:
    """Makes each unit that serves one tile, such as the core beside a router, a part of it."""
    while homes := {
        unit: min(beside)
        for unit in graph
        if unit >= tiles and len(beside := _tiles_beside(graph, [unit], tiles)) == 1
    }:
        found.attached.update(homes)
        edges = [*graph.in_edges(homes, data="weight"), *graph.out_edges(homes, data="weight")]
        graph.remove_nodes_from(homes)
        for start, end, width in edges:
            pair = homes.get(start, start), homes.get(end, end)
            if pair[0] != pair[1]:
                known = graph.get_edge_data(*pair, default={"weight": 0})["weight"]
                graph.add_edge(*pair, weight=max(known, width))


def _cross(graph: nx.DiGraph, part: frozenset[int], tiles: int, found: Traffic) -> None:
    """Units between two tiles are a link, and between more a bus."""
    ends = _tiles_beside(graph, part, tiles)
    entries = {x: w for x, _, w in graph.in_edges(part, data="weight") if x in ends}
    exits = {x: w for _, x, w in graph.out_edges(part, data="weight") if x in ends}
    if any(OUTSIDE in nx.all_neighbors(graph, unit) for unit in part):
        found.boundary |= ends
    if len(ends) > 2 and entries and exits:
        found.buses[frozenset(ends)] = Flow(min(*entries.values(), *exits.values()), part)
        return
    for start, width in entries.items():
        for end in exits.keys() - {start}:
            found.flows.setdefault((start, end), Flow(min(width, exits[end]), part))
