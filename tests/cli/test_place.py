import json
import random
from itertools import permutations

import networkx as nx
import pytest

EDGES = [[0, 1, 5], [1, 2, 3], [2, 0, 4], [2, 3, 1], [3, 4, 7], [4, 0, 2], [1, 0, 1], [3, 3, 9]]
RING = "[((0,0),(1,0)),((1,0),(2,0)),((2,0),(2,1)),((2,1),(0,1)),((0,1),(0,0))]"
CORNERS = [(0, 0), (1, 0), (2, 0), (2, 1), (0, 1)]


@pytest.fixture
def place(graticule):
    def run(graph, topology="grid(3,2)", flags="--format json"):
        text = graph if isinstance(graph, str | bytes) else json.dumps(graph)
        return graticule(f"place g.json --topology {topology} {flags}", {"g.json": text})

    return run


@pytest.mark.parametrize(
    ("topology", "chip"),
    [
        ("grid(3,2)", nx.grid_2d_graph(3, 2)),
        ("grid(1+2,2)", nx.grid_2d_graph(3, 2)),
        ("grid(1,7)", nx.grid_2d_graph(1, 7)),
        ("torus(4,2)", nx.grid_2d_graph(4, 2, periodic=True)),
        ("torus(2+3,1)", nx.grid_2d_graph(5, 1, periodic=True)),
        ("torus(10,1)", nx.grid_2d_graph(10, 1, periodic=True)),
        ("carpet(1)", nx.restricted_view(nx.grid_2d_graph(3, 3), [(1, 1)], [])),
        (f"graph(nodes={str(CORNERS).replace(' ', '')},links={RING})", nx.cycle_graph(CORNERS)),
    ],
)
def test_the_cost_is_the_least_of_all_placements(place, topology, chip):
    hops = dict(nx.all_pairs_shortest_path_length(chip))

    def cost(at):
        return sum(weight * hops[at[a]][at[b]] for a, b, weight in EDGES)

    report = place({"tasks": 5, "edges": EDGES}, topology).json
    placement = list(map(tuple, report["placement"]))
    assert len(set(placement)) == 5
    assert report["cost"] == cost(placement) == min(map(cost, permutations(chip, 5)))
    assert (report["optimal"], report["lower_bound"]) == (True, report["cost"])


@pytest.mark.parametrize("topology", ["grid(1000,1000)", "torus(500,500)", "hilbert(9)"])
def test_a_vast_lattice_costs_nothing_extra(place, topology):
    assert place({"tasks": 3, "edges": [[0, 1], [1, 2, 0.5]]}, topology).json["cost"] == 1.5


@pytest.mark.parametrize(("columns", "rows"), [(12, 12), (5, 9), (9, 5), (4, 8), (3, 10), (32, 32)])
def test_a_shuffled_torus_finds_its_own_shape(place, columns, rows):
    torus = nx.grid_2d_graph(columns, rows, periodic=True)
    tasks = dict(zip(torus, random.Random(1).sample(range(len(torus)), len(torus)), strict=True))
    graph = {"tasks": len(torus), "edges": [[tasks[a], tasks[b]] for a, b in torus.edges]}
    at = list(map(tuple, place(graph, f"torus({columns},{rows})").json["placement"]))
    assert len(set(at)) == len(torus)
    assert all(torus.has_edge(at[a], at[b]) for a, b in graph["edges"])


@pytest.mark.parametrize("tasks", [0, 1, 6])
def test_a_graph_without_edges(place, tasks):
    report = place({"tasks": tasks, "edges": []}).json
    assert (len(set(map(tuple, report["placement"]))), report["cost"]) == (tasks, 0)


