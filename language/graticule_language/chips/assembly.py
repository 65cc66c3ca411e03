"""Builds a fabric from a blueprint."""

from graticule_language.chips.blueprint import Blueprint
from graticule_language.chips.fabric import Fabric, Island, Link, Node


def assemble(blueprint: Blueprint) -> Fabric:
    (columns, rows), pitch = blueprint.extent, blueprint.pitch
    nodes = tuple(
        Node((column, row), (column * pitch, row * pitch), blueprint.node)
        for row in range(rows)
        for column in range(columns)
    )
    links = tuple(
        Link(index, index + step, blueprint.link, pitch)
        for index, ((column, row), _, _) in enumerate(nodes)
        for step, fits in ((1, column + 1 < columns), (columns, row + 1 < rows))
        if fits
    )
    return Fabric(nodes, links, Island(tuple(range(len(nodes)))))
