"""Classes of nodes and links, defects, and the mistakes that can be made in them."""

import pytest

from graticule_analysis.costs import costs_of
from graticule_language.chips.fabric import LinkKind
from graticule_language.elaborate.chips import chip
from tests.chips import chip_of, declared, fabric_of
from tests.support import Source


def members(fabric, name):
    return {node.address for node in fabric.nodes if node.node_class.name == name}


def links(fabric, name):
    return {
        (fabric.nodes[link.start].address, fabric.nodes[link.end].address): link
        for link in fabric.links
        if link.link_class.name == name
    }


@pytest.mark.parametrize(
    ("choice", "holds"),
    [
        ("(1, 2)", lambda c, r: (c, r) == (1, 2)),
        ("[(i, i) for i in 0..3] or CORNER", lambda c, r: c == r or (c, r) == (3, 0)),
        ("not edge", lambda c, r: r == 1 and c in (1, 2)),
        ("(column - row) % 3 == HALF - 1", lambda c, r: (c - r) % 3 == 1),
        ("div(index, 5) >= 1 and -column * 2 > -5", lambda c, r: 4 * r + c >= 5 and c <= 2),
        ("degree == 2", lambda c, r: c in (0, 3) and r in (0, 2)),
        ("all and not (tile and row != 0)", lambda c, r: r == 0),
    ],
)
def test_a_choice_of_nodes(choice, holds):
    before = "const HALF = 2; const CORNER = (3, 0); const row = 9;"
    fabric = fabric_of("grid(4, 3)", f"classes = [chosen({choice})];", before)
    assert members(fabric, "chosen") == {(c, r) for c in range(4) for r in range(3) if holds(c, r)}


def test_a_class_takes_what_it_leaves_out_from_the_chip_and_the_last_class_wins():
    board = chip_of(
        "grid(3, 1)",
        """memory = 1[KiB]; op_time = 2[ns]; resources = [locks(4), dma(1)]; formats = [int18];
        classes = [big(column > 0, memory = 1[MiB], op_time = 1[ns], resources = [dma(6)]),
                   relay(big and column == 2, slots = 0, voltage = 600[mV])];""",
    )
    tile, big, relay = (node.node_class for node in board.fabric.nodes)
    assert [each.memory for each in (tile, big, relay)] == [1024, 2**20, 1024]
    assert (dict(big.resources), big.formats) == ({"locks": 4, "dma": 6}, {"int18"})
    assert (relay.slots, relay.voltage, big.slots) == (0, 0.6, 1)
    assert [costs_of(board, each).figures["mul_time"] for each in (tile, big)] == [4e-9, 2e-9]


def test_a_node_that_lacks_a_power_state_draws_that_of_the_one_before():
    board = chip_of(
        "grid(2, 1)",
        """running_power = 9[W]; blocked_power = 3[W]; asleep_power = 1[W]; wake_time = 1[s];
        power_states = [running, blocked]; classes = [poller((1, 0), power_states = [running])];""",
    )
    figures = [costs_of(board, node.node_class).figures for node in board.fabric.nodes]
    found = [(each["blocked_power"], each["asleep_power"], each["wake_time"]) for each in figures]
    assert found == [(3, 3, 0), (9, 9, 0)]


def test_links_are_changed_added_and_broken():
    fabric = fabric_of(
        "torus(3, 2)",
        """pitch = 2[mm]; link_energy = 1[pJ]; broken = [((1, 1), (0, 1))];
        links = [wrap(energy_per_length = 1[pJ/mm]),
                 down(between = (row == 1, row == 0), one_way = true),
                 slant(step = (1, 1), from = column == 0, kind = buffered, depth = 4),
                 express(pairs = [((0, 0), (1, 0))], length = 1[cm], latency = 3[ns])];""",
    )
    assert links(fabric, "wrap")[(2, 0), (0, 0)].energy == pytest.approx(5e-12, rel=1e-9, abs=0)
    assert set(links(fabric, "down")) == {((c, 1), (c, 0)) for c in range(3)}
    assert set(links(fabric, "local")) == {((0, 0), (1, 0)), ((1, 0), (2, 0)), ((1, 1), (2, 1))}
    ((ends, slant),) = links(fabric, "slant").items()
    assert (ends, slant.link_class.depth) == (((0, 0), (1, 1)), 4)
    express = links(fabric, "express")[(0, 0), (1, 0)]
    assert (express.length, express.latency, express.energy) == (0.01, 3e-9, 1e-12)
    assert fabric.hops_from(fabric.index[0, 0])[fabric.index[0, 1]] == 3


