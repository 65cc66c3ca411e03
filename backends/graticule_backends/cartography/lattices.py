"""Finds the grid or torus in a set of links."""

from collections.abc import Collection, Iterator, Sequence
from math import isqrt
from typing import NamedTuple

import networkx as nx

from graticule_backends.cartography.chart import Kind, Tie
from graticule_language.chips.fabric import Address

Pair = frozenset[Address]

_LARGEST_SEARCH = 100  # nodes of a torus whose order says nothing of their places
_LEAST_WHOLE = 0.75  # of a grid's links, for the rest to count as broken


class Lattice(NamedTuple):
    form: str
    roles: dict[str, Kind]  # of the links that the form makes
    broken: list[Pair]
    others: list[Tie]


def extent(addresses: Collection[Address]) -> tuple[int, int]:
    return max(x for x, _ in addresses) + 1, max(y for _, y in addresses) + 1


def recognise(addresses: Collection[Address], ties: Sequence[Tie]) -> Lattice:
    local, wraps = _neighbours(addresses)
    linked = {frozenset(tie[:2]) for tie in ties}
    kind = _only_kind(ties, local)
    if kind is None or len(local & linked) < _LEAST_WHOLE * len(local):
        return Lattice("array", {}, [], list(ties))
    roles, made = {"local": kind}, local
    if wraps <= linked and (wrap := _only_kind(ties, wraps)):
        roles["wrap"], made = wrap, local | wraps
    others = [tie for tie in ties if frozenset(tie[:2]) not in made]
    form = "torus" if "wrap" in roles else "grid"
    return Lattice(form, roles, sorted(local - linked, key=sorted), others)


def _only_kind(ties: Sequence[Tie], pairs: set[Pair]) -> Kind | None:
    found = [tie for tie in ties if frozenset(tie[:2]) in pairs]
    is_uniform = all(tie.kind == found[0].kind and not tie.one_way for tie in found)
    return found[0].kind if found and is_uniform else None


def _neighbours(addresses: Collection[Address]) -> tuple[set[Pair], set[Pair]]:
    """The links of a grid, and those that a torus adds."""
    columns, rows = extent(addresses)
    local: set[Pair] = set()
    wraps: set[Pair] = set()
    for x, y in addresses:
        for across, down in ((x + 1, y), (x, y + 1)):
            end = across % columns, down % rows
            if end in addresses and end != (x, y):
                (local if end == (across, down) else wraps).add(frozenset(((x, y), end)))
    return local, wraps - local


def arrange(
    count: int, pairs: Collection[tuple[int, int]], given: Sequence[Address] | None
) -> Sequence[Address]:
    """An address for each node, such that the most links join neighbours. `given` wins a tie."""

    def misfits(addresses: Sequence[Address]) -> tuple[int, int]:
        local, wraps = _neighbours(set(addresses))
        links = {frozenset((addresses[one], addresses[other])) for one, other in pairs}
        return len(links - local - wraps), len(links - local)

    if given and not misfits(given)[0]:
        return given
    candidates = [given] if given else []
    candidates += [_in_rows(count, columns) for columns in _widths(count)]
    best = min(candidates, key=misfits)
    if misfits(best)[0]:
        graph = nx.empty_graph(count)
        graph.add_edges_from(pairs)
        return min((best, *_embeddings(graph)), key=misfits)
    return best


def _widths(count: int) -> list[int]:
    """The squarest first."""
    short = [side for side in range(isqrt(count), 0, -1) if count % side == 0]
    return [width for side in short for width in (count // side, side)]


def _in_rows(count: int, columns: int) -> Sequence[Address]:
    return [(node % columns, node // columns) for node in range(count)]


def _embeddings(graph: nx.Graph) -> Iterator[Sequence[Address]]:
    """For nodes that come in no useful order."""
    count = len(graph)
    if not nx.is_connected(graph):
        return
    degrees = dict(graph.degree)
    least = min(degrees.values())
    corners = [node for node in graph if degrees[node] == least]
    if max(degrees.values()) <= 2 < count:
        order = {node: x for x, node in enumerate(nx.dfs_preorder_nodes(graph, corners[0]))}
        yield [(order[node], 0) for node in graph]
    elif len(corners) == 4:
        # In a grid, the distances to two corners of one side fix a node's place.
        near = nx.single_source_shortest_path_length(graph, corners[0])
        other = min(corners[1:], key=near.__getitem__)
        far = nx.single_source_shortest_path_length(graph, other)
        across = [(near[node] - far[node] + near[other]) // 2 for node in graph]
        found = [(x, near[node] - x) for node, x in enumerate(across)]
        if len(set(found)) == count and min(y for _, y in found) == 0:
            yield found
    elif len(corners) == count <= _LARGEST_SEARCH:
        for columns in _widths(count)[::2]:
            torus = nx.grid_2d_graph(columns, count // columns, periodic=True)
            if nx.could_be_isomorphic(graph, torus) and (
                places := nx.vf2pp_isomorphism(graph, torus)
            ):
                yield [places[node] for node in graph]
