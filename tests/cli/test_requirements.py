"""Requirements at build, and in a simulation."""

import json
from pathlib import Path

import pytest

from tests.analysis.timing.test_requirements import pair

BUILD = "build p.grat top --target line -o out"
# Nothing short of placing `b` shows that it ends up next to `a`, or three links from it.
NEAR, FAR = (
    "pin a at (0, 0);",
    "pin a at (0, 0); node c[i in 0..2] = idle(); pin c[i in 0..2] at (i + 1, 0);",
)


def program(pins):
    return {"p.grat": pair("latency <= 2[us]", pins).text + "\nkernel idle() {}"}


def test_build_decides_what_the_bounds_leave_open(graticule):
    assert graticule("check p.grat --format json", program(NEAR)).codes == ["undecided"]
    built = graticule(BUILD)
    assert built.status == 0
    assert "`latency <= 2[us]` is met" in built.out
    report = json.loads(Path("out/report.json").read_text())
    assert report["requirements"] == [
        {"clause": "latency <= 2[us]", "verdict": "met", "note": None}
    ]
    assert report["timing"]["latency_seconds"] == {"min": 1112e-9, "max": 1112e-9}


def test_a_build_that_misses_a_requirement_writes_nothing(graticule):
    assert graticule("check p.grat --format json", program(FAR)).codes == ["undecided"]
    built = graticule(f"{BUILD} --format json")
    assert built.status == 1
    assert "is 3.112 us" in built.json["diagnostics"][-1]["message"]
    assert not Path("out").exists()


def test_a_system_that_names_no_chip_is_held_to_its_target(graticule):
    files = {"p.grat": pair("latency <= 1[us]", pins="", on="").text}
    assert "unmet-requirement" in graticule(f"{BUILD} --format json", files).codes


def test_a_system_that_misses_a_requirement_is_still_simulated(graticule):
    files = {"p.grat": pair("latency <= 1[us]").text, "in.json": '{"x": [1, 2]}'}
    done = graticule("simulate p.grat top --input in.json --format json", files)
    assert (done.status, done.codes) == (1, ["unmet-requirement"])
    assert done.json["output"] == {"y": [64, 81]}
    assert done.json["ports"]["y"]["latency_seconds"]["max"] == pytest.approx(1112e-9)


def test_the_example_needs_its_depth(graticule):
    text = Path("examples/deadline.grat").read_text()
    assert graticule("check examples/deadline.grat --format json").codes == []
    shallow = {"p.grat": text.replace("direct: real depth 4", "direct: real")}
    assert graticule("check p.grat --format json", shallow).codes == ["unmet-requirement"]
