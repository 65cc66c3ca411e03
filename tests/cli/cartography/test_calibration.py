import json
from pathlib import Path

import numpy as np
import pytest

from graticule.cli import calibrating
from graticule_backends.cartography.calibration.fitting import Equation, fit

CHIP = """\
// Mine.
const clock = 200[MHz];

/// A board.
chip board {
    topology = grid(3, 1);  // in a row
    op_time = 1 / clock;
    mul_time = 7[ns];  // a guess
    classes = [dsp(column == 0, div_time = 1[ns])];
}

const after = 1;
"""
CALL = "chip calibrate c.grat board runs.csv"
EXACT = "op,mul,time [us]\n1000,0,3\n0,1000,8\n1000,1000,11\n"
SYSTEMS = """
kernel scale(in x: real, out y: real) { loop { let v = recv(x); send(y, v * v * v * v); } }
kernel shift(in x: real, out y: real) { loop { let v = recv(x); send(y, v + 1.0 + v + 2.0); } }
"""


def table(headings, rows):
    return "\n".join([headings, *(",".join(f"{x:.9g}" for x in row) for row in rows)])


def values(report):
    return {name: each["value"] for name, each in report["costs"].items()}


def test_known_costs_come_back_from_noisy_runs(graticule, chip_in):
    rng = np.random.default_rng(1)
    counts = np.round(rng.random((60, 4)) ** 2 * 10 ** rng.uniform(3, 6, (60, 1)))
    times, energies = np.array([2, 5, 19, 11]), np.array([3, 8, 30, 14])
    noisy = (counts @ each * rng.normal(1, 0.02, 60) / 1000 for each in (times, energies))
    runs = table("op,mul,div,hops,Time (us),energy [nJ]", np.column_stack([counts, *noisy]))
    result = graticule(f"{CALL} -o new.grat --format json", {"c.grat": CHIP, "runs.csv": runs})
    for measure, truth in (("time", times * 1e-9), ("energy", energies * 1e-12)):
        report = result.json[measure]
        assert list(values(report).values()) == pytest.approx(truth, rel=0.06, abs=0)
        assert report["residual"]["fit"] == pytest.approx(0.02, rel=0.25)
    written = dict(chip_in(Path("new.grat").read_text()).costs)
    fitted = {**values(result.json["time"]), **values(result.json["energy"])}
    assert written == pytest.approx(fitted, rel=1e-3, abs=0)
    assert "`dsp` keeps its own `div_time`" in result.err


def test_the_margins_cover_the_truth_as_often_as_they_say():
    rng, truth, hits = np.random.default_rng(2), {"a": 2.0, "b": 5.0, "c": 3.0}, []
    for _ in range(300):
        runs = [Equation(dict(zip(truth, row, strict=True)), 0) for row in rng.random((8, 3))]
        noisy = [x._replace(measured=x.predicted(truth) * rng.normal(1, 0.03)) for x in runs]
        hits += [abs(x.value - truth[n]) <= x.margin for n, x in fit(noisy, {}).estimates.items()]
    assert 0.92 < np.mean(hits) < 0.98


def test_costs_that_always_come_together_are_not_written(graticule):
    rows = [(a, 2 * a, b, 3 * a + 16 * a + 20 * b) for a, b in ((1, 0), (2, 5), (7, 1), (3, 3))]
    files = {"c.grat": CHIP, "runs.csv": table("op,mul,math,time [ns]", rows)}
    result = graticule(f"{CALL} --in-place", files)
    assert "cannot separate op_time and mul_time" in result.out
    assert Path("c.grat").read_text() == CHIP.replace("\n}", "\n    math_time = 20[ns];\n}")
    held = graticule(f"{CALL} --hold mul_time --format json").json["time"]
    assert values(held) == pytest.approx({"op_time": 5e-9, "math_time": 20e-9}, rel=1e-6, abs=0)


def test_no_cost_is_negative_and_an_overhead_can_be_fitted(graticule):
    rows = [(a, b, 100 + 4 * a - 0.01 * b) for a, b in ((10, 3), (50, 9), (90, 1), (20, 7), (5, 5))]
    files = {"c.grat": CHIP, "runs.csv": table("op,mul,time [ns]", rows)}
    report = graticule(f"{CALL} --overhead --format json", files).json["time"]
    expected = {"op_time": 4e-9, "mul_time": 0, "overhead": 1e-7}
    assert values(report) == pytest.approx(expected, rel=0.01, abs=0)
    assert report["costs"]["mul_time"]["verdict"] == "uncertain"


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_the_rest_of_the_file_stays(graticule, saved):
    untidy = CHIP.replace("after = 1", "after=1")
    graticule(f"{CALL} --in-place", {"c.grat": saved(untidy), "runs.csv": EXACT})
    new = "// Was: op_time = 1 / clock\n    op_time = 3[ns]"
    expected = untidy.replace("op_time = 1 / clock", new).replace("7[ns]", "8[ns]")
    assert Path("c.grat").read_bytes() == saved(expected)