def test_a_large_chip_is_searched_in_part_and_costed_in_full(place):
    chip = nx.grid_2d_graph(81, 81)
    holes = [n for n in chip if any(n[0] // k % 3 == n[1] // k % 3 == 1 for k in (1, 3, 9, 27))]
    chip.remove_nodes_from(holes)
    report = place({"tasks": 5, "edges": EDGES}, "carpet(4)").json
    at = list(map(tuple, report["placement"]))
    assert len(set(at)) == 5
    assert report["cost"] == sum(
        weight * nx.shortest_path_length(chip, at[a], at[b]) for a, b, weight in EDGES
    )
    # One hop for each edge but the loop: nothing is claimed from the part alone.
    assert (report["lower_bound"], report["optimal"]) == (23, False)


def test_a_graph_without_cycles_fits_a_one_way_pipeline(place):
    tasks = random.Random(2).sample(range(64), 64)
    edges = [[tasks[i], tasks[i + step]] for step in (1, 8) for i in range(64 - step)]
    first_guess = place({"tasks": 64, "edges": edges}, "dragon(6)", "--seconds 0.001 --format json")
    assert first_guess.json["cost"] == 63 + 56 * 8


def test_whole_numbers_may_have_a_point(place):
    assert place({"tasks": 3.0, "edges": [[0.0, 1.0, 2.5], [1.0, 2.0, 4.0]]}).json["cost"] == 6.5


def test_the_report_for_people(place):
    outcome = place(b'\xef\xbb\xbf{"tasks": 2,\r\n"edges": [[0, 1, 1200]]}', "grid(2,1)", "")
    assert outcome.out.splitlines() == [
        "placed 2 tasks at a cost of 1,200, the least possible",
        "  0 at (0, 0)",
        "  1 at (1, 0)",
    ]


def test_too_little_time_still_gives_a_placement_and_says_so(place):
    outcome = place({"tasks": 5, "edges": EDGES}, flags="--seconds 0.001 --format json")
    assert len(set(map(tuple, outcome.json["placement"]))) == 5
    assert "--seconds" in outcome.err


@pytest.mark.parametrize(
    ("text", "code", "at", "words"),
    [
        ('{"tasks": 2, "edges": [}', "syntax", "}", "not valid JSON"),
        ('{"a": {"tasks": "}"}, "tasks": 2, "t\\u0061sks": 3}', "syntax", '"t\\', "already has"),
        (" [1]", "type-mismatch", "[1]", "is an object"),
        ('{"tasks": 2}', "type-mismatch", "{", "no `edges`"),
        ('{"tasks": true, "edges": []}', "type-mismatch", "true", "how many"),
        ('{"tasks": 2, "edges": 7}', "type-mismatch", "7", "is a list"),
        ('{"tasks": 2, "edges": [[0, 1], [1]]}', "type-mismatch", "[1]", "an edge is"),
        ('{"tasks": 2, "edges": [[0, 1], [1, 2, 3]]}', "type-mismatch", "2, 3", "less than"),
        ('{"tasks": 2, "edges": [[0, 0.5]]}', "type-mismatch", "0.5", "a whole number"),
        ('{"tasks": 2, "edges": [[0, 1, -4]]}', "type-mismatch", "-4", "a weight"),
        ('{"tasks": 2, "edges": [[0, 1, NaN]]}', "type-mismatch", "NaN", "a weight"),
        ('{"edges": [], "tasks": 7}', "resource-exceeded", "7", "the topology has 6"),
    ],
)
def test_a_bad_graph_is_refused_at_its_fault(place, text, code, at, words):
    outcome = place(text)
    (diagnostic,) = outcome.json["diagnostics"]
    assert (outcome.status, diagnostic["code"]) == (1, code)
    assert diagnostic["column"] == text.index(at) + 1
    assert words in diagnostic["message"]


def test_partners_that_no_links_can_join(place):
    outcome = place({"tasks": 2, "edges": [[0, 1]]}, "array(2,2)")
    assert (outcome.status, outcome.codes) == (1, ["resource-exceeded"])


@pytest.mark.parametrize(
    ("topology", "flags", "words"),
    [
        ("gird(2,2)", "", "column 1"),
        ("grid(2,0)", "", "column 8"),
        ("grid(2,0)", "", "\n  | grid(2,0)\n  |        ^\n"),
        ("shared()", "", "has tiles"),
        ("grid(2,2)", "--seconds 0", "more than 0"),
        ("grid(2,2)", "--seconds nan", "more than 0"),
    ],
)
def test_a_wrong_call(place, topology, flags, words):
    outcome = place({"tasks": 1, "edges": []}, topology, flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err