def test_dead_nodes_leave_the_links_the_boundary_and_the_hierarchy():
    fabric = fabric_of("islands(grid(2, 1), 2, 1)", "dead = column < 2; boundary = not bridge;")
    assert [node.address for node in fabric.dead] == [(0, 0), (1, 0)]
    assert {fabric.nodes[each].address for each in fabric.boundary} == {(3, 0), (4, 0)}
    assert [len(part.nodes) for part in fabric.hierarchy.parts] == [2]
    assert len(fabric.links) == 3


def test_a_chip_used_as_a_topology_keeps_what_it_states_and_its_buses_stay_apart():
    core = "chip core { topology = array(3, 1); memory = 8[B]; links = [shared(among = all)]; }"
    settings = "memory = 1[B]; slots = 3; classes = [core_tile(fan_out = 2)];"
    fabric = fabric_of("islands(core, 2, 1)", settings, core)
    found = {each.name: (each.memory, each.slots, each.fan_out) for each in fabric.node_classes}
    assert found == {"core_tile": (8, 3, 2), "bridge": (1, 3, None)}
    buses = [each.name for each in fabric.link_classes if each.kind is LinkKind.BUS]
    assert {name: len(links(fabric, name)) for name in buses} == {
        "core_shared[0]": 3, "core_shared[1]": 3,
    }  # fmt: skip


def test_a_chip_follows_an_edit_to_the_chip_that_it_is_made_of():
    text = "use parts as p;\nchip board { topology = beside(p.core, ga144); }"
    source = Source(text, {"parts.grat": "chip core { topology = grid(1, 1); }"})
    assert len(chip(source.db, source.declaration("board")).fabric.nodes) == 145
    source.edit("chip core { topology = grid(2, 2); }", "parts.grat")
    assert len(chip(source.db, source.declaration("board")).fabric.nodes) == 148


