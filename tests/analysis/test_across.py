"""Systems whose nodes are on several chips: their crossings, their bounds and their runs."""

import math
from fractions import Fraction
from random import Random

import ml_dtypes
import numpy as np
import pytest
import softposit

from graticule_backends import pipeline
from graticule_backends.errors import ProgramError, UsageError
from graticule_backends.running.ports import run_system
from graticule_ide.inspection import inspect
from tests.support import EXAMPLES, Source

CHIPS = {"b16": "bfloat16", "f32": "float32", "p16": "posit16", "p32": "posit32", "fix": "fixed"}
PRELUDE = "".join(
    f"chip {name} {{ topology = grid(2, 2); formats = [int32, {word}];"
    " attachment = bus(bandwidth = 1[MB/s], latency = 3[us], energy = 1[nJ/B]); }\n"
    for name, word in CHIPS.items()
)
PRELUDE += """
kernel pass(in x: real, out y: real) { loop { send(y, recv(x)); } }
kernel shape(in x: real, out y: real) { loop { let v = recv(x); send(y, v * v + v); } }
"""


def chain(*chips, kernel="shape", span="-1..=1", more="", header=""):
    """A node on each chip in turn. None names no chip."""
    links = ["x", *(f"c{at}" for at in range(len(chips) - 1)), "y"]
    clauses = [f"chan {each}: real;" for each in links[1:-1]]
    for at, chip in enumerate(chips):
        site = f" on {chip}" if chip else ""
        clauses.append(f"node n{at} = {kernel}({links[at]}, {links[at + 1]}){site};")
    ports = f"in x: real{f' in {span}' if span else ''}, out y: real"
    return Source(f"{PRELUDE}system s({ports}) {header} {{ {' '.join(clauses)} {more} }}")


def data_of(source, name="s"):
    return inspect(source.db, source.declaration(name), [None]).data


def run(source, values, target="reference", **options):
    entry, asked = source.declaration("s"), pipeline.Options(target, **options)
    return pipeline.run(source.db, entry, asked, {"x": values})


def build(source, target, folder, name="s", **options):
    asked = pipeline.Options(target, **options)
    return pipeline.build(source.db, source.declaration(name), asked, folder)


def test_each_side_computes_in_its_own_format():
    values = [Random(seed).uniform(-1, 1) for seed in range(200)]
    peers = (softposit.posit16, ml_dtypes.bfloat16, float, softposit.posit32, np.float32)
    wanted = []
    for value in values:
        for peer in peers:
            # The standard's posit16 has two exponent bits, as `posit_2` does.
            v = softposit.posit_2(value, 16) if peer is softposit.posit16 else peer(value)
            value = float(v * v + v)
        wanted.append(value)
    assert run(chain("p16", "b16", None, "p32", "f32"), values).output == {"y": wanted}


def test_a_fixed_point_reader_rounds_to_its_step():
    source = chain(None, "fix", None, kernel="pass")
    (pair,) = data_of(source)["crossings"][0]["conversion"]["formats"]
    step = Fraction(1, 2 ** int(pair["to"].strip(">").split(",")[1]))
    values = [-1, -0.3, float(step / 2), 0.1, 1]
    wanted = [math.floor(Fraction(x) / step + Fraction(1, 2)) * step for x in values]
    assert run(source, values).output == {"y": wanted}


def test_no_run_exceeds_the_bound_of_the_output(sample):
    for seed in sample(range(60), 4):
        random = Random(seed)
        source = chain(*random.sample([None, *CHIPS], 3))
        bound = data_of(source)["targets"]["reference"]["outputs"]["y"]
        values = [-1, 1, *(random.uniform(-1, 1) for _ in range(100))]
        for given, found in zip(values, run(source, values).output["y"], strict=True):
            ideal = Fraction(given)
            for _ in range(3):
                ideal += ideal * ideal
            assert abs(Fraction(found) - ideal) <= bound["error"], seed
            assert bound["range"][0] <= found <= bound["range"][1], seed


@pytest.mark.parametrize("reader", CHIPS)
def test_the_worst_loss_is_a_bound_and_nearly_reached(reader):
    source = chain(None, reader, kernel="pass", span="1..=3")
    loss = data_of(source)["crossings"][0]["conversion"]["worst_loss"]
    values = [Random(seed).uniform(1, 3) for seed in range(300)]
    seen = max(abs(a - b) for a, b in zip(values, run(source, values).output["y"], strict=True))
    assert loss / 2 < seen <= loss


@pytest.mark.parametrize("writer", ["b16", "p32", "fix"])
def test_a_double_holds_what_the_others_send(writer):
    conversion = data_of(chain(writer, None))["crossings"][0]["conversion"]
    assert (conversion["is_exact"], conversion["worst_loss"]) == (True, 0)


@pytest.mark.parametrize(("span", "covers"), [("0..=1e40", False), (None, None)])
def test_a_range_that_the_reader_may_not_cover(span, covers):
    source = chain(None, "f32", kernel="pass", span=span)
    conversion = data_of(source)["crossings"][0]["conversion"]
    assert (conversion["covers_range"], conversion["worst_loss"]) == (covers, None)
    assert "`float32` ends at 3.4e+38" in inspect(source.db, source.declaration("s")).page.text


