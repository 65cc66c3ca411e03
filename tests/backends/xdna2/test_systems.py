"""Whole designs against the interpreter and NumPy."""

import random
from functools import cache

import ml_dtypes
import numpy as np
import pytest

from graticule_backends import pipeline
from graticule_backends.backend import SystemRunner
from graticule_backends.errors import ProgramError
from graticule_backends.running.ports import run_system
from graticule_backends.xdna2.backend import built
from graticule_backends.xdna2.report import description
from tests.backends.xdna2.agreement import XDNA2, assert_valid, job_for, run_both, shared
from tests.support import EXAMPLES, Source


@cache
def example(name):
    return Source((EXAMPLES / name).read_text(encoding="utf-8"))


def text_of(source, name="top"):
    return built(job_for(source, name)).module.text


def test_the_block_is_a_convolution():
    source = example("xdna2_block.grat")
    raw = np.random.default_rng(1).integers(-128, 128, (5, 48))
    found = pipeline.run(source.db, source.declaration("block"), XDNA2, {"raw": raw.tolist()})
    half = [1, 2, 4, 7, 11, 15, 18, 20]
    sums = [np.correlate(each - 3, half + half[::-1])[:32] for each in raw]
    assert found.output == {"features": np.maximum(sums, 0).tolist()}
    made = built(job_for(source, "block"))
    assert built(job_for(source, "block")) is made
    columns, rows = zip(*(each.tile for each in made.module.design.cores), strict=True)
    assert (np.ptp(columns), np.ptp(rows)) == (1, 1)
    assert all("vector." in " ".join(x.text for x in each.lines) for each in made.module.bodies)
    assert_valid(made.module.text)


@pytest.mark.parametrize("name", ["int8", "bf16"])
def test_the_matrix_product_is_numpys(name):
    rng = np.random.default_rng(2)
    if name == "int8":
        a, b = rng.integers(-128, 128, (2, 128, 64))
    else:
        a, b = rng.normal(size=(2, 128, 64)).astype(ml_dtypes.bfloat16).astype(float)
    a, b = a[:32], b.T
    made = built(job := job_for(example("xdna2_matmul.grat"), name))
    data = {
        "a": a.reshape(4, 8, 2, 32).transpose(0, 2, 1, 3).tolist(),
        "b": b.reshape(2, 32, 4, 32).transpose(2, 0, 1, 3).tolist(),
    }
    found, _ = run_system(
        job.subject, SystemRunner(made.run, 500_000), job.number, data, None, None
    )
    product = np.hstack(np.reshape(found["c"], (4, 32, 32)))
    np.testing.assert_allclose(product, a @ b, rtol=0, atol=1e-4)
    report = description(made.module, made.device, made.number, "m.mlir").data
    assert (len(report["cores"]), len(made.module.design.links)) == (16, 4)
    estimate = report["estimate"]
    assert estimate["utilisation"] == pytest.approx(32 * 64 * 128 / (estimate["cycles"] * 16 * 512))
    assert ("vector.contract" in made.module.text) == (name == "int8")
    assert_valid(made.module.text)


def test_the_sensor_pipeline_keeps_its_state():
    text = """
    kernel smooth(in x: real[mV], out y: real[V], gain: real) {
        var last = 0[V];
        loop { let v: real[V] = recv(x); last = last + gain * (v - last); send(y, last); }
    }
    kernel alarm(in x: real[V], out y: (int, bool)) {
        var count = 0;
        loop { count = count + 1; if recv(x) > 1[V] { send(y, (count, count % 2 == 0)); } }
    }
    system top(in raw: real[mV], out events: (int, bool)) on xdna2 {
        chan mid: real[V];
        node a = smooth(raw, mid, 0.25);
        node b = alarm(mid, events);
    }"""
    found = run_both(text, "top", {"raw": [0, 3000, 3000, 100, 0, 0, 9000]})
    assert found.output["events"] == [[3, False], [4, True], [7, False]]


def test_arrays_stay_in_their_objects():
    text = """
    kernel weigh(in w: [int; 32], in x: [int; 32], out y: [int; 32]) {
        let weights = recv(w);
        loop { let v = recv(x); send(y, [v[i] * weights[i] for i in 0..32]); }
    }
    system top(in w: [int; 32], in x: [int; 32], out y: [int; 32]) on xdna2 {
        node k = weigh(w, x, y);
    }"""
    rows = np.arange(6 * 32).reshape(6, 32).tolist()
    assert "1 value of the 2" in run_both(text, "top", {"w": rows[:2], "x": rows}).notes[-1]
    assert "aie.buffer" not in text_of(text)


def test_two_tokens_of_one_port_and_a_token_that_is_kept():
    text = """
    kernel pairs(in x: [int; 20], out y: ([int; 20], int), out z: [int; 20]) {
        var last = [0; 20];
        loop {
            let (a, b) = (recv(x), recv(x));
            send(y, ([a[i] - b[i] for i in 0..20], last[3]));
            send(z, last);
            last = b;
            send(z, b);
        }
    }
    system top(in x: [int; 20], out y: ([int; 20], int), out z: [int; 20]) on xdna2 {
        node k = pairs(x, y, z);
    }"""
    run_both(text, "top", {"x": np.random.default_rng(3).integers(0, 99, (7, 20)).tolist()})


