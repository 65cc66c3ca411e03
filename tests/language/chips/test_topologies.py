"""Each topology against NetworkX's generators, a closed form, or a construction of another kind."""

import inspect
import math
from collections import Counter
from itertools import combinations, pairwise, product

import networkx
import pytest

from graticule_language.chips.shapes import GENERATORS
from graticule_language.chips.vocabulary import TOPOLOGIES
from tests.chips import chip_of, fabric_of, graph_of

CARPET = ", ".join(
    f"map(1 / 3, ({i}, {j}))" for i in range(3) for j in range(3) if (i, j) != (1, 1)
)
TRIANGLE = "map(0.5), map(0.5, (1, 0)), map(0.5, (0.5, sqrt(3) / 2))"
SPIRAL = "map(0.6, (1, 0), 40[deg]), map(0.4, (0, 1), mirror = true), map(0.3, (-1, -1), 2)"
EVERY = [
    *("grid(3, 2)", "torus(4, 3)", "hilbert(2)", "carpet(2)", "gasket(3)", "dragon(5)"),
    *("hilbert(0)", "carpet(0)", "gasket(0)", "dragon(0)", "apollonian(0)", f"ifs(0, [{SPIRAL}])"),
    *("apollonian(3)", f"ifs(4, [{SPIRAL}])", "islands(gasket(1), 2, 3, levels = 2)"),
    *(
        "tree(carpet(1), 3, 3, lateral = 0.5)",
        "tree(grid(1, 1), 1, 1)",
        "nest(gasket(2), carpet(1))",
    ),
    *("beside(gasket(2), dragon(3))", "above(apollonian(1), gasket(1))"),
    "without(hilbert(2), index < 4)",
]


def edges(graph):
    return Counter(frozenset(edge) for edge in graph.edges())


def assert_same(fabric, expected):
    graph = graph_of(fabric)
    assert set(graph) == set(expected)
    assert edges(graph) == edges(expected)


def is_like(topology, expected):
    return networkx.is_isomorphic(graph_of(fabric_of(topology)), networkx.MultiGraph(expected))


def test_each_form_has_a_generator_with_its_parameters():
    assert set(GENERATORS) == set(TOPOLOGIES)
    for name, form in TOPOLOGIES.items():
        _, *taken = inspect.signature(GENERATORS[name]).parameters.values()
        assert [(each.name, each.default is each.empty) for each in taken] == [
            (each.name, not each.example) for each in form.parameters
        ]


@pytest.mark.parametrize("topology", EVERY)
def test_nodes_are_distinct_and_linked_and_parts_nest(topology):
    chip = chip_of(topology)
    nodes = chip.fabric.nodes
    assert len({node.address for node in nodes}) == len(nodes)
    assert all(math.dist(a.position, b.position) > 1e-5 for a, b in combinations(nodes, 2))
    columns, rows = zip(*(node.address for node in nodes), strict=True)
    assert min(*columns, *rows) >= 0
    assert (max(columns) + 1, max(rows) + 1) == (chip.grid.columns, chip.grid.rows)
    assert networkx.is_connected(graph_of(chip.fabric))
    islands = [chip.fabric.hierarchy]
    assert islands[0].nodes == tuple(range(len(nodes)))
    for island in islands:
        inside = [node for part in island.parts for node in part.nodes]
        assert len(set(inside)) == len(inside) and set(inside) <= set(island.nodes)
        islands += island.parts