def test_two_devices_meet_through_the_host_unless_they_are_linked():
    (crossing,) = data_of(chain("b16", "f32"))["crossings"]
    assert [each["to"] for each in crossing["interconnects"]] == ["cpu", "f32"]
    cost = {"bytes": 2, "seconds": 2 * (3e-6 + 2 / 1e6), "joules": 4e-9, "is_estimate": True}
    assert crossing["cost"] == pytest.approx(cost)
    linked = chain("b16", "f32", more="link f32, b16 = wire(2[B/s], 1[s]);")
    (crossing,) = data_of(linked)["crossings"]
    assert [each["name"] for each in crossing["interconnects"]] == ["wire"]
    assert (crossing["cost"]["seconds"], crossing["cost"]["joules"]) == (2, None)


def test_only_a_built_in_attachment_is_assumed():
    def hop(more):
        return data_of(chain(None, "cuda", more=more))["crossings"][0]["interconnects"][0]

    assert (hop("")["name"], hop("")["is_assumed"]) == ("pcie", True)
    assert not hop("link cpu, cuda = pcie(1[GB/s], 1[us]);")["is_assumed"]


def test_only_the_crossing_that_breaks_the_bound_is_blamed():
    source = chain(None, "f32", "b16", None, kernel="pass", more="require error(y) <= 1e-5;")
    unmet, warning = source.diagnostics()
    assert (unmet.code, warning.code) == ("unmet-requirement", "lossy-crossing")
    assert source.text_at(warning.place) == "c1"


def test_an_earlier_chip_makes_up_for_a_later_one():
    """Rounding to float32 takes 6e-8 of the bound, which is more than half."""
    source = chain("fix", "f32", kernel="pass", span="0..=1.9", more="require error(y) <= 6.5e-8;")
    assert source.codes() == []


def test_replicas_and_nested_systems_take_the_nearest_chip():
    source = Source(f"""{PRELUDE}
        system inner(in x: real, out y: real) on p16 {{
            chan m: real;
            node a = pass(x, m);
            node b = pass(m, y) on b16;
        }}
        system s(in x[2]: real in 0..=1, out y[2]: real) on p32 {{
            chan c[2]: real;
            node w[i in 0..2] = inner(x[i], c[i]) on f32;
            node z[i in 0..2] = pass(c[i], y[i]);
        }}""")
    data = data_of(source)
    assert source.codes() == []
    assert [data["node_chips"][x] for x in ("w[1].a", "w[1].b", "z[1]")] == ["f32", "b16", "p32"]
    assert {x["channel"] for x in data["crossings"]} == {"c[0]", "c[1]", "w[0].m", "w[1].m"}


def test_a_build_is_of_the_chips_own_part(tmp_path):
    source = chain(None, "f32", "f32", "b16", more="pin n1 at (1, 1);")
    report = build(source, "f32", tmp_path / "part")
    assert (set(report["placement"]), report["placement"]["n1"]) == ({"n1", "n2"}, [1, 1])
    assert report["crossing_ports"] == {
        "c0": {"direction": "in", "formats": ["float32"]},
        "c2": {"direction": "out", "formats": ["float32"]},
    }
    assert [each["nodes"] for each in build(source, "cpu", tmp_path / "cpu")["kernels"]] == [["n0"]]
    assert build(source, "reference", tmp_path / "whole")["number"] == "mixed"
    with pytest.raises(UsageError, match="chosen together"):
        build(source, "f32", tmp_path / "forced", number="float32")
    with pytest.raises(ProgramError, match="no node of `s` is on `cpu`"):
        build(chain("f32", "b16"), "cpu", tmp_path / "empty")


def test_a_back_end_assesses_its_part(tmp_path):
    text = (EXAMPLES / "across.grat").read_text()
    assert list(build(Source(text), "ga144", tmp_path, "meter")["placement"]) == ["front"]
    kernels = """kernel copy(in x: int, out y: int) { loop { send(y, recv(x)); } }
        kernel delay(in x: int, out y: int) {
            var past = [0; 20000];
            loop { let v = recv(x); send(y, past[v % 20000]); past[v % 20000] = v; }
        }"""
    for here, there, codes in (("delay", "copy", []), ("copy", "delay", ["resource-exceeded"])):
        nodes = f"chan c: int; node a = {here}(x, c); node b = {there}(c, y) on ga144;"
        assert Source(f"{kernels} system s(in x: int, out y: int) {{ {nodes} }}").codes() == codes


def test_a_part_runs_on_its_chip_as_it_does_in_the_whole():
    """The simulator of the GA144 is given what the node before it sends."""
    source, values = chain(None, "ga144"), [-1, -0.3, 0.0625, 0.7, 1]
    options = pipeline.Options("ga144")
    backend, job = pipeline.prepare(source.db, source.declaration("s"), options)
    arriving = {"c0": [x * x + x for x in values]}
    found, _ = run_system(job.subject, backend.system_runner(job), job.number, arriving, None, None)
    assert found == run(source, values).output


def test_no_chip_is_ignored_in_silence():
    source = chain(None, "b16", kernel="pass")
    with pytest.raises(ProgramError, match="`n1` is on `b16`"):
        run(source, [0.1], "cpu")
    with pytest.raises(ProgramError, match="`n1` is on `b16`"):
        pipeline.lower(source.db, source.declaration("s"))
    forced = run(source, [0.1], number="float64")
    assert forced.output == {"y": [0.1]}
    assert "set aside" in forced.notes[0]


def test_nodes_that_name_no_chip_follow_the_system():
    source = chain(None, "f32", kernel="pass", header="on b16")
    assert run(source, [0.1]).output == {"y": [float(ml_dtypes.bfloat16(0.1))]}
    assert run(source, [0.1], like="cpu").output == {"y": [float(np.float32(0.1))]}
