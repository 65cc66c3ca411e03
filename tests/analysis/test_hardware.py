import networkx
import numpy
import pytest

from graticule_analysis.hardware import ChipFacts, chip_graph, describe_chip
from graticule_language.elaborate.chips import chip
from tests.support import Source


def described(topology):
    source = Source(f"chip board {{ topology = {topology}; }}")
    board = chip(source.db, source.declaration("board"))
    return board, describe_chip(source.db, board)


@pytest.mark.parametrize(("columns", "rows"), [(2, 1), (3, 3), (1, 7), (4, 6), (18, 8)])
def test_facts_agree_with_the_graph_and_its_spectrum(columns, rows):
    board, facts = described(f"grid({columns}, {rows})")
    graph = chip_graph(board)
    assert networkx.utils.edges_equal(graph.edges, networkx.grid_2d_graph(columns, rows).edges)
    adjacency = networkx.to_numpy_array(graph)
    spectrum = numpy.linalg.eigvalsh(numpy.diag(adjacency.sum(axis=0)) - adjacency)
    assert facts == ChipFacts(len(graph), len(graph.edges), pytest.approx(spectrum[1]))


@pytest.mark.parametrize("topology", ["shared(); family = cpu", "grid(1, 1)"])
def test_one_node_has_no_links(topology):
    assert described(topology)[1] == ChipFacts(1, 0, 0.0)
