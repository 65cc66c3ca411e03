"""Chips written as text, for tests of every layer."""

import networkx

from graticule_language.elaborate.chips import chip
from tests.support import Source


def declared(topology, settings="", before=""):
    return Source(f"{before}\nchip board {{ topology = {topology}; {settings} }}")


def chip_of(topology, settings="", before=""):
    source = declared(topology, settings, before)
    assert [each.message for each in source.diagnostics()] == []
    return chip(source.db, source.declaration("board"))


def fabric_of(topology, settings="", before=""):
    return chip_of(topology, settings, before).fabric


def graph_of(fabric):
    """By address, with parallel links kept."""
    addresses = [node.address for node in fabric.nodes]
    graph = networkx.MultiGraph()
    graph.add_nodes_from(addresses)
    graph.add_edges_from((addresses[link.start], addresses[link.end]) for link in fabric.links)
    return graph
