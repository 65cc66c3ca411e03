"""`run` on CSV and NumPy files. Expected values are worked out by hand, by NumPy or by kingdon."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.native import MOTOR, POINT, moved, unit_motors

PROGRAM = """use std.pga3;
unit span = 25[cm];
struct Body { mass: real[kg], count: int, live: bool }

fn scale(side: real[m], n: int) -> real[m] { side * real(n) }
fn same(x: real) -> real { x }
fn warm(t: real[degC]) -> real[K] { t }
fn move(m: Motor, p: Point) -> Point { m >> p }
fn spot(p: Point) -> Point { p }
fn maybe(x: real[m]?) -> real[m]? { x }
fn pick(xs: [real; 3], i: int) -> real { xs[i] }
fn cased(a: real, A: real, side_b: real) -> real { a - A + side_b }
fn keep(v: ([Body; 2], Point?, int)) -> ([Body; 2], Point?, int) { v }
fn heavier(body: Body) -> Body { Body(mass = 2 * body.mass, count = body.count, live = true) }
fn one() -> int { 1 }
fn spin(w: real[rad/s]) -> real[rad/s] { w }

kernel copy<T>(in x: T, out y: T) { loop { send(y, recv(x)); } }
system both(in a: real[m], in b[2]: int?, out c: real[m], out d[2]: int?) {
    node p = copy(a, c);
    node q = copy(b[0], d[0]);
    node r = copy(b[1], d[1]);
}
"""


@pytest.fixture
def run(graticule):
    def run(name, content, suffix="csv", flags=""):
        command = f"run main.grat {name} --input in.{suffix} --format json {flags}"
        return graticule(command, {"main.grat": PROGRAM, f"in.{suffix}": content})

    return run


def results(outcome):
    assert outcome.status == 0, outcome
    return [each["result"] for each in outcome.json]


def problem(outcome):
    assert outcome.status == 1, outcome
    (diagnostic,) = outcome.json["diagnostics"]
    return diagnostic


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "side,n\n1.5,2\n-1250.25,4\n",
        b"\xef\xbb\xbfside,n\r\n1.5,2\r\n-1250.25,4",
        "side,n\r1.5,2\r-1250.25,4\r",
        "side\tn\r\n1.5\t2\r\n-1250.25\t4\r\n".encode("utf-16"),
        "side,n\n1.5,2\n-1250.25,4\n".encode("utf-16-le"),
        "sep=;\nside;n\n1,5;2\n-1.250,25;4\n",
        '"side","n"\n"1.5","2.0"\n"\u22121,250.25","4e0"\n',
        'side,n\n"1,5",2\n"-1 250,25",4\n',
        "Sides of 3 May,,\n,,\n N , Side ,\n\n 2 , 1.5 ,\n,,\n4, -1250.25,\n\n",
        ',side,n,note\n0,1.5,2,"a, b\nc, d"\n1,-1250.25,4,\n',
        "# side [mm],n\n1500,2\n-1250250,4\n",
        'Survey\r\n"Side\n(mm)";"n";"a\nnote"\r\n1500;2\r\n-1250250;4\r\n',
        'side,n,"note\n1.5,2,a"\n-1250.25,4,b\n',
        "SIDE [MM],N\n1500,2\n-1250250,4\n",
        'side [mm],n\n"1,500",2\n"-1,250,250",4\n',
        "side (span),n [-]\n6,2\n-5001,4\n",
        "side [µm];n\n1500000;2\n-1250250000;4\n".encode("cp1252"),
    ],
)
def test_csv_is_read_as_people_save_it(run, content):
    assert results(run("scale", content)) == [3, -5001]


@pytest.mark.parametrize(
    ("name", "content", "code", "line", "text", "words"),
    [
        ("scale", "side,n\n1,2\n\n1 m,2\n", "type-mismatch", 4, "1 m", "is not a number"),
        ("scale", "side,n\n1,2\n1,2.5\n", "type-mismatch", 3, "2.5", "is not an int"),
        ("scale", "side,n\n1,2147483648\n", "out-of-range", 2, "2147483648", "too large"),
        ("scale", "side,n\n1,-2147483649\n", "out-of-range", 2, "-2147483649", "too low"),
        ("scale", "side,n\n1.5,1\n1e999,1\n", "out-of-range", 3, "1e999", "too large"),
        ("scale", "side,n\n1,2\n,2\n", "type-mismatch", 3, "", "`side` in line 3 gives no value"),
        ("scale", "side,n\n1,5,2\n", "syntax", 2, "2", "3 cells, under 2 headings"),
        ("scale", 'side,n\n"1,234",2\n', "type-mismatch", 2, '"1,234"', "1.234 or 1234"),
        ("scale", "side;n\n1.234;2\n", "type-mismatch", 2, "1.234", "1.234 or 1234"),
        ("scale", "side;n\n0,5;1\n1.234;2\n", "type-mismatch", 3, "1.234", "1.234 or 1234"),
        ("scale", "side;n\n0,5;1\n0.5;2\n", "type-mismatch", 3, "0.5", "`0,5` has a comma"),
        ("scale", 'side,n,note\n1,2,"a\n3,4,b\n', "syntax", 2, "", "takes in the rows below"),
        ("scale", "side [s],n\n", "dimension-mismatch", 1, "side [s]", "should be a length"),
        ("scale", "side,n [km]\n", "dimension-mismatch", 1, "n [km]", "a plain `int`"),
        ("scale", "Side [Mm],n\n", "dimension-mismatch", 1, "Side [Mm]", "its capitals"),
        ("scale", "side [metres],n\n", "unknown-name", 1, "side [metres]", "no unit called"),
        ("scale", "side [m/],n\n", "syntax", 1, "side [m/]", "is not a unit"),
        ("scale", "n,sied\n", "unknown-name", 1, "sied", "`side` is missing"),
        ("scale", "n\n1\n", "type-mismatch", 1, "n", "no column `side`"),
        ("scale", "side,n,SIDE\n", "type-mismatch", 1, "SIDE", "are one column"),
        ("scale", "1,2\n", "type-mismatch", 1, "1,2", "no row of headings"),
        ("scale", "", "type-mismatch", 1, "", "is empty"),
        ("warm", "t [delta_degC]\n", "dimension-mismatch", 1, "t [delta_degC]", "should be"),
        ("spot", "p.e032,p.e123\n0,1\n0,2\n", "unproved-fact", 3, "2", "must be 1"),
        ("spot", "p.e032,p.e1\n0,0\n0,2\n", "grade-mismatch", 3, "2", "must be 0"),
        ("spot", "p.e032,q.e013\n", "unknown-name", 1, "q.e013", "`p.e013` is missing"),
        ("pick", "xs[0],xs[1],xs[2],xs[3],i\n", "unknown-name", 1, "xs[3]", "not a column"),
        ("maybe", "x\n1\n\n2\n", "syntax", 3, "", "a gap or the value `none`"),
        ("heavier", "body.mass,body.count,body.live\n1,1,2", "type-mismatch", 2, "2", "not a bool"),
        ("both", "a,b[0],b[1]\n,1,1\n2,1,1\n", "type-mismatch", 2, "", "gives no value"),
        ("one", "x\n1\n", "type-mismatch", 1, "", "takes no input"),
    ],
)
def test_a_mistake_in_csv_is_shown_in_the_file(run, name, content, code, line, text, words):
    found = problem(run(name, content))
    assert (found["code"], found["file"], found["line"]) == (code, "in.csv", line)
    assert content.split("\n")[line - 1][found["column"] - 1 : found["end_column"] - 1] == text
    assert words in found["message"]
    assert found["hint"]


def test_a_workbook_under_another_suffix_is_recognised(run):
    assert "save its sheet as CSV" in problem(run("scale", npz(sheet=[1])))["hint"]


def test_what_is_not_read_as_it_stands_is_noted(run):
    outcome = run("scale", "Survey\nid,side [cm],n\n7,50,2\n")
    assert results(outcome) == [1]
    for words in ("1 line above", "`id`, was not used", "[cm] to [m]"):
        assert words in outcome.err
    outcome = run("spot", "p.e023 [cm],P.E012\n50,2\n")
    assert results(outcome) == [{"e012": 2, "e013": 0, "e023": 0.5, "e123": 1}]
    assert "0 was taken for `p.e013`" in outcome.err


@pytest.mark.parametrize(
    ("name", "content", "doubt", "is_noted"),
    [
        ("spin", "w [Hz]\n50\n", "wrong by 2π", True),
        ("spin", "w [turn/s]\n50\n", "wrong by 2π", False),
        ("scale", "n,side, mm\n1,200\n", "write `side [mm]`", True),
        ("scale", "n,side,kg\n1,200,3\n", "write `side", False),
        ("scale", "n,side [m],mm\n1,200,3\n", "write `side", False),
    ],
)
def test_a_heading_that_may_be_misread_is_noted(run, name, content, doubt, is_noted):
    outcome = run(name, content)
    assert outcome.status == 0
    assert (doubt in outcome.err) == is_noted


def test_scales_exact_names_and_doubts_that_the_file_settles(run):
    assert results(run("warm", "t [°F]\n212\n")) == pytest.approx([373.15])
    assert results(run("cased", "A,a,Side B\n1,10,100\n")) == [109]
    assert results(run("same", "x;\n1,234;\n0,5;\n")) == [1.234, 0.5]
    assert results(run("same", "x\n1.234\nNaN\n-inf\n")) == [1.234, "NaN", "-Infinity"]
    assert results(run("same", "x\n")) == []
    late = problem(run("same", "x\n" + "1.234\n" * 5000 + "0,5\n"))
    assert (late["line"], late["hint"]) == (2, "write `1.2340` or `1234`")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "npy", "npz"])
@pytest.mark.parametrize("copies", [1, 500], ids=["singly", "batched"])
def test_what_is_written_reads_back(run, suffix, copies):
    bodies = [{"mass": 0.1, "count": -7, "live": True}, {"mass": 1e300, "count": 0, "live": False}]
    point = {"e012": 1 / 3, "e013": -2.0, "e023": 0.0, "e123": 1.0}
    values = [[bodies, point, 2**31 - 1], [bodies[::-1], None, 0]] * copies
    written = run("keep", json.dumps([{"v": each} for each in values]), "json", f"-o out.{suffix}")
    assert written.json == {"output": f"out.{suffix}"}
    first = Path(f"out.{suffix}").read_bytes()
    assert results(run("keep", first, suffix)) == values
    assert run("keep", first, suffix, f"--output again.{suffix}").status == 0
    assert Path(f"again.{suffix}").read_bytes() == first


def test_written_csv_has_units_and_empty_cells_for_none(run):
    run("maybe", 'x [cm]\n10\n""\nNone\n', flags="--output out.csv --number float32")
    assert Path("out.csv").read_text() == 'result [m]\n0.1\n""\n""\n'
    run("spot", '{"p": {"e032": 2}}', "json", "--output out.csv")
    expected = "result.e032 [m],result.e013 [m],result.e021 [m]\n2.0,0.0,0.0\n"
    assert Path("out.csv").read_text() == expected


def test_the_ports_of_a_system_may_differ_in_length(run):
    content = "a [cm],b[0],b[1]\n100,1,\n200,,\n,3,\n,none,\n"
    expected = {"c": [1, 2], "d": [[1, None, 3, None], []]}
    assert run("both", content).json == expected
    run("both", content, flags="-o out.csv")
    assert Path("out.csv").read_text() == "c [m],d[0],d[1]\n1.0,1,\n2.0,none,\n,3,\n,none,\n"
    run("both", content, flags="-o out.npz")
    assert np.load("out.npz")["d[0]"].tolist() == [(True, 1), (False, 0), (True, 3), (False, 0)]
    refused = run("both", content, flags="-o out.npy")
    assert (refused.status, "use .npz" in refused.err) == (2, True)
    assert [*Path().glob("*.npy"), *Path().glob(".*")] == []
    ports = np.array([[(True, 1)], [(False, 9)]], "?,i8")
    assert run("both", npz(a=[0.5, 2], b=ports), "npz").json == {"c": [0.5, 2], "d": [[1], [None]]}


def test_a_plain_array_feeds_the_only_port(graticule):
    files = {"raw.npy": npy([10, 10, 10, 10, 10, 0, 0])}
    graticule("run examples/sensor.grat sensor --input raw.npy --output alarm.npy", files)
    assert np.load("alarm.npy").tolist() == [0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("count", [7, 1500])
@pytest.mark.parametrize("number", ["float64", "float32"])
def test_arrays_broadcast_as_in_the_python_api(run, count, number):
    random = np.random.default_rng(5)
    m, p = unit_motors(random, 2, 1), random.normal(size=(count, 3))
    assert run("move", npz(m=m, p=p), "npz", f"-o out.npy --number {number}").status == 0
    found = np.load("out.npy")
    assert (found.dtype, found.shape) == (number, (2, count, 3))
    np.testing.assert_allclose(found, moved(m, p), atol=100 * np.finfo(number).eps)


def test_a_long_csv_file(run):
    random = np.random.default_rng(6)
    m, p = unit_motors(random, 20_000), random.normal(size=(20_000, 3))
    headings = [*(f"m.{blade}" for blade in MOTOR), *(f"p.{blade} [mm]" for blade in POINT)]
    csv.writer(text := io.StringIO()).writerows([headings, *np.hstack([m, 1000 * p]).tolist()])
    assert run("move", text.getvalue(), flags="-o out.csv").status == 0
    found = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(found, moved(m, p), atol=1e-13)


def test_structured_and_single_arrays(run):
    table = np.array([(1.5, 2), (3, 4)], [("side", ">f4"), ("n", "u1")])
    assert results(run("scale", npy(table), "npy")) == [3, 12]
    assert run("same", npy(2.5), "npy").json == {"result": 2.5}
    bodies = np.array([(2, 5, False)], [("mass", "f8"), ("count", "i8"), ("live", "?")])
    run("heavier", npy(bodies), "npy", "-o out.npy")
    assert np.load("out.npy")[["mass", "count", "live"]].tolist() == [(4, 5, True)]


class Trap:
    def __reduce__(self):
        return (os.mkdir, ("unpickled",))


@pytest.mark.parametrize(
    ("name", "content", "code", "words"),
    [
        ("spot", npy(np.zeros((5, 4))), "type-mismatch", "`p` must have shape (..., 3)"),
        ("spot", npy(np.zeros(3, complex)), "type-mismatch", "`p` must hold real numbers"),
        ("scale", npz(side=[1], n=[0.5]), "type-mismatch", "`n` must hold integers"),
        ("scale", npz(side=[1], n=[2**40]), "type-mismatch", "`n` holds 1099511627776"),
        ("scale", npz(side=[1, 2], n=[1, 2, 3]), "type-mismatch", "(3,) of `n`"),
        ("scale", npz(side=[[1]] * 9999, n=[1] * 9999), "limit-exceeded", "(9999, 9999)"),
        ("scale", npz(side=[1]), "type-mismatch", "no array for `n`"),
        ("scale", npz(side=[1], n=[1], k=[1]), "unknown-name", "has `k`"),
        ("scale", npy(np.zeros((5, 2))), "type-mismatch", "has 2 parameters"),
        ("both", npz(a=[[1]], b=np.zeros((2, 1), "?,i4")), "type-mismatch", "`a` needs one"),
        ("both", npz(a=[1], b=np.zeros((3, 1), "?,i4")), "type-mismatch", "has shape (3, 1)"),
        ("same", npy(np.array([Trap()])), "syntax", "never unpickled"),
        ("same", npz(x=np.array([Trap()])), "syntax", "never unpickled"),
        ("same", npy(1.0) + npy(2.0), "syntax", "several arrays"),
        ("same", npy(np.zeros(99))[:-9], "syntax", "cannot be read"),
        ("same", npz(x=np.zeros(99))[:-9], "syntax", "cannot be read"),
        ("same", b"x\n1\n", "syntax", "not a NumPy file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_array_is_named(run, name, content, code, words):
    found = problem(run(name, content, "npy"))
    assert (found["code"], found["file"]) == (code, "in.npy")
    assert words in found["message"]
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("before", [2, 3000], ids=["singly", "batched"])
def test_a_failed_check_shows_the_expression_and_the_row(run, before):
    Path("out.csv").write_text("kept")
    content = "xs[0],xs[1],xs[2],i\n\n" + "1,2,3,0\n" * before + "1,2,3,3\n1,2,3,0\n"
    found = problem(run("pick", content, flags="-o out.csv"))
    assert (found["code"], found["file"]) == ("out-of-range", "main.grat")
    assert [(each["file"], each["line"]) for each in found["labels"]] == [("in.csv", before + 3)]
    assert Path("out.csv").read_text() == "kept"


def test_the_reference_target_checks_each_rows_facts(run):
    content = "m.e,p.e032\n" + "1,0\n" * 1200 + "2,0\n"
    found = problem(run("move", content, flags="--target reference"))
    assert (found["code"], found["file"], found["line"]) == ("unproved-fact", "in.csv", 1202)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("in.csv", "would replace the input"),
        ("link.csv", "would replace the input"),
        ("out.xlsx", "ends in .json, .csv"),
        ("nowhere/out.csv", "no folder"),
        ("folder.csv", "not an ordinary file"),
    ],
)
def test_a_wrong_output_is_a_wrong_call(run, output, words):
    Path("link.csv").symlink_to("in.csv")
    Path("folder.csv").mkdir()
    outcome = run("same", "x\n1\n", flags=f"--output {output}")
    assert (outcome.status, outcome.out, words in outcome.err) == (2, "", True)
    assert Path("in.csv").read_text() == "x\n1\n"


def test_an_output_is_replaced_whole_and_keeps_its_permissions(run):
    old = Path("out.json")
    old.write_text("old")
    old.chmod(0o600)
    with old.open() as reader:
        assert run("same", "x\n1\n", flags="--output out.json").status == 0
        assert reader.read() == "old"
    assert (json.loads(old.read_text()), old.stat().st_mode & 0o777) == ([{"result": 1}], 0o600)


def test_a_run_on_json_does_not_import_numpy(tmp_path):
    (tmp_path / "main.grat").write_text("fn one() { 1 }")
    script = """import sys; from graticule.cli import main
sys.exit(main("run main.grat one -o out.json".split()) or "numpy" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
