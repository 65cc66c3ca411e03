"""`run` and `build` of a spiking network: its files in and out, and wrong calls."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

PROGRAM = """
neuron leaky() { state v: real[mV] = -70[mV]; v' = (-70[mV] - v) / 10[ms]; }
network echo(in taps[3]: spikes) {
    duration = 5[ms];
    population cells[2] = leaky();
    coincidence both = 2 of taps within 1[ms];
    connect feed = dense(both, cells.v, weight = [[2[mV], 4[mV]]]);
    monitor taps, taps[1..3], both, cells[1].v, feed;
}
network pair(in a: spikes, in b[2]: spikes) { coincidence both = 2 of a, b within 1[ms]; }
fn same(x: real) -> real { x }
"""
TAPS = [[0.0003, 0.004], [0.0012], []]
RUN = "run net.grat echo --target reference"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def program(graticule):
    Path("net.grat").write_text(PROGRAM)
    Path("in.json").write_text(json.dumps({"taps": TAPS}))


def test_the_result_is_in_seconds_and_declared_units(graticule):
    result = graticule("run net.grat echo --input in.json --duration 1.4ms")
    assert result.json == {
        "step": 0.0001,
        "duration": 0.0014,
        "spikes": {
            "taps": [[0.0003], [0.0012], []],
            "taps[1..3]": [[0.0012], []],
            "both": [[0.0012]],
        },
        "states": {"cells[1].v": {"unit": "mV", "values": [pytest.approx([-70] * 13 + [-66])]}},
        "weights": {"feed": {"unit": "mV", "sources": [0, 0], "targets": [0, 1], "values": [2, 4]}},
    }
    assert result.err == "note: 1 spike of `taps` came after the run's end, at 0.0014 s\n"


def test_a_port_without_input_is_silent_with_a_note(graticule):
    result = graticule(RUN)
    assert result.json["spikes"]["taps"] == [[], [], []]
    assert "no spikes were given for the input `taps`" in result.err


def test_spikes_go_to_csv_and_a_raster_and_can_be_read_again(graticule):
    result = graticule(f"{RUN} --input in.json -o out.csv --raster out.svg")
    assert result.out.endswith("both: 1 spike, 200 Hz\nwrote out.csv and out.svg\n")
    assert "JSON also has the states and weights" in result.err
    rows = ["taps,0,0.0003", "taps,1,0.0012", "both,0,0.0012", "taps,0,0.004"]
    assert Path("out.csv").read_text().splitlines() == ["group,neuron,time [s]", *rows]
    panels = ElementTree.parse("out.svg").findall(f"{SVG}g")
    assert [x[0].text for x in panels] == ["taps", "taps[1..3]", "both", "cells[1].v (mV)"]
    assert [each[-1].get("d").count("h") for each in panels[:3]] == [3, 1, 1]
    again = graticule(f"{RUN} --input out.csv --raster out.svg --format json")
    assert again.json["spikes"]["taps"] == TAPS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffNeuron;Time (ms)\r\n0;4\r\n1;1,2\r\n0;0,3\r\n",
        "# made by a simulator\nsender\ttime_ms\n0\t0.300\n1\t1.200\n0\t4.000\n",
        ",t,i\n0,0.0003,0\n1,0.00031,0\n2,0.0012,1\n3,0.004,0\n",
        "taps[0] [ms],taps[1],taps[2]\n0.3,0.0012,\n4,nan,\n",
    ],
)
def test_spikes_are_read_as_people_save_them(graticule, text):
    assert graticule(f"{RUN} --input in.csv", {"in.csv": text}).json["spikes"]["taps"] == TAPS


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("in.json", '{"a": [0.001], "b": [[], [0.0015]]}'),
        ("in.csv", "port,index,time/us\na,0,1000\nb,1,1500\n"),
    ],
)
def test_without_monitors_a_run_gives_its_own_spikes(graticule, file, text):
    command = f"run net.grat pair --target reference --duration 2ms --input {file}"
    assert graticule(command, {file: text}).json["spikes"] == {"both": [[0.0015]]}


@pytest.mark.parametrize(
    ("file", "text", "message", "line"),
    [
        ("in.csv", "i,t\n0,0.1\n3,0.2\n", "`3`, in line 3, is not a source of `taps`", 3),
        ("in.csv", "i,t\n0,-1\n", "is not the time of a spike", 2),
        ("in.csv", "i,t [mV]\n0,1\n", "should be a time", 1),
        ("in.csv", "t\n0.1\n", "no column says whose each spike is", 1),
        ("in.csv", "group,i,t\ntap,0,0.1\n", "`tap` is not an input", 2),
        ("in.csv", "t,taps[0],taps[1],taps[2]\n0.1,0,1,0\n", "looks like a raster", 1),
        ("in.csv", "0,0.1\n", "no row of headings", 1),
        ("in.json", '{"taps": [[], []]}', "has 2 items, for 3 sources", 3),
        ("in.json", '{"taps": [[], ["1ms"], []]}', "`taps[1][0]` should be a number", 3),
        ("in.json", '{"taps": [[], [], [0, NaN]]}', "`taps[2][1]` is nan", 3),
        ("in.json", '{"tap": []}', "`tap`, which is not a port", 3),
    ],
)
def test_bad_input_is_refused_with_its_place(graticule, file, text, message, line):
    result = graticule(f"{RUN} --input {file} -o out.csv --format json", {file: text})
    (found,) = result.json["diagnostics"]
    assert (result.status, found["line"]) == (1, line)
    assert message in found["message"]
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("run net.grat pair", 2, "does not say how long to run"),
        ("run net.grat echo --duration 5", 2, "with its unit"),
        ("run net.grat echo --duration 100h", 1, "at most 1,073,741,824 steps"),
        ("run net.grat echo --take 5", 2, "--take is not for a network"),
        ("run net.grat echo --number float32", 2, "--number does not apply"),
        ("run net.grat echo -o out.npy", 2, "takes .json, .csv or .tsv"),
        ("run net.grat echo --raster out.png", 2, "ends in .svg"),
        ("run net.grat echo --raster mine.svg", 2, "mine.svg is in the way"),
        ("run net.grat same --duration 1s", 2, "are for a `network`"),
        ("simulate net.grat echo", 2, "only a `system`"),
        ("build net.grat echo --target ga144 -o out", 1, "cannot run a `network`"),
        ("build net.grat same --target loihi2 -o out", 1, "runs only spiking networks"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(graticule, command, status, message):
    result = graticule(command, {"mine.svg": "<svg/>"})
    assert result.status == status
    assert message in result.err


def test_a_build_for_a_chip_prints_its_quantisation_error(graticule):
    text = graticule("build examples/coincidence.grat detector --target loihi2 -o out").out
    # 512 mV in 23 bits, and half of that resolution.
    assert "cells.v: up to 3.1e-08 a step (estimated), within ±0.512" in text
    assert "alarm: up to 0 in weights of up to 0.016" in text


def test_the_reference_builds_the_code_of_the_neurons(graticule):
    report = graticule("build net.grat echo --target reference -o out --format json").json
    assert report["network"]["populations"]["cells"]["integration"] == "exact"
    assert "leaky_rates" in Path("out/echo.ir").read_text()
