"""A chip's hardware graph as GraphML, which holds only text, numbers and bools."""

from collections.abc import Iterator, Mapping
from typing import BinaryIO

import networkx

from graticule_analysis.hardware.graphs import hardware_graph
from graticule_language.chips import Chip
from graticule_language.chips.fabric import Address, Island

FORMAT = "graticule-chip"
VERSION = 1


def write_graphml(chip: Chip, file: BinaryIO) -> None:
    source, fabric = hardware_graph(chip), chip.fabric
    graph = networkx.MultiDiGraph(
        name=chip.name, family=chip.family.value, format=FORMAT, version=VERSION
    )
    islands = dict(_paths(fabric.hierarchy, ""))
    for index, (address, stated) in enumerate(source.nodes(data=True)):
        place = {"column": address[0], "row": address[1], "index": index}
        graph.add_node(_id(address), **_plain({**place, "island": islands.get(index), **stated}))
    for arc, (start, end, link, stated) in enumerate(source.edges(keys=True, data=True)):
        graph.add_edge(_id(start), _id(end), key=f"e{arc}", link=link, **_plain(stated))
    networkx.write_graphml_xml(graph, file)


def _id(address: Address) -> str:
    return f"n{address[0]}_{address[1]}"


def _paths(island: Island, prefix: str) -> Iterator[tuple[int, str]]:
    """Each node's islands, as in `2/0`. The innermost comes last."""
    for number, part in enumerate(island.parts):
        yield from ((node, f"{prefix}{number}") for node in part.nodes)
        yield from _paths(part, f"{prefix}{number}/")


def _plain(attributes: Mapping[str, object]) -> dict[str, object]:
    return {
        name: " ".join(sorted(value)) if isinstance(value, frozenset) else value
        for name, value in attributes.items()
        if value is not None
    }
