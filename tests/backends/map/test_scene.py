"""A scene's figures are summed from the records; the simulator keeps its own accounts."""

from collections import Counter

import numpy as np
import pytest

from graticule_backends.errors import UsageError
from graticule_backends.map import ground, modelled
from graticule_backends.simulation import simulate
from tests.backends.map.scenes import FORWARD, by_bin, run_of, scene
from tests.support import EXAMPLES, Source

COSTS = """sleep_after = 3[ns]; wake_time = 2[ns]; wake_energy = 5[pJ]; sleep_energy = 1[pJ];
    link_latency = 4[ns]; asleep_power = 2[uW]; slots = 2;"""
FAN = f"""
chip board {{ topology = grid(4, 3); link_bandwidth = 1[GB/s]; dead = [(3, 2)]; {COSTS} }}
chip lace {{ topology = carpet(2); classes = [big([(0, 0)], op_energy = 9[pJ])]; {COSTS} }}
chip wire {{ topology = grid(4, 3); link_kind = bus; {COSTS} }}
policy quick {{ critical_path_weight = 1[1/ns]; }}
/// Squares.
kernel square(in x: int, out y: int) {{ loop {{ let v = recv(x); send(y, v * v); }} }}
system s(in x: int, out y[2]: int) on board, lace, wire {{
    /// To both.
    chan c: int depth 1 broadcast;
    chan d: int;
    node a = forward(x, c);
    /// The near one.
    node b = square(c, d);
    node e = forward(d, y[0]);
    node f = square(c, y[1]);
    colocate b, e in tile;
    pin a at (0, 0); pin b at (2, 0); pin f at (0, 2);
}}"""
DATA = {"x": [1, 2, 3, 4, 5]}


def close(figure):
    return pytest.approx(figure, rel=1e-6, abs=0)


@pytest.fixture(scope="module")
def fan():
    return Source(FORWARD + FAN)


@pytest.fixture(scope="module")
def on_board(fan):
    return run_of(fan, DATA)


@pytest.mark.parametrize("target", ["board", "lace", "wire", "reference"])
def test_figures_are_the_simulators(fan, target):
    run = run_of(fan, DATA, target=target)
    report = simulate(fan.db, fan.declaration("s"), DATA, target=target).report
    tiles, seconds, total = run.chip.tiles, report["time_seconds"], report["energy_joules"]["total"]
    at = [list(each) for each in zip(tiles.column, tiles.row, strict=True)]

    assert run.chip.isPhysical == report["placed"]
    assert (run.summary.energyJoules, run.summary.seconds) == (total, seconds)
    assert sum(each.joules for each in run.summary.energyTerms) == close(total)
    assert by_bin(run, "power").sum() * seconds / run.timeline.bins == close(total)
    assert by_bin(run, "heat")[-1].sum() == close(total)
    assert run.timeline.events.sum() == run.braid.events.count == report["events"]
    assert tiles.asleepShare[tiles.isDead == 0].mean() == close(report["dormancy"]["asleep"])
    assert sum(vars(run.braid.criticalPath.seconds).values()) == close(seconds)
    for kernel in run.kernels:
        node = report["nodes"][kernel.name]
        assert kernel.runningShare == close(node["utilisation"])
        assert kernel.energyJoules == close(node["energy_joules"])
        (tile,) = (each for each in report["tiles"] if kernel.name in each["nodes"])
        assert tiles.energyJoules[kernel.tile] == close(tile["energy_joules"])
        assert tiles.runningShare[kernel.tile] * seconds == close(tile["running_seconds"])
        assert node["at"] in (None, at[kernel.tile])
    ways = zip(run.traffic.start, run.traffic.end, run.traffic.values, strict=True)
    assert [(at[start], at[end], values) for start, end, values in ways] == [
        (each["from"], each["to"], each["values"]) for each in report["links"]
    ]


def test_the_placement_and_its_sources(fan, on_board):
    run, tiles = on_board, on_board.chip.tiles
    at = list(zip(tiles.column.tolist(), tiles.row.tolist(), strict=True))
    assert [at[each] for each in np.flatnonzero(tiles.isDead)] == [(3, 2)]
    assert {at[each] for each in run.relays} == {(1, 0), (0, 1)}
    assert (run.chip.links.count, set(run.chip.links.bandwidth)) == (15, {1e9})
    assert [(each.region, each.kernels) for each in run.groups] == [("tile", [1, 2])]
    b, (c,) = run.kernels[1], [each for each in run.channels if each.name == "c"]
    assert (b.doc, c.doc, c.readers, len(c.route)) == (
        "The near one.\n\nSquares.",
        "To both.",
        [1, 3],
        4,
    )
    for place, word in ((b.source, "b"), (b.definition, "square"), (c.source, "c")):
        assert fan.text.split("\n")[place.line - 1][place.column - 1 : place.endColumn - 1] == word
    assert b.finalState == "waits to receive on c"


def test_the_landauer_bound(on_board):
    # Each of 4 kernels makes 11 port operations, and 2 multiply 5 times: 54 words of 32 bits, and
    # kT ln 2 is 2.871 zJ at 300 K.
    bound = on_board.summary.landauer
    assert (bound.bits, bound.joules) == (1728, pytest.approx(1728 * 2.871e-21, rel=1e-4, abs=0))
    assert bound.ratio == close(on_board.summary.energyJoules / bound.joules)