@pytest.mark.parametrize("sides", [(1, 1), (2, 2), (1, 5), (2, 4), (5, 3)])
def test_grid_and_torus(sides):
    assert_same(fabric_of(f"grid{sides}"), networkx.grid_2d_graph(*sides))
    assert_same(fabric_of(f"torus{sides}"), networkx.grid_2d_graph(*sides, periodic=True))


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_hilbert_is_a_grid_whose_every_quarter_of_the_curve_is_a_square(order):
    fabric, side = fabric_of(f"hilbert({order})"), 2**order
    assert_same(fabric, networkx.grid_2d_graph(side, side))
    curve = [node.address for node in fabric.nodes]
    assert (curve[0], curve[-1]) == ((0, 0), (side - 1, 0))
    assert all(math.dist(*each) == 1 for each in pairwise(curve))
    for size in (2**each for each in range(order)):
        for start in range(0, len(curve), size * size):
            assert len({(x // size, y // size) for x, y in curve[start : start + size * size]}) == 1


@pytest.mark.parametrize("level", [1, 2, 3])
def test_the_carpet_lacks_the_cells_with_a_1_in_the_same_ternary_digit(level):
    expected = networkx.grid_2d_graph(3**level, 3**level)
    expected.remove_nodes_from(
        [
            (x, y)
            for x, y in expected
            if any(x // 3**k % 3 == y // 3**k % 3 == 1 for k in range(level))
        ]
    )
    assert len(expected) == 8**level
    assert_same(fabric_of(f"carpet({level})"), expected)
    assert_same(fabric_of(f"ifs({level}, [{CARPET}])"), expected)


@pytest.mark.parametrize("discs", [1, 2, 3])
def test_the_gasket_is_the_graph_of_the_towers_of_hanoi(discs):
    moves = networkx.Graph(
        (pegs, (*pegs[:disc], to, *pegs[disc + 1 :]))
        for pegs in product(range(3), repeat=discs)
        for disc, to in product(range(discs), range(3))
        if to != pegs[disc] and not {to, pegs[disc]} & set(pegs[:disc])
    )
    assert is_like(f"gasket({discs})", moves)
    assert is_like(f"ifs({discs}, [{TRIANGLE}])", moves)
    assert all(link.length == pytest.approx(1e-3) for link in fabric_of(f"gasket({discs})").links)


def test_the_dragon_has_a_node_for_each_segment_of_a_folded_strip():
    corners = [0j, 1 + 0j]
    for _ in range(7):
        corners += [corners[-1] + (each - corners[-1]) * -1j for each in corners[-2::-1]]
    assert len(set(corners)) < len(corners)
    middles = [(a + b) / math.sqrt(2) for a, b in pairwise(corners)]
    fabric = fabric_of("dragon(7)", "pitch = 1[m];")
    for one, other in combinations(range(128), 2):
        apart = math.dist(fabric.nodes[one].position, fabric.nodes[other].position)
        assert math.isclose(apart, abs(middles[one] - middles[other]))
    assert fabric.hops_from(0) == {node: node for node in range(128)}
    assert fabric.hops_from(127) == {127: 0}


def test_apollonian_circles_touch_where_they_are_linked_and_never_overlap():
    fabric = fabric_of("apollonian(3)")
    assert Counter(node.node_class.name for node in fabric.nodes) == {
        "large": 3, "medium": 4, "small": 12, "tiny": 36,
    }  # fmt: skip
    radii = dict.fromkeys(range(3), fabric.links[0].length / 2)
    for link in fabric.links:
        radii.setdefault(link.end, link.length - radii[link.start])
    linked = {frozenset(link[:2]) for link in fabric.links}
    for one, other in combinations(radii, 2):
        apart = math.dist(fabric.nodes[one].position, fabric.nodes[other].position)
        gap = apart - radii[one] - radii[other]
        assert abs(gap) < 1e-9 if {one, other} in linked else gap > 1e-6


def test_an_iterated_system_turns_and_mirrors_its_copies():
    fabric = fabric_of(f"ifs(3, [{SPIRAL}])")
    points = [complex(*node.position) for node in fabric.nodes]
    first, second, third = ([each - points[k] for each in points[k : k + 9]] for k in (0, 9, 18))
    turn = complex(math.cos(math.radians(40)), math.sin(math.radians(40)))
    whole = [each / (0.6 * turn) for each in first]
    assert second == pytest.approx([0.4 * each.conjugate() for each in whole])
    assert third == pytest.approx([0.3 * complex(math.cos(2), math.sin(2)) * z for z in whole])


def test_islands_meet_only_through_a_grid_of_bridges():
    fabric = fabric_of("islands(torus(3, 3), 3, 2)")
    graph = graph_of(fabric)
    bridges = {node.address for node in fabric.nodes if node.node_class.name == "bridge"}
    assert networkx.is_isomorphic(
        networkx.Graph(graph.subgraph(bridges)), networkx.grid_2d_graph(3, 2)
    )
    graph.remove_nodes_from(bridges)
    assert {frozenset(each) for each in networkx.connected_components(graph)} == {
        frozenset(fabric.nodes[node].address for node in part.nodes)
        for part in fabric.hierarchy.parts
    }
    assert len(fabric_of("islands(grid(3, 3), 2, 2, 2)").nodes) == 4 * (4 * (9 + 1) + 1)


def test_a_tree_has_the_lateral_links_that_its_seed_chooses():
    assert is_like("tree(grid(1, 1), 3, 3)", networkx.balanced_tree(3, 3))

    def lateral(chance, seed):
        fabric = fabric_of(f"tree(grid(2, 2), 5, lateral = {chance}, seed = {seed})")
        return [link[:2] for link in fabric.links if link.link_class.name == "lateral"]

    assert len(lateral(1, 0)) == 5 * math.comb(5, 2)
    assert 12 < len(lateral(0.5, 1)) < 38
    assert lateral(0.5, 1) == lateral(0.5, 1) != lateral(0.5, 2)


def test_compositions():
    assert_same(fabric_of("beside(grid(2, 3), grid(4, 3))"), networkx.grid_2d_graph(6, 3))
    assert_same(fabric_of("above(grid(2, 1), grid(2, 3))"), networkx.grid_2d_graph(2, 4))
    assert is_like("without(grid(4, 5), not edge)", networkx.cycle_graph(14))
    assert is_like("nest(grid(3, 1), grid(4, 1))", networkx.path_graph(12))
    assert is_like("nest(torus(3, 4), grid(1, 1))", networkx.grid_2d_graph(3, 4, periodic=True))


def test_a_listed_graph_takes_constants_and_positions():
    ring = "graph(SPOTS, [((i, 0), ((i + 1) % 5, 0)) for i in 0..5])"
    fabric = fabric_of(ring, before="const SPOTS = [(i, 0) for i in 0..5];")
    assert edges(graph_of(fabric)) == edges(networkx.cycle_graph((i, 0) for i in range(5)))
    placed = "graph([(0, 0), (7, 7)], [((0, 0), (7, 7))], [(0, -1[cm]), (30[mm], 3[cm])])"
    assert fabric_of(placed).links[0].length == pytest.approx(0.05)
