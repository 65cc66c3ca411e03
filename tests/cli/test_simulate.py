import gzip
import json
from pathlib import Path

import pytest

from graticule_backends import simulation
from graticule_backends.running import scheduler
from tests.support import ROOT

SENSOR = "simulate examples/sensor.grat sensor --input in.json"
INPUT = {"in.json": '{"raw": [10, 10, 10, 10, 10, 0, 0]}'}
ALARM = {"alarm": [0, 0, 1, 1, 1, 1, 1]}

HANGS = """
kernel forward(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel count(out y: int) { var n = 0; loop { send(y, n); n = n + 1; } }
system partly(out y: int) {
    chan there: int; chan back: int;
    node a = forward(back, there); node b = forward(there, back); node c = count(y);
}"""

FILTERED = """
kernel fork(in x: int, out a: int, out b: int) { loop { let v = recv(x); send(a, v); send(b, v); } }
kernel positive(in x: int, out y: int) { loop { let v = recv(x); if v > 0 { send(y, v); } } }
kernel add(in a: int, in b: int, out y: int) { loop { send(y, recv(a) + recv(b)); } }
system s(in x: int, out y: int) {
    chan a: int; chan b: int depth 2; chan kept: int;
    node split = fork(x, a, b); node keep = positive(a, kept); node join = add(kept, b, y);
}"""


def files_here():
    return sorted(path.name for path in Path().iterdir())


def test_the_report_for_people(graticule):
    outcome = graticule(SENSOR, INPUT)
    assert (outcome.status, outcome.err) == (0, "")
    for words in (
        "`sensor` on `nine`",
        "alarm = [0, 0, 1, 1, 1, 1, 1]",
        "All figures are estimated",
        *("energy", "activity volume", "utilisation", "link saturation", "dormancy", "throughput"),
        "op_time=1[ns]",
    ):
        assert words in outcome.out
    assert "link_latency=" not in outcome.out


def test_the_manual_shows_what_is_printed(graticule):
    manual = (ROOT / "docs" / "simulation.md").read_text(encoding="utf-8")
    assert f"$ graticule {SENSOR}\n{graticule(SENSOR, INPUT).out}```" in manual


def test_the_report_for_scripts_is_of_the_placement_that_build_gives(graticule):
    report = graticule(f"{SENSOR} --format json", INPUT).json
    built = graticule("build examples/sensor.grat sensor --target nine -o out --format json").json
    assert (report["output"], report["diagnostics"]) == (ALARM, [])
    assert {name: node["at"] for name, node in report["nodes"].items()} == built["placement"]
    assert report["energy_joules"]["links"] == pytest.approx(7 * 4e-12, abs=0)


def test_input_from_a_table(graticule):
    command = "simulate examples/sensor.grat sensor --input in.csv --format json"
    assert graticule(command, {"in.csv": "raw\n10\n10\n10\n10\n10\n0\n0\n"}).json["output"] == ALARM
    assert graticule(command, {"in.csv": "raw\nten\n"}).status == 1


@pytest.mark.parametrize("limit", ["--take 5", "--steps 1000", "--steps 1000000000000", ""])
def test_a_partial_deadlock_prints_its_cycle(graticule, monkeypatch, limit):
    monkeypatch.setattr(scheduler, "_IDLE_EVENTS", 500)
    outcome = graticule(f"simulate a.grat partly {limit} --trace t", {"a.grat": HANGS})
    assert (outcome.status, outcome.err.count("error[")) == (1, 1)
    assert "y = [0, 1, 2, 3, 4" in outcome.out
    assert "`a` waits to receive `back` from `b`" in outcome.err
    assert "`a` is blocked in a `recv` on `back`, waiting for `b`" in graticule("trace t").out
    report = graticule("trace t --format json").json
    assert report["ending"] == "deadlock"
    assert sorted(tuple(wait.values()) for wait in report["deadlock"]) == [
        ("a", "recv", "back", "b"),
        ("b", "recv", "there", "a"),
    ]


