import math

import networkx
import numpy
import pytest

from graticule_analysis.hardware import (
    chip_graph,
    describe_chip,
    distances,
    hardware_graph,
    spectrum,
)
from graticule_language.elaborate.chips import chip
from tests.chips import chip_of, declared, graph_of


def described(topology, settings=""):
    source = declared(topology, settings)
    board = chip(source.db, source.declaration("board"))
    return board, describe_chip(source.db, board)


@pytest.mark.parametrize(
    "topology",
    [
        *("grid(2, 1)", "grid(3, 3)", "grid(1, 7)", "grid(4, 6)", "grid(18, 8)", "hilbert(2)"),
        *("torus(2, 2)", "torus(2, 3)", "torus(5, 4)", "torus(1, 6)", "carpet(2)", "gasket(3)"),
        *("dragon(4)", "apollonian(2)", "tree(grid(2, 2), 3, lateral = 0.4)", "carpet(3)"),
        "grid(3, 3); links = [twice(step = (1, 0))]",
        "torus(18, 18); dead = (3, 3)",
    ],
)
def test_facts_agree_with_networkx_and_the_whole_spectrum(topology):
    board, facts = described(topology)
    graph = graph_of(board.fabric)
    adjacency = networkx.to_numpy_array(graph)
    values = numpy.linalg.eigvalsh(numpy.diag(adjacency.sum(axis=0)) - adjacency)
    assert (facts.nodes, facts.links) == (len(graph), len(graph.edges))
    assert facts.fiedler == pytest.approx(values[1], rel=1e-8) and facts.fiedler_is_exact
    assert facts.diameter == (networkx.diameter(graph, usebounds=True),) * 2
    graph.remove_edges_from(facts.cut.links)
    sides = sorted(map(len, networkx.connected_components(graph)))
    assert facts.cut.smaller_side in (sides[-1], sum(sides[:-1]))
    # Cheeger's inequalities, which a cut along the Fiedler vector always meets.
    ratio, degree = len(facts.cut.links) / facts.cut.smaller_side, adjacency.sum(axis=0).max()
    assert values[1] / 2 - 1e-9 <= ratio <= math.sqrt(2 * degree * values[1])


@pytest.mark.parametrize("topology", ["shared(); family = cpu", "grid(1, 1)", "carpet(0)"])
def test_one_node_has_no_links(topology):
    facts = described(topology)[1]
    assert (facts.nodes, facts.links, facts.fiedler, facts.cut) == (1, 0, 0.0, None)


def test_the_narrowest_cut_of_two_islands_is_their_bridge():
    assert described("islands(torus(4, 4), 2, 1)")[1].cut == (17, (((4, 1), (9, 1)),))


def test_a_long_pipeline_has_the_fiedler_value_of_a_path():
    facts = described("dragon(13)")[1]
    assert facts.fiedler == pytest.approx(4 * math.sin(math.pi / 2**14) ** 2, rel=1e-8, abs=0)
    assert (facts.diameter, facts.all_reach_all) == ((8191, 8191), False)


def test_one_way_links_lengthen_the_diameter():
    board, facts = described("torus(5, 4)", "link_one_way = true; dead = (2, 2);")
    assert facts.all_reach_all
    assert facts.diameter == (networkx.diameter(hardware_graph(board)),) * 2


@pytest.mark.parametrize(
    ("topology", "pieces"), [("grid(5, 2); dead = column == 1", 2), ("array(3, 1)", 3)]
)
def test_a_chip_in_pieces(topology, pieces):
    facts = described(topology)[1]
    assert (facts.fiedler, facts.diameter, facts.pieces) == (0, None, pieces)


def test_spent_budgets_leave_bounds(monkeypatch):
    exact = described("torus(18, 18); dead = (3, 3)")[1]
    monkeypatch.setattr(distances, "_MOST_VISITS", 0)
    monkeypatch.setattr(spectrum, "_FILL", 1)
    monkeypatch.setattr(spectrum, "_ROUNDS", 2)
    rough = described("torus(18, 18); dead = (3, 3)")[1]
    assert rough.diameter[0] <= exact.diameter[0] < rough.diameter[1]
    assert not rough.fiedler_is_exact and rough.fiedler > exact.fiedler


def test_part_of_a_plain_grid_is_as_in_its_whole_graph():
    board, among = chip_of("grid(3, 3)", "link_energy = 2[pJ];"), [(0, 0), (1, 0), (2, 2), (3, 0)]
    assert networkx.utils.graphs_equal(
        chip_graph(board, among), chip_graph(board).subgraph(among).copy()
    )
