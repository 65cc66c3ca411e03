"""A chip as a NetworkX graph. Its nodes are addresses, and its figures are in SI units."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from graticule_language.chips import Chip
from graticule_language.chips.fabric import Address, Fabric, Link, NodeClass

if TYPE_CHECKING:
    import networkx

Attributes = dict[str, object]


def hardware_graph(chip: Chip) -> networkx.MultiDiGraph:
    """An arc for each direction of each link. Its key is the link's index in the fabric."""
    import networkx

    fabric, graph = chip.fabric, networkx.MultiDiGraph(name=chip.name)
    addresses = _add_nodes(graph, fabric, range(len(fabric.nodes)))
    graph.add_edges_from(
        (addresses[start], addresses[end], link, _link_attributes(fabric.links[link]))
        for start, exits in enumerate(fabric.exits)
        for end, link in exits
    )
    return graph


def chip_graph(chip: Chip, among: Iterable[Address] | None = None) -> networkx.Graph:
    """One edge for each pair of linked nodes, whatever the direction, with its first link's data.

    With `among`, only those of the addresses that the chip has.
    """
    import networkx

    graph = networkx.Graph(name=chip.name)
    if among is not None and chip.grid and chip.is_plain_grid:
        return _part_of_grid(graph, chip, among)
    fabric = chip.fabric
    wanted = fabric.index if among is None else among
    kept = (fabric.index[each] for each in wanted if each in fabric.index)
    addresses = _add_nodes(graph, fabric, kept)
    for link in fabric.links:
        if link.start in addresses and link.end in addresses:
            ends = addresses[link.start], addresses[link.end]
            if not graph.has_edge(*ends):
                graph.add_edge(*ends, **_link_attributes(link))
    return graph


def _part_of_grid(graph: networkx.Graph, chip: Chip, among: Iterable[Address]) -> networkx.Graph:
    """Spares building a million nodes to look at a few."""
    assert chip.grid
    blueprint, pitch = chip.blueprint, chip.blueprint.pitch
    shared = _class_attributes(blueprint.node)
    for column, row in among:
        if 0 <= column < chip.grid.columns and 0 <= row < chip.grid.rows:
            graph.add_node((column, row), x=column * pitch, y=row * pitch, boundary=True, **shared)
    pairs = [
        ((column, row), neighbour)
        for column, row in graph
        for neighbour in ((column + 1, row), (column, row + 1))
        if neighbour in graph
    ]
    link = Link(0, 1, blueprint.link, blueprint.link.length or pitch)
    graph.add_edges_from(pairs, **_link_attributes(link))
    return graph


def _add_nodes(graph: networkx.Graph, fabric: Fabric, kept: Iterable[int]) -> dict[int, Address]:
    shared = {each.name: _class_attributes(each) for each in fabric.node_classes}
    addresses = {}
    for index in kept:
        address, (x, y), node_class = fabric.nodes[index]
        has_pins = fabric.boundary is None or index in fabric.boundary
        graph.add_node(address, x=x, y=y, boundary=has_pins, **shared[node_class.name])
        addresses[index] = address
    return addresses


def _class_attributes(node: NodeClass) -> Attributes:
    return {
        "class": node.name,
        "slots": node.slots,
        "memory": node.memory,
        "operations": node.operations,
        "formats": node.formats,
        "power_states": node.power_states,
        "domain": node.domain,
        "voltage": node.voltage,
        "fan_in": node.fan_in,
        "fan_out": node.fan_out,
        **{f"resource_{name}": amount for name, amount in node.resources},
        **dict(node.costs),
    }


def _link_attributes(link: Link) -> Attributes:
    shared = link.link_class
    return {
        "class": shared.name,
        "kind": shared.kind.value,
        "one_way": shared.one_way,
        "depth": shared.depth,
        "lanes": shared.lanes,
        "length": link.length,
        "bandwidth": shared.bandwidth,
        "latency": link.latency,
        "energy": link.energy,
    }
