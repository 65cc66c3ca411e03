"""Placing and routing systems on grid chips."""

from functools import cache
from itertools import combinations
from random import Random

import networkx
import pytest

from graticule_analysis.systems.flatten import network
from graticule_backends.errors import ProgramError
from graticule_backends.mesh import build_system
from graticule_backends.output import publish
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


def test_kernels_with_very_long_names_get_files_of_their_own(tmp_path):
    name = "θ" * 200
    text = f"""
        chip board {{ topology = grid(2, 1); }}
        kernel {name}a(in x: int, out y: int) {{ loop {{ send(y, recv(x)); }} }}
        kernel {name}b(in x: int, out y: int) {{ loop {{ send(y, -recv(x)); }} }}
        system top(in x: int, out y: int) on board {{
            chan c: int;
            node first = {name}a(x, c);
            node second = {name}b(c, y);
        }}
    """
    artifacts = build_system(*subject(text))
    publish(tmp_path, artifacts.files, artifacts.report)
    assert len(list(tmp_path.glob("kernels/*.ir"))) == 2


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
            assert report["routed_deadlock"]["verdict"] == "free", case
            compared += 1
    return compared


@pytest.mark.slow
def test_small_systems_are_placed_at_the_optimum():
    assert compare(range(25)) >= 10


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
