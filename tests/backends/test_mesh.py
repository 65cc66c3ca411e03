"""Placing and routing systems on grid chips."""

from functools import cache
from itertools import combinations, product
from random import Random

import networkx
import pytest

from graticule_analysis.systems.flatten import network
from graticule_backends.errors import ProgramError
from graticule_backends.mesh import build_system
from graticule_backends.mesh.validation import violations
from graticule_backends.placement.routing import route
from graticule_language.elaborate.chips import chip
from tests.analysis.placements import random_case
from tests.support import EXAMPLES, Source

SENSOR = (EXAMPLES / "sensor.grat").read_text(encoding="utf-8")


def subject(text, system="top", target="board"):
    source = Source(text)
    db = source.db
    return db, network(db, source.declaration(system)), chip(db, source.declaration(target))


@cache
def fewest_links(tiles):
    """One less than the smallest connected set of tiles that takes these in."""
    grid = networkx.grid_2d_graph(3, 3)
    others = [tile for tile in grid if tile not in tiles]
    return next(
        len(tiles) + count - 1
        for count in range(len(others) + 1)
        for extra in combinations(others, count)
        if networkx.is_connected(grid.subgraph([*tiles, *extra]))
    )


def test_the_sensor_takes_four_hops():
    artifacts = build_system(*subject(SENSOR, "sensor", "nine"))
    report = artifacts.report
    assert (report["hops"], report["optimal"]) == (4, True)
    assert (report["placement"]["sense"], report["placement"]["report"]) == ([0, 0], [2, 2])
    assert sum(map(len, report["routes"].values())) == 4
    assert report["memory"] == {"sense": 0, "smooth": 20, "decide": 0, "report": 0}
    assert report["estimates"]["link_energy_joules"] == 4e-12
    assert set(artifacts.files) == {"placement.txt", *report["code"].values()}
    assert b"4 hops, proved optimal" in artifacts.files["placement.txt"]
    assert build_system(*subject(SENSOR, "sensor", "nine")) == artifacts


def test_pins_bind_only_the_chips_that_the_system_names():
    text = SENSOR + "chip board { topology = grid(2, 2); } chip tiny { topology = grid(3, 1); }"
    report = build_system(*subject(text, "sensor")).report
    assert (report["hops"], "estimates" in report) == (3, False)
    with pytest.raises(ProgramError) as raised:
        build_system(*subject(text, "sensor", "tiny"))
    assert [each.code for each in raised.value.diagnostics] == ["resource-exceeded"]


def compare(seeds):
    compared = 0
    for seed in seeds:
        case = random_case(Random(seed), most_clauses=3, channels=4)
        costs = {
            placed: sum(fewest_links(frozenset(placed[n] for n in ends)) for ends in case.channels)
            for placed in case.placements(case.clauses)
        }
        if costs:
            report = build_system(*subject(case.source())).report
            placed = tuple(map(tuple, report["placement"].values()))
            assert costs[placed] == report["hops"] == min(costs.values()), case
            assert report["optimal"], case
            compared += 1
    return compared


@pytest.mark.slow
def test_small_systems_are_placed_at_the_optimum():
    assert compare(range(25)) >= 10


def test_a_broadcast_to_two_readers_takes_the_shortest_tree():
    for tiles in combinations(product(range(3), repeat=2), 3):
        assert len(route(tiles)) == fewest_links(frozenset(tiles))


@pytest.mark.slow
def test_a_long_pipeline_winds_through_a_full_chip():
    text = """
    chip board { topology = grid(20, 15); }
    kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
    system top(in x: int, out y: int) {
        chan c[299]: int;
        node w[i in 0..298] = echo(c[i], c[i + 1]);
        node head = echo(x, c[0]); node tail = echo(c[298], y);
    }"""
    report = build_system(*subject(text)).report
    assert (report["hops"], report["optimal"]) == (299, True)


@pytest.mark.parametrize(
    ("tile", "size", "last_route", "complaint"),
    [
        ((2, 0), 0, [(2, 0), (2, 1), (2, 2)], None),
        ((2, 0), 0, [(2, 0), (2, 2)], "not a tree of the chip's links"),
        ((2, 0), 0, [(2, 0), (2, 1)], "misses a reader"),
        ((2, 0), 257, [(2, 0), (2, 1), (2, 2)], "overloaded"),
        ((2, 2), 0, [], "overloaded"),
        ((3, 0), 0, [], "off the chip"),
    ],
)
def test_the_checker_finds_what_is_wrong_with_a_plan(tile, size, last_route, complaint):
    _, system, nine = subject(SENSOR, "sensor", "nine")
    paths = {"sampled": [(0, 0), (1, 0)], "smoothed": [(1, 0), (2, 0)], "decided": last_route}
    routes = {
        index: tuple(zip(paths[channel.name], paths[channel.name][1:], strict=False))
        for index, channel in enumerate(system.channels)
        if channel.name in paths
    }
    found = violations(system, nine, [0, 0, size, 0], [(0, 0), (1, 0), tile, (2, 2)], routes)
    assert complaint in next(found) if complaint else not list(found)