@pytest.mark.parametrize(
    ("topology", "sizes"),
    [
        ("carpet(2)", {(0, 64): 1, (1, 8): 8}),
        ("grid(16, 8)", {(0, 128): 1, (1, 64): 2, (2, 16): 8}),
    ],
)
def test_islands(topology, sizes):
    text = f"""chip c {{ topology = {topology}; }}
    system s(in x: int, out y: int) on c {{ node a = forward(x, y); pin a at (0, 0); }}"""
    chip = run_of(text).chip
    assert Counter((each.depth, each.tiles) for each in chip.islands) == sizes
    assert chip.hasOwnIslands == ("carpet" in topology)
    assert chip.islands[chip.tiles.island[0]].kernels == 1


@pytest.mark.parametrize("more", ["", "dead = [(0, 0)];"])
def test_a_vast_chip_is_cropped_and_says_so(monkeypatch, more):
    monkeypatch.setattr(ground, "MOST_TILES", 1300)
    text = f"""chip c {{ topology = grid(40, 40); {more} }}
    system s(in x: int, out y: int) on c {{ node a = forward(x, y); pin a at (39, 20); }}"""
    run = run_of(text)
    tiles, own = run.chip.tiles, run.kernels[0].tile
    assert (tiles.column[own], tiles.row[own], tiles.count < 1300) == (39, 20, True)
    assert "Of the chip's 1,600 tiles" in run.aggregated[0].text


@pytest.mark.parametrize(
    ("compare", "label"),
    [
        ("quick", "board with quick"),
        ("reference", "reference"),
        ("wire with quick", "wire with quick"),
    ],
)
def test_comparing(compare, label):
    text = """chip board { topology = grid(2, 1); } chip wire { topology = grid(1, 1); }
    policy quick { locality = 2; }
    system s(in x: int, out y: int) on board { node a = forward(x, y); }"""
    assert [run.label for run in scene(text, DATA, compare=compare).runs] == ["board", label]


def test_a_system_on_several_chips_has_an_island_for_each():
    run = run_of(Source((EXAMPLES / "across.grat").read_text()), name="meter")
    assert {each.name for each in run.chip.islands[1:]} >= {"cpu", "dsp"}
    assert (run.chip.isPhysical, run.summary.outputs[0].values > 0) == (False, True)


def test_each_chip_has_its_own_costs():
    text = """chip slow { topology = grid(1, 1); port_time = 10[ns]; }
    system s(in x: int, out y: int) {
        chan c: int; node a = forward(x, c) on slow; node b = forward(c, y);
    }"""
    run = run_of(text, {"x": [1]})
    assert [x.runningShare * run.summary.seconds for x in run.kernels] == close([30e-9, 3e-9])


@pytest.mark.parametrize(
    "text",
    [
        "system s() {}",
        "chip c { topology = grid(2, 2); } system s() on c {}",
        """chip c { topology = grid(2, 1); op_time = 0[s]; link_latency = 0[s]; }
        system s(in x: int, out y: int) on c {
            chan c: int; node a = forward(x, c); node b = forward(c, y);
        }""",
    ],
)
def test_a_run_that_takes_no_time(text):
    run = run_of(text)
    assert (run.summary.seconds, run.timeline.most.power) == (0, 0)
    assert by_bin(run, "heat")[-1].sum() == close(run.summary.energyJoules)


def test_an_endless_run_is_stopped_when_the_map_is_full(monkeypatch):
    monkeypatch.setattr(modelled, "MOST_RECORDS", 100)
    run = run_of(
        "kernel k(out y: int) { loop { send(y, 1); } } system s(out y: int) { node a = k(y); }"
    )
    assert "all that a map holds" in run.notes[-1]


def test_without_input_values_are_made_up(fan):
    run = run_of(fan, target="reference")
    assert [each.values for each in run.summary.outputs] == [16, 16]
    assert "16 made-up values" in run.notes[0]


def test_a_made_up_value_meets_its_types_facts():
    text = """use std.pga3;
    kernel k(in m: Motor, out y: Motor) { loop { send(y, recv(m)); } }
    system s(in m: Motor, out y: Motor) { node a = k(m, y); }"""
    assert run_of(text).summary.outputs[0].values == 16


def test_a_spiking_network_has_its_connections_and_cores():
    source = Source((EXAMPLES / "coincidence.grat").read_text())
    (graph,) = scene(source, name="detector").hypergraphs
    joined = {(graph.boxes[x.tail].name, graph.boxes[x.head].name) for x in graph.incidences}
    assert joined == {
        ("in taps[4]", "3 of 4"),
        ("3 of 4", "together"),
        ("together", "alarm"),
        ("alarm", "cells[8]"),
        ("noise[16]", "background"),
        ("background", "cells[8]"),
        ("core (0, 0)", "cells[8]"),
        ("core (0, 0)", "together"),
    }


def test_what_cannot_run_has_its_hypergraph_alone(fan):
    found = scene(fan, name="square")
    assert (found.runs, found.opensOn, len(found.hypergraphs)) == ([], "hypergraph", 1)
    with pytest.raises(UsageError, match="`board` is declared with `chip`"):
        scene(fan, name="board")
