"""The commands, their JSON and their exit statuses."""

import json
import os
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "graticule"]
BAD = "fn length() -> real[m] { 1[s] }\n"
WARNED = "use std.pga3;\nfn gap(p: Point, q: Point) { norm(p - q) }\nfn one() -> real { 1 }\n"


def test_the_mistakes_are_reported_on_the_lines_that_say_so(graticule):
    lines = Path("examples/mistakes.grat").read_text().split("\n")
    marked = [
        (number, found[1])
        for number, line in enumerate(lines, 1)
        if (found := re.search(r"\S +// ([a-z-]+)", line))
    ]
    outcome = graticule("check ./examples/mistakes.grat --format json")
    found = outcome.json["diagnostics"]
    assert outcome.status == 1
    assert len(marked) == 4
    assert [(each["line"], each["code"]) for each in found] == marked
    for each in found:
        assert (each["file"], each["severity"]) == ("./examples/mistakes.grat", "error")
        assert (each["line"], each["column"]) < (each["end_line"], each["end_column"])
        assert each["message"] and each["hint"] and each["labels"] and each["fixes"]


def test_the_other_examples_are_clean(graticule):
    paths = "examples/motors.grat examples/sensor.grat"
    outcome = graticule(f"check {paths} --format json")
    assert (outcome.status, outcome.json) == (0, {"diagnostics": []})
    assert graticule(f"check {paths}").out == "checked 2 files: no errors\n"


def test_a_used_module_is_checked_once_however_it_is_reached(graticule):
    files = {
        "src/a.grat": "use parts.lib;",
        "src/b.grat": "use parts.lib;",
        "src/parts/lib.grat": BAD,
        "src/notes.txt": "not a program",
        "src/.venv/other.grat": BAD,
    }
    for paths in ("src/a.grat", "src", "src/b.grat src src/parts/../parts/lib.grat"):
        found = graticule(f"check {paths} --format json", files).json["diagnostics"]
        assert [each["file"] for each in found] == ["src/parts/lib.grat"]


def test_warnings_do_not_fail_and_stay_out_of_results(graticule):
    checked = graticule("check w.grat --format json", {"w.grat": WARNED})
    assert (checked.status, checked.codes) == (0, ["always-zero"])
    ran = graticule("run w.grat one --target reference")
    assert (ran.status, ran.json) == (0, {"result": 1})
    assert "warning[always-zero]" in ran.err


def test_any_bytes_give_diagnostics(graticule):
    outcome = graticule("check noise.grat", {"noise.grat": random.Random(1).randbytes(3000)})
    assert (outcome.status, outcome.err) == (1, "")
    assert "error[syntax]" in outcome.out
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", outcome.out)


def test_inspect_bears_out_the_comments_of_the_examples(graticule):
    def inspect(what):
        outcome = graticule(f"inspect examples/{what} --format json")
        assert outcome.status == 0
        return outcome.json

    move = inspect("motors.grat move")
    assert move["result"]["grades"] == [3]
    assert 0 < move["cost"]["mul"] <= 21
    assert 0 < move["cost"]["add"] <= 18
    assert inspect("motors.grat area")["result"]["dimension"] == {"m": "2"}
    assert inspect("sensor.grat sensor")["deadlock"] == "free"
    assert inspect("mistakes.grat ring")["deadlock"] == "deadlock"
    nine = inspect("sensor.grat nine")
    assert (nine["nodes"], nine["links"], nine["fiedler"]) == (9, 12, pytest.approx(1))
    assert "real[m^2]" in graticule("inspect examples/motors.grat area").out


@pytest.mark.parametrize("target", ["", "--target reference", "--format json"])
@pytest.mark.parametrize(
    ("entry", "given", "expected"),
    [
        ("motors.grat corner_area", {"side": 2}, {"result": 2}),
        ("motors.grat corner_area", [{"side": 2}, {"side": 4}], [{"result": 2}, {"result": 8}]),
        ("motors.grat shifted", {"x": 1}, {"result": [1.5, 0, 0]}),
        ("sensor.grat sensor", {"raw": [10] * 5 + [0] * 2}, {"alarm": [0, 0, 1, 1, 1, 1, 1]}),
    ],
)
def test_run_bears_out_the_comments_of_the_examples(graticule, entry, given, expected, target):
    files = {"in.json": json.dumps(given).encode("utf-8-sig")}
    outcome = graticule(f"run examples/{entry} --input in.json {target}", files)
    assert (outcome.status, outcome.json) == (0, expected)


def test_take_and_steps_end_an_endless_system(graticule):
    endless = """
        kernel count(out y: int) { var n = 0; loop { send(y, n); n = n + 1; } }
        system counter(out y: int) { node a = count(y); }
    """
    assert graticule("run c.grat counter --take 3", {"c.grat": endless}).json == {"y": [0, 1, 2]}
    stopped = graticule("run c.grat counter --steps 100 --format json")
    assert (stopped.status, stopped.codes) == (1, ["limit-exceeded"])


@pytest.mark.parametrize(
    ("text", "code", "line", "column"),
    [
        ('{\n  "side": 2,,\n}', "syntax", 2, 13),
        ("", "syntax", 1, 1),
        ("[" * 200_000, "limit-exceeded", 1, 1),
        ("9" * 5_000, "limit-exceeded", 1, 1),
    ],
    ids=["comma", "empty", "deep", "long"],
)
def test_bad_json_is_an_error_in_the_data(graticule, text, code, line, column):
    command = "run examples/motors.grat corner_area --input in.json"
    outcome = graticule(f"{command} --format json", {"in.json": text})
    (found,) = outcome.json["diagnostics"]
    assert outcome.status == 1
    assert [found[key] for key in ("file", "code", "line", "column")] == [
        "in.json",
        code,
        line,
        column,
    ]
    assert f"in.json:{line}:{column}" in graticule(command).err


