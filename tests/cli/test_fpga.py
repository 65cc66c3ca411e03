"""The FPGA targets as a user meets them: while editing, and from the command line."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import Source

SQUARE = "fn f(x: real in 0..=1) -> real on ecp5 {} {{ x * x }}"
SLOW = """kernel k(in x: int, out y: int) {{ loop {{ let v = recv(x) + recv(x); {} }} }}
system s(in x: int, out y: int) on artix7 {{ node a = k(x, y); require {}; }}"""
PRODUCTS = "fn f(a: int<8>, b: int<8>) on small {} {{ a * b + a * a }}"
SMALL = """chip small {
    family = fpga; topology = shared(); formats = [int, uint];
    resources = [mult18(1), block_rams(1)];
}"""


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (SQUARE.format("require clock >= 120[MHz] and throughput >= 120[MHz]"), []),
        (SQUARE.format("require sample_rate >= 101[MHz]"), ["unmet-requirement"]),
        (SQUARE.format("require sample_rate > 100[MHz]"), ["unmet-requirement"]),
        (SQUARE.format("require clock >= 1[GHz]"), ["unmet-requirement"]),
        (SQUARE.format("require clock >= 1[ns]"), ["dimension-mismatch"]),
        (SQUARE.format("require clock <= 1[MHz]"), ["undecided"]),
        (SQUARE.format("require clock(x) >= 1[MHz]"), ["type-mismatch"]),
        ("fn f(x: int) -> int on cpu require clock >= 1[MHz] { x }", ["undecided"]),
        ("fn f(x: float64) -> float64 on ecp5 { x * x }", ["capability-missing"]),
        ("fn f(x: fixed<4, 8>) -> fixed<4, 8> on ecp5 { sin(x) }", ["capability-missing"]),
        (SMALL + PRODUCTS.format("require sample_rate >= 100[MHz]"), ["resource-exceeded"]),
        (SMALL + PRODUCTS.format("require sample_rate >= 50[MHz]"), []),
        (SMALL + PRODUCTS.format(""), []),
        (SMALL + "fn f(a: [int; 900]) on small { sum(a) }", ["resource-exceeded"]),
        (SLOW.format("send(y, v);", "sample_rate(x) >= 40[MHz]"), []),
        (SLOW.format("send(y, v);", "throughput(y) >= 40[MHz]"), ["unmet-requirement"]),
        (SLOW.format("send(y, v);", "sample_rate(y) >= 1[MHz]"), ["unknown-name"]),
        (SLOW.format("if v > 0 { send(y, v); }", "sample_rate >= 1[MHz]"), []),
        (SLOW.format("if v > 0 { send(y, v); }", "throughput >= 1[MHz]"), ["undecided"]),
    ],
)
def test_verdicts_need_no_outside_tool(text, codes, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert Source(text).codes() == codes


def test_inspect_gives_the_figures_that_hover_shows(graticule):
    text = graticule("inspect a.grat f", {"a.grat": SQUARE.format("")}).out
    assert "A pipeline, with a latency of " in text
    assert "an interval of 1 cycle: 100 MHz" in text
    assert "Estimated: 1 of 156 DSP blocks, 0 of 208 block RAMs" in text


def test_a_build_holds_a_test_bench_that_passes(graticule):
    command = "build a.grat f --target artix7 --emit circt -o out"
    assert graticule(command, {"a.grat": SQUARE.format("")}).status == 0
    report = json.loads(Path("out/report.json").read_text())
    assert sorted(each.name for each in Path("out").glob("f*")) == [
        "f.mlir",
        "f.v",
        "f.xdc",
        "f_tb.v",
    ]
    assert (report["interval"], report["dsp"], report["block_ram"]) == (1, 1, 0)
    for timing in ((), ("--timing",)):
        lint = ["verilator", "--lint-only", "-Wall", *timing, "out/f_tb.v", "out/f.v"]
        subprocess.run(lint, check=True)
    subprocess.run(["iverilog", "-o", "bench", "out/f_tb.v", "out/f.v"], check=True)
    assert subprocess.check_output(["vvp", "bench"], text=True).startswith("PASS")


@pytest.mark.parametrize(("target", "suffix"), [("ecp5", "lpf"), ("artix7", "xdc")])
def test_a_rebuild_keeps_the_pins_that_were_added(graticule, target, suffix):
    command, file = f"build a.grat f --target {target} -o out", Path(f"out/f.{suffix}")
    graticule(command, {"a.grat": SQUARE.format("")})
    pins = b'# the board\r\n\r\nLOCATE COMP "clk" SITE "G2";\r\n'
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + pins)
    slower = {"a.grat": SQUARE.format("require clock >= 80[MHz]")}
    graticule(f"build a.grat f --target {target} -o fresh", slower)
    expected = Path("fresh", file.name).read_bytes() + b"\n" + pins.replace(b"\r", b"")
    for _ in range(2):
        assert graticule(command).status == 0
        assert file.read_bytes() == expected

    refused = graticule("build a.grat f --target cpu -o out")
    assert refused.status == 2
    assert "holds lines of yours" in refused.err
    assert file.read_bytes() == expected
    assert graticule("build a.grat f --target cpu -o fresh").status == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_rebuild_keeps_a_line_that_was_changed(graticule, encoding):
    command, file = "build a.grat f --target artix7 -o out", Path("out/f.xdc")
    graticule(command, {"a.grat": SQUARE.format("")})
    ours, changed = file.read_text(), "create_clock -name clk -period 20 \\\n    [get_ports clk]\n"
    file.write_text(ours.splitlines(keepends=True)[0] + changed, encoding)
    assert graticule(command).status == 0
    assert file.read_text() == f"{ours}\n{changed}"


def test_pins_are_kept_beside_a_report_that_does_not_list_its_lines(graticule):
    command, file = "build a.grat f --target ecp5 -o out", Path("out/f.lpf")
    graticule(command, {"a.grat": SQUARE.format("require clock >= 80[MHz]")})
    report = json.loads(Path("out/report.json").read_text())
    del report["constraints"]
    Path("out/report.json").write_text(json.dumps(report))
    file.write_text(file.read_text() + 'LOCATE COMP "clk" SITE "G2";\n')
    graticule(command, {"a.grat": SQUARE.format("")})
    assert file.read_text().endswith('100.000000 MHZ;\n\nLOCATE COMP "clk" SITE "G2";\n')


def test_a_missing_simulator_gets_one_line(graticule, monkeypatch):
    files = {"a.grat": SQUARE.format(""), "in.json": '{"x": 0.5}'}
    command = "run a.grat f --target ecp5 --input in.json"
    assert graticule(command, files).json == {"result": 0.25}
    monkeypatch.setenv("PATH", "")
    outcome = graticule(command)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "install Icarus Verilog" in outcome.err