def test_an_edit_made_during_the_fit_is_not_lost(graticule, monkeypatch):
    fitted, edited = calibrating.calibrate, f"{CHIP}// measured in May\n"

    def slowly(*given):
        Path("c.grat").write_text(edited)
        return fitted(*given)

    monkeypatch.setattr(calibrating, "calibrate", slowly)
    result = graticule(f"{CALL} --in-place", {"c.grat": CHIP, "runs.csv": EXACT})
    assert (result.status, Path("c.grat").read_text()) == (2, edited)
    assert "changed meanwhile" in result.err
    Path("c.grat").chmod(0o444)
    assert "read-only" in graticule(f"{CALL} --in-place").err


def test_a_class_takes_the_costs(graticule, chip_in):
    graticule(f"{CALL} --class dsp --in-place", {"c.grat": CHIP, "runs.csv": EXACT})
    dsp, other = chip_in(Path("c.grat").read_text()).fabric.node_classes
    assert dict(dsp.costs) == {"op_time": 3e-9, "mul_time": 8e-9, "div_time": 1e-9}
    assert dict(other.costs) == {"op_time": 5e-9, "mul_time": 7e-9}


@pytest.mark.slow
def test_parallel_systems_are_simulated_for_their_counts(graticule):
    """The measurements are simulations on a chip whose costs the fit does not see."""
    stages = {"a": ["scale"], "b": ["shift"], "c": ["scale", "shift"], "d": ["shift"] * 3}
    source = SYSTEMS
    for name, kernels in stages.items():
        ends = ["x", *(f"c{n}" for n in range(1, len(kernels))), "y"]
        body = [f"chan {end}: real;" for end in ends[1:-1]]
        body += [f"node n{n} = {k}({ends[n]}, {ends[n + 1]});" for n, k in enumerate(kernels)]
        source += f"system {name}(in x: real, out y: real) {{ {' '.join(body)} }}\n"
    truth = {"op_time": 3, "mul_time": 11, "port_time": 2, "link_latency": 17}
    truth |= {"op_energy": 4, "mul_energy": 9, "port_energy": 6, "link_energy": 25}
    units = {name: "pJ" if "energy" in name else "ns" for name in truth}
    costs = "".join(f"{name} = {value}[{units[name]}]; " for name, value in truth.items())
    chips = "chip board { topology = grid(3, 1); }\n"
    chips += f"chip real_one {{ topology = grid(3, 1); {costs}}}"
    files = {"c.grat": source + chips, **{f"{n}.json": json.dumps({"x": [1] * n}) for n in (1, 5)}}
    lines = ["system,input,time [s],energy [J]"]
    for name in stages:
        for data in ("1.json", "5.json"):
            call = f"simulate c.grat {name} --target real_one --input {data} --format json"
            run = graticule(call, files).json
            lines.append(f"{name},{data},{run['time_seconds']},{run['energy_joules']['total']}")
    assert run["operations"]["op"] == 3 * 3 * 5
    holds = " ".join(f"--hold {state}_power" for state in ("running", "blocked", "asleep"))
    result = graticule(f"{CALL} {holds} --format json", {"runs.csv": "\n".join(lines)}).json
    found = {**values(result["time"]), **values(result["energy"])}
    scaled = {name: found[name] * (1e12 if units[name] == "pJ" else 1e9) for name in truth}
    assert scaled == pytest.approx(truth, rel=1e-2)


@pytest.mark.parametrize(
    ("runs", "line", "message"),
    [
        ("", 1, "empty"),
        ("op,time [s]\n", 1, "no measured run"),
        ("op,time\n1,2", 1, "needs a unit"),
        ("op,time [J]\n1,2", 1, "should be"),
        ("op,mul\n1,2", 1, "no column holds a measurement"),
        ("op,muls,time [s]\n1,2,3", 1, "not a known column"),
        ("op,time [s]\n1,2\n-1,2", 3, "cannot be -1"),
        ("op,time [s]\n1,0", 2, "cannot be 0"),
        ("op,time [s]\n1,nan", 2, "cannot be nan"),
        ("op,mul,time [s]\n1,,2", 2, "gives no value"),
        ("op,time [s]\n1,fast", 2, "not a number"),
        ("system,time [s]\nabsent,1", 2, "no system `absent`"),
    ],
)
def test_bad_runs_are_refused_in_place(graticule, runs, line, message):
    result = graticule(f"{CALL} --format json", {"c.grat": CHIP, "runs.csv": runs})
    (found,) = result.json["diagnostics"]
    assert (result.status, found["file"], found["line"]) == (1, "runs.csv", line)
    assert message in found["message"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (f"{CALL} -o c.grat", "--force"),
        (f"{CALL} --hold speed", "--hold takes"),
        (f"{CALL} --class absent", "`absent`"),
        ("chip calibrate c.grat ga144 runs.csv --in-place", "not declared in c.grat"),
    ],
)
def test_wrong_calls(graticule, call, message):
    result = graticule(call, {"c.grat": CHIP, "runs.csv": EXACT})
    assert (result.status, Path("c.grat").read_text()) == (2, CHIP)
    assert message in result.err
