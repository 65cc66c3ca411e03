"""A chip as a graph of nodes and links, and what follows from that."""

from graticule_analysis.hardware.facts import ChipFacts, describe_chip
from graticule_analysis.hardware.graphs import chip_graph, hardware_graph

__all__ = ["ChipFacts", "chip_graph", "describe_chip", "hardware_graph"]
