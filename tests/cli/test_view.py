import json
import re
from pathlib import Path

import pytest

from graticule_backends.map.request import Request
from graticule_ide.maps import draw_map
from graticule_ide.workspace import Workspace
from graticule_language.places import Declaration

FILES = {
    "a.grat": """
/// Ends with </script><b> and <!-- too.
kernel forward(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel count(out y: int) { var n = 0; loop { send(y, n); n = n + 1; } }
fn half(x: real[m]) -> real[m] { x / 2 }
system s(in x: int, out y: int) { node a = forward(x, y); }
system endless(out y: int) { node a = count(y); }""",
    "in.json": '{"x": [1, 2, 3]}',
}
RING = "system ring() { chan p: int; chan q: int; node a = forward(p, q); node b = forward(q, p); }"


def scene_in(page):
    return json.loads(re.search(r'"application/json"[^>]*>(.*?)</script', page, re.DOTALL)[1])


def written():
    return Path("map.html").read_text(encoding="utf-8")


def test_the_same_input_gives_the_same_page(graticule):
    outcome = graticule("view a.grat s --input in.json -o map.html", FILES)
    assert (outcome.status, outcome.out) == (0, "wrote the map of `s` to map.html\n")
    assert outcome.err.startswith("note: the system is not placed")
    first = written()
    assert re.findall(r"://|@import|\bimport\(|url\(|\bsrc=|href=(?!.data:)", first) == []
    again = graticule(
        "view a.grat s --input in.csv -o map.html --format json", {"in.csv": "x\n1\n2\n3\n"}
    )
    assert (again.json, written()) == ({"diagnostics": [], "page": "map.html"}, first)


def test_users_text_stays_text(graticule):
    name = "</script><b>.grat"
    assert graticule(f"view {name} s -o map.html", {name: FILES["a.grat"]}).status == 0
    assert "</script><b>" not in written()
    (kernel,) = scene_in(written())["runs"][0]["kernels"]
    assert (kernel["doc"], kernel["source"]["file"]) == (
        "Ends with </script><b> and <!-- too.",
        name,
    )


def test_a_function_has_its_hypergraph_alone(graticule):
    outcome = graticule("view a.grat half -o map.html", FILES)
    assert (outcome.status, scene_in(written())["opensOn"]) == (0, "hypergraph")
    assert "only the hypergraph" in outcome.err
    assert 'id="library"' not in written()


@pytest.mark.parametrize(
    ("sound", "broken", "is_drawn"),
    [("x / 2", "x + 1[s]", True), ("send(y, recv(x))", "send(y, recv(x) + 1[s])", False)],
)
def test_only_errors_in_what_a_deadlock_uses_keep_it_off_the_map(
    graticule, sound, broken, is_drawn
):
    files = {"a.grat": FILES["a.grat"].replace(sound, broken) + RING}
    outcome = graticule("view a.grat ring -o map.html --format json", files)
    assert (outcome.status, Path("map.html").exists()) == (1, is_drawn)
    assert set(outcome.codes) - {"deadlock"}
    simulated = graticule("simulate a.grat ring --format json")
    assert (simulated.codes, "ending" in simulated.json) == (outcome.codes, is_drawn)


def test_a_deadlock_in_a_nested_system_does_not_wait_for_unrelated_code(graticule):
    source = FILES["a.grat"].replace("x / 2", "x + 1[s]") + RING
    files = {"a.grat": source + "system outer() { node inner = ring(); }"}
    outcome = graticule("simulate a.grat outer --format json", files)
    assert "ending" in outcome.json
    assert sorted(outcome.codes) == ["deadlock", "dimension-mismatch"]


@pytest.mark.parametrize("command", ["view -o map.html", "simulate"])
def test_a_deadlock_that_is_met_hides_no_other(graticule, command):
    source = f"{FILES['a.grat']}\n{RING}\n{RING.replace('ring', 'other')}"
    outcome = graticule(f"{command} a.grat ring --format json", {"a.grat": source})
    lines = sorted(each["line"] for each in outcome.json["diagnostics"])
    assert (outcome.codes, lines) == (["deadlock"] * 2, [8, 9])


@pytest.mark.parametrize(
    ("command", "code", "view"),
    [("ring", "deadlock", "braid"), ("endless --steps 200", "limit-exceeded", "placement")],
)
def test_a_run_that_fails_still_has_its_page(graticule, command, code, view):
    files = {"a.grat": FILES["a.grat"] + (RING if code == "deadlock" else "")}
    outcome = graticule(f"view a.grat {command} -o map.html --format json", files)
    assert (outcome.status, outcome.codes, scene_in(written())["opensOn"]) == (1, [code], view)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("-o a.grat", 2, "is in the way"),
        ("-o no/map.html", 2, "there is no folder"),
        ("-o map.html --target nine", 2, "there is no target"),
        ("-o map.html --compare nine", 2, "there is no target"),
        ("-o map.html --input a.grat", 1, "not valid JSON"),
        ("-o map.html --input bad.json", 1, "is not an input port"),
    ],
)
def test_a_refusal_changes_nothing(graticule, flags, status, words):
    files = {**FILES, "bad.json": '{"z": []}'}
    outcome = graticule(f"view a.grat s {flags}", files)
    assert (outcome.status, words in outcome.err) == (status, True)
    assert {each.name: each.read_text() for each in Path().iterdir() if each.is_file()} == files


def test_unsaved_text_is_drawn_unless_it_has_errors(tmp_path):
    workspace = Workspace()
    file = workspace.open(tmp_path / "new.grat", FILES["a.grat"])
    drawn = draw_map(workspace, file, Declaration(file, "s"), Request())
    assert scene_in(drawn.page)["source"]["file"] == file
    workspace.change(file, FILES["a.grat"].replace("x / 2", "x + 1[s]"))
    drawn = draw_map(workspace, file, Declaration(file, "s"), Request())
    assert (drawn.page, [each.code for each in drawn.diagnostics]) == (None, ["dimension-mismatch"])