MISTAKES = [
    ("gird(2, 2)", "", "unknown-name", "gird", "no topology"),
    ("grid", "", "unknown-name", "grid", "grid(columns, rows)"),
    ("3", "", "unknown-name", "3", "a topology is"),
    ("board", "", "limit-exceeded", "board", "depends on itself"),
    ("cpu", "", "type-mismatch", "cpu", "no tiles"),
    ("grid(2)", "", "type-mismatch", "grid(2)", "needs `rows`"),
    ("grid(2, 2, 5)", "", "type-mismatch", "5", "takes 2 arguments"),
    ("grid(2, columns = 3)", "", "type-mismatch", "columns = 3", "twice"),
    ("carpet(-1)", "", "type-mismatch", "-1", "at least 0"),
    ("nest(shared(), grid(1, 1))", "", "type-mismatch", "shared()", "no tiles"),
    ("tree(grid(1, 1), 2, lateral = 2)", "", "type-mismatch", "2", "at most 1"),
    ("hilbert(30)", "", "limit-exceeded", "hilbert(30)", "nodes"),
    ("tree(grid(2, 2), 300000, 30)", "", "limit-exceeded", "tree(grid(2, 2), 300000, 30)", "10^"),
    ("graph([(0, 0), (99999, 99999)])", "",
     "limit-exceeded", "graph([(0, 0), (99999, 99999)])", "addresses"),
    ("graph([(0, 0), (0, 0)])", "", "type-mismatch", "(0, 0)", "twice"),
    ("graph([(0, -1)])", "", "type-mismatch", "(0, -1)", "negative"),
    ("graph([(0, 0)], [((0, 0), (1, 0))])", "", "unknown-name", "(1, 0)", "no node"),
    ("graph([(0, 0)], positions = [(0, 1[s])])", "", "dimension-mismatch", "1[s]", "length"),
    ("ifs(2, [map(0.5), map(0.5)])", "",
     "type-mismatch", "ifs(2, [map(0.5), map(0.5)])", "one place"),
    ("ifs(2, [map(0.5), map(2)])", "", "type-mismatch", "2", "at most 1"),
    ("without(grid(2, 2), all)", "", "type-mismatch", "all", "no node"),
    ("shared()", "family = cpu; dead = all;", "type-mismatch", "dead", "without tiles"),
    ("grid(2, 2)", "pitch = 0;", "type-mismatch", "0", "above 0"),
    ("grid(2, 2)", "link_depth = 3;", "type-mismatch", "3", "buffered"),
    ("grid(2, 2)", "formats = [int65];", "unknown-name", "int65", "a format"),
    ("grid(2, 2)", "power_states = [asleep];", "type-mismatch", "[asleep]", "running"),
    ("grid(2, 2)", "dead = all;", "type-mismatch", "all", "no living"),
    ("grid(2, 2)", "dead = row;", "type-mismatch", "row", "compare"),
    ("grid(2, 2)", "dead = rwo == 1;", "unknown-name", "rwo", "rwo"),
    ("grid(2, 2)", "dead = 1 % row == 0;", "type-mismatch", "1 % row", "zero"),
    ("grid(2, 2)", "dead = row / 2 == 0;", "type-mismatch", "row / 2", "div(a, b)"),
    ("grid(2, 2)", "dead = [1, 1.5];", "type-mismatch", "1", "an address"),
    ("grid(2, 2)", "dead = (0, 0); boundary = (0, 0);", "type-mismatch", "(0, 0)", "is dead"),
    ("grid(2, 2)", "broken = [((0, 0), (1, 1))];", "unknown-name", "(0, 0), (1, 1)", "no link"),
    ("grid(2, 2)", "classes = [a(all), a(all)];", "syntax", "a", "already"),
    ("grid(2, 2)", "classes = [a(b), b(all)];", "unknown-name", "b", "no class"),
    ("grid(2, 2)", "classes = [bridge(slots = 0)];", "unknown-name", "bridge", "only `tile`"),
    ("grid(2, 2)", "classes = [a(all, memry = 1[B])];", "unknown-name", "memry", "no argument"),
    ("grid(2, 2)", "classes = [a(all, voltage = 1[A])];", "dimension-mismatch", "1[A]", "voltage"),
    ("grid(2, 2)", 'domain = "d"; voltage = 1[V]; classes = [a((0, 0), voltage = 2[V])];',
     "type-mismatch", "a", "one domain"),
    ("grid(2, 2)", "links = [a(step = (5, 0))];", "type-mismatch", "a", "adds no link"),
    ("grid(2, 2)", "links = [a(from = edge)];", "type-mismatch", "edge", "`step`"),
    ("grid(2, 2)", "links = [a(step = (1, 1), among = edge)];",
     "type-mismatch", "edge", "only one"),
    ("grid(2, 2)", "links = [a(among = all, one_way = true)];", "type-mismatch", "true", "bus"),
    ("grid(2, 2)", "links = [a(pairs = ((0, 0), (0, 0)))];",
     "type-mismatch", "(0, 0), (0, 0)", "two"),
    ("grid(40, 40)", "links = [a(among = all)];", "limit-exceeded", "a", "links"),
]  # fmt: skip


@pytest.mark.parametrize(("topology", "settings", "code", "place", "words"), MISTAKES)
def test_a_mistake_is_reported_in_place(topology, settings, code, place, words):
    source = declared(topology, settings)
    first = source.diagnostics()[0]
    assert (first.code, source.text_at(first.place)) == (code, place)
    assert words in first.message
    assert chip(source.db, source.declaration("board")) is None


def test_chips_that_double_the_work_of_the_one_before_reach_a_limit():
    chain = (f"chip c{n + 1} {{ topology = nest(c{n}, c{n}); }}" for n in range(40))
    source = Source("\n".join(["chip c0 { topology = grid(1, 1); }", *chain]))
    assert source.codes() == ["limit-exceeded"]