def test_missing_data_is_an_error_in_the_data(graticule):
    files = {"in.json": "{}"}
    outcome = graticule("run examples/motors.grat corner_area --input in.json --format json", files)
    assert outcome.status == 1
    assert "side" in outcome.json["diagnostics"][0]["message"]
    assert "--input IN.json" in graticule("run examples/motors.grat corner_area").err


@pytest.mark.slow
def test_build_places_the_sensor_in_four_hops(graticule):
    command = "build examples/sensor.grat sensor --target nine -o out"
    outcome = graticule(f"{command} --format json")
    assert outcome.status == 0
    assert outcome.json == json.loads(Path("out/report.json").read_text())
    assert outcome.json["hops"] == 4
    assert all(Path("out", file).is_file() for file in outcome.json["files"])
    assert re.search(r"4 hops.*report +at \(2, 2\)", graticule(command).out, re.DOTALL)


def test_a_failed_build_leaves_the_last_one(graticule):
    command = "build a.grat f --target cpu -o out --format json"
    assert graticule(command, {"a.grat": "fn f(x: real) -> real { 2 * x }"}).status == 0
    before = {file: file.read_bytes() for file in Path("out").iterdir()}
    assert graticule(command, {"a.grat": "fn f(x: real) -> real { 2 * y }"}).status == 1
    assert {file: file.read_bytes() for file in Path("out").iterdir()} == before


@pytest.mark.parametrize("command", ["run a.grat f", "build a.grat f --target cpu -o out"])
def test_an_error_in_a_used_module_refuses_with_the_json_of_check(graticule, command):
    files = {"a.grat": "use lib;\nfn f() -> real { 1 }", "lib.grat": BAD}
    outcome = graticule(f"{command} --format json", files)
    assert (outcome.status, outcome.json) == (1, graticule("check a.grat --format json").json)
    assert not Path("out").exists()


def test_inspect_without_an_answer_gives_the_errors(graticule):
    outcome = graticule("inspect a.grat f --format json", {"a.grat": "fn f() { lost }"})
    assert (outcome.status, outcome.codes) == (1, ["unknown-name"])
    hidden = graticule("inspect a.grat f --format json", {"a.grat": "fun f() { 1 }"})
    assert (hidden.status, hidden.codes) == (1, ["syntax"])


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("check absent.grat", "cannot read absent.grat: No such file"),
        ("inspect examples move", "cannot read examples: Is a directory"),
        ("inspect examples/motors.grat mvoe", "did you mean `move`?"),
        ("run examples/motors.grat zzz", "it declares `move`, `compose`"),
        ("run examples/motors.grat move --input absent.json", "cannot read absent.json"),
        ("build examples/motors.grat move --target abacus -o out", "abacus"),
        ("build examples/motors.grat move --target cpu --number float7 -o out", "float7"),
        ("build examples/motors.grat move --target cpu -o examples/motors.grat", "motors.grat"),
        ("prove examples/motors.grat --emit examples/motors.grat", "motors.grat"),
    ],
)
def test_a_wrong_call_gets_one_line(graticule, command, complaint):
    outcome = graticule(f"{command} --format json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert complaint in outcome.err
    assert "internal error" not in outcome.err


@pytest.mark.parametrize(
    "command", ["", "chek a", "check", "build a f --target cpu", "run a f --take -1"]
)
def test_a_malformed_call_gets_the_usage(graticule, command):
    outcome = graticule(command)
    assert (outcome.status, outcome.out) == (2, "")
    assert "usage: graticule" in outcome.err


def test_version(graticule):
    outcome = graticule("--version")
    assert outcome.status == 0
    assert re.fullmatch(r"graticule \d+\.\d+\.\d+\n", outcome.out)


def test_input_from_a_pipe(graticule):
    arguments = ["run", "examples/motors.grat", "corner_area", "--input", "-"]
    done = subprocess.run([*COMMAND, *arguments], input=b'{"side": 2}', capture_output=True)
    assert (done.returncode, json.loads(done.stdout)) == (0, {"result": 2})


def test_a_closed_pipe_keeps_the_status_and_says_nothing(graticule):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "check", "examples/mistakes.grat"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_an_encoding_that_lacks_a_character(graticule):
    Path("a.grat").write_text("const A = 1[µm] + 1[s];", encoding="utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, "check", "a.grat"], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert rb"1[\xb5m]" in done.stdout


def test_an_interrupt_says_nothing(graticule):
    os.mkfifo("in.json")
    arguments = ["run", "examples/motors.grat", "corner_area", "--input", "in.json"]
    with (
        subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE) as process,
        Path("in.json").open("wb"),  # returns once the command is reading it
    ):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_a_flag_that_overrides_itself_says_so(graticule):
    files, command = {"a.grat": "fn f(x: real) { x }"}, "build a.grat f --target cpu -o out"
    assert "--emit takes one value" in graticule(f"{command} --emit c --emit ir", files).err
    assert "one value" not in graticule(f"{command} --emit ir --emit ir --number float32").err
