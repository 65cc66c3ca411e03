import random

import networkx as nx
import pytest

from graticule_backends.cartography.chart import Chart, Kind, Site, Tie
from graticule_backends.cartography.lattices import arrange, recognise
from graticule_backends.cartography.writing import chip_source


def random_chart(rng):
    columns, rows = rng.randint(1, 5), rng.randint(1, 5)
    graph = nx.grid_2d_graph(columns, rows, periodic=rng.random() < 0.4)
    if rng.random() < 0.3:
        graph.remove_nodes_from(rng.sample(sorted(graph)[1:], len(graph) // 5))
    graph.remove_edges_from(rng.sample(sorted(graph.edges), rng.choice([0, len(graph) // 6])))
    nodes = sorted(graph)
    graph.add_edges_from(rng.sample(nodes, 2) for _ in range(rng.choice([0, len(nodes) // 3])))
    pattern = rng.choice([min, sum, lambda at: at[0] // 2, lambda at: rng.randrange(2)])
    kinds = [Kind("edge", {"memory": 1024}), Kind("for", {"memory": 3000})]
    oddness, one_way = rng.choice([0, 0, 0.2]), rng.choice([0, 0, 0.3, 1])
    return Chart(
        about="A test.",
        sites={at: Site("", kinds[pattern(at) % 2]) for at in nodes},
        ties=[
            Tie(
                *pair, Kind("wire", {"lanes": 1 + (rng.random() < oddness)}), rng.random() < one_way
            )
            for pair in graph.edges
        ],
        boundary={at for at in nodes if pattern(at[::-1]) % 3 == 0},
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_chart_reads_back_as_it_was(chip_in, seed):
    rng = random.Random(seed)
    for _ in range(30):
        chart = random_chart(rng)
        fabric = chip_in(chip_source(chart, "c"), is_formatted=False).fabric
        at = [node.address for node in fabric.nodes]
        memories = {node.address: node.node_class.memory for node in fabric.nodes}
        assert memories == {x: site.kind.settings["memory"] for x, site in chart.sites.items()}
        ways = [
            (at[start], at[end], fabric.links[link].link_class.lanes)
            for start, exits in enumerate(fabric.exits)
            for end, link in exits
        ]
        assert sorted(ways) == sorted(
            (*ends, tie.kind.settings["lanes"])
            for tie in chart.ties
            for ends in (tie[:2], tie[1::-1])[: 2 - tie.one_way]
        )
        assert {at[each] for each in fabric.boundary or range(len(at))} == (chart.boundary or {*at})


@pytest.mark.parametrize(
    ("sides", "form"),
    [((7, 3), "grid"), ((2, 5), "grid"), ((6, 1), "grid"), ((4, 5), "torus"), ((7, 1), "torus")],
)
def test_a_lattice_is_found_among_shuffled_nodes(sides, form):
    graph = nx.grid_2d_graph(*sides, periodic=form == "torus")
    number = dict(zip(graph, random.Random(1).sample(range(len(graph)), len(graph)), strict=True))
    pairs = [(number[one], number[other]) for one, other in graph.edges]
    at = arrange(len(graph), pairs, None)
    found = recognise(set(at), [Tie(at[one], at[other], Kind("")) for one, other in pairs])
    assert (found.form, found.broken, found.others) == (form, [], [])