def test_the_witness_of_a_deadlock_is_replayed(graticule):
    witness = graticule("inspect a.grat s --format json", {"a.grat": FILTERED}).json["witness"]
    command = "simulate a.grat s --input in.json --format json"
    outcome = graticule(command, {"in.json": json.dumps(witness)})
    assert (outcome.status, outcome.codes) == (1, ["deadlock"])
    assert {wait["node"] for wait in outcome.json["deadlock"]} == {"split", "keep", "join"}
    # Another input gets through, but the program is still wrong.
    outcome = graticule(command, {"in.json": '{"x": [1, 2]}'})
    assert (outcome.status, outcome.codes) == (1, ["deadlock"])
    assert (outcome.json["ending"], outcome.json["output"]) == ("quiet", {"y": [2, 4]})


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("simulate examples/motors.grat move", 2, "only a `system` can be simulated"),
        ("simulate examples/sensor.grat sensor", 1, "no values for the port `raw`"),
        ("simulate examples/sensor.grat sensor --input big.json", 1, "outside its range"),
        ("simulate broken.grat s", 1, "unknown-name"),
        (f"{SENSOR} --target ten", 2, "there is no target `ten`"),
        (f"{SENSOR} --number float8", 2, "--number takes"),
        (f"{SENSOR} --steps 20", 1, "within 20 steps"),
        (f"{SENSOR} --trace in.json", 2, "in.json is in the way"),
        (f"{SENSOR} --perfetto broken.grat", 2, "broken.grat is in the way"),
        (f"{SENSOR} --trace t --perfetto ./t", 2, "a file each"),
        (f"{SENSOR} --trace nowhere/t", 2, "there is no folder nowhere"),
        (f"{SENSOR} --trace examples", 2, "not an ordinary file"),
        ("trace in.json", 2, "in.json is not a Graticule trace"),
        ("trace missing", 2, "cannot read missing"),
        ("trace later --perfetto p", 2, "later is a trace of version 7"),
        ("trace bare", 2, "bare is damaged"),
    ],
)
def test_refusals(graticule, command, status, words):
    files = {
        **INPUT,
        "big.json": '{"raw": [5000]}',
        "broken.grat": "system s() { node a = nothing(); }",
        "later": gzip.compress(b'{"graticule_trace":7}\n'),
        "bare": gzip.compress(b'{"graticule_trace":1}\n{"report":{}}\n'),
    }
    outcome = graticule(command, files)
    assert outcome.status == status
    assert words in outcome.err
    assert files_here() == sorted([*files, "examples"])


def test_a_trace_exports_as_the_run_did_and_is_replaced_only_when_whole(graticule, monkeypatch):
    assert graticule(f"{SENSOR} --trace t --perfetto direct", INPUT).status == 0
    assert "activity volume" in graticule("trace t --perfetto later").out
    assert Path("later").read_bytes() == Path("direct").read_bytes()
    before = Path("t").read_bytes()
    assert graticule(f"{SENSOR} --trace t --perfetto later --take 1").status == 0
    shorter = Path("t").read_bytes()
    assert shorter != before

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(simulation, "Accounts", interrupt)
    assert graticule(f"{SENSOR} --trace t").status == 130
    assert Path("t").read_bytes() == shorter
    assert files_here() == ["direct", "examples", "in.json", "later", "t"]


def test_a_long_run_shows_progress(graticule, monkeypatch):
    monkeypatch.setattr(simulation, "_SECONDS_BETWEEN_PROGRESS", 0)
    outcome = graticule(f"{SENSOR} --format json", {"in.json": json.dumps({"raw": [1] * 1000})})
    assert outcome.err.startswith("simulating: ")
    assert "% of the input read" in outcome.err
    assert len(outcome.json["output"]["alarm"]) == 1000