def test_ports_that_are_chosen_while_running_and_awkward_names():
    text = """
    kernel route(in main[2]: [int; 8], out y_cons[2]: int) {
        var turn = 0;
        loop { let v = recv(main[turn]); turn = v[0] % 2; send(y_cons[1 - turn], sum(v)); }
    }
    system top(in main[2]: [int; 8], out é[2]: int) on xdna2 { node func = route(main, é); }"""
    run_both(text, "top", {"main": np.random.default_rng(4).integers(0, 9, (2, 9, 8)).tolist()})
    assert_valid(text_of(text))


SOURCE = """
kernel count(out y: int) { var n = 0; loop { n = n + 1; send(y, div(60, 9 - n)); } }
system top(out y: int) on xdna2 { node c = count(y); }"""


def test_a_source_runs_until_it_has_given_enough_or_fails():
    assert run_both(SOURCE, "top", {}, take=8).output == {"y": [7, 8, 10, 12, 15, 20, 30, 60]}
    source = shared(SOURCE)
    for take in (None, 9):
        with pytest.raises(ProgramError, match="divides an integer by zero"):
            pipeline.run(source.db, source.declaration("top"), XDNA2, {}, take)
    source.edit(SOURCE.replace("div(60, 9 - n)", "n"))
    with pytest.raises(ProgramError, match="did not end within 5,000 steps"):
        pipeline.run(source.db, source.declaration("top"), XDNA2, {}, steps=5000)


def test_a_deadlock_that_depends_on_data_is_reported():
    source = shared("""
    kernel ask(in x: int, out q: int, in r: int, out y: int) {
        loop { let v = recv(x); if v > 0 { send(q, v); } send(y, recv(r)); }
    }
    kernel answer(in q: int, out r: int) { loop { send(r, recv(q) + 1); } }
    system top(in x: int, out y: int) {
        chan q: int; chan r: int;
        node a = ask(x, q, r, y); node b = answer(q, r);
    }""")
    with pytest.raises(ProgramError, match=r"deadlocks on this input.*`a` waits to receive `r`"):
        pipeline.run(source.db, source.declaration("top"), XDNA2, {"x": [1, 0]})


def random_pipeline(rng):
    """Stages that fork and meet again, on tokens that are sometimes scalars and sometimes not."""
    size = rng.choice([3, 8, 20])
    token = f"[{rng.choice(['int', 'int<8>', 'int<16>', 'float32', 'bfloat16'])}; {size}]"
    steps = ["a[i] + b[i]", "a[i] * b[i]", "max(a[i], kept[i])", f"a[{size - 1} - i] - b[i]"]
    kernels, clauses, open_ = [], [], ["x"]
    for stage in range(rng.randint(2, 5)):
        sources = [open_.pop(0) for _ in range(min(len(open_), rng.randint(1, 2)))]
        targets = [f"c{stage}_{n}" for n in range(rng.randint(1, 2))]
        ports = [*(f"in {x}: {token}" for x in sources), *(f"out {x}: {token}" for x in targets)]
        second = f"recv({sources[1]})" if sources[1:] else "kept"
        sends = (f"send({x}, [{rng.choice(steps)} for i in 0..{size}]);" for x in targets)
        body = f"let a = recv({sources[0]}); let b = {second}; {' '.join(sends)}"
        loop = f"loop {{ {body} {rng.choice(['', 'kept = a;'])} }}"
        start = f"var kept: {token} = [2; {size}];"
        kernels.append(f"kernel k{stage}({', '.join(ports)}) {{ {start} {loop} }}")
        clauses.append(f"node n{stage} = k{stage}({', '.join(sources + targets)});")
        clauses += [f"chan {x}: {token} depth {rng.choice([0, 0, 1, 2])};" for x in targets]
        open_ += targets
    clauses = [x for x in clauses if not x.startswith(tuple(f"chan {y}:" for y in open_))]
    ports = ", ".join([f"in x: {token}", *(f"out {x}: {token}" for x in open_)])
    data = {"x": [[rng.randint(-99, 99) for _ in range(size)] for _ in range(7)]}
    return "\n".join([*kernels, f"system top({ports}) on xdna2 {{", *clauses, "}"]), data


def test_random_pipelines(sample):
    texts = [random_pipeline(random.Random(seed)) for seed in sample(range(60), 1)]
    for text, data in texts:
        run_both(text, "top", data)
    assert_valid(*(text_of(text) for text, _ in texts))


def test_a_matrix_is_split_and_joined_by_columns_on_its_way_through():
    text = """
    type Whole = [[int<16>; 16]; 2];
    type Half = [[int<16>; 8]; 2];
    kernel split(in m: Whole, out halves[2]: Half) {
        loop {
            let x = recv(m);
            for h in 0..2 { send(halves[h], [[x[r][8 * h + c] for c in 0..8] for r in 0..2]); }
        }
    }
    kernel scale(in x: Half, out y: Half, k: int) {
        loop { let v = recv(x); send(y, [[v[r][c] * k + r for c in 0..8] for r in 0..2]); }
    }
    kernel join(in halves[2]: Half, out m: Whole) {
        loop {
            let both = [recv(halves[0]), recv(halves[1])];
            send(m, [[both[div(c, 8)][r][c % 8] for c in 0..16] for r in 0..2]);
        }
    }
    system top(in given: Whole, out made: Whole) on xdna2 {
        chan parts[2]: Half;
        chan scaled[2]: Half;
        node s = split(given, parts);
        node w[i in 0..2] = scale(parts[i], scaled[i], 2 + i);
        node j = join(scaled, made);
    }"""
    run_both(text, "top", {"given": np.arange(3 * 32).reshape(3, 2, 16).tolist()})
    assert text_of(text).count("aie.objectfifo.link") == 2
