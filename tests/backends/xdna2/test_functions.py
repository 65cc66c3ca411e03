"""Core bodies against the interpreter, and against upstream MLIR."""

import random
import re

import pytest

from graticule_analysis.ir.interpreter import Budget, Program
from graticule_backends import pipeline
from graticule_backends.errors import ProgramError
from graticule_backends.xdna2.backend import built
from tests import aggregate_programs
from tests.backends.test_portable import INTS, REALS, random_expression
from tests.backends.xdna2.agreement import (
    XDNA2,
    assert_agrees,
    assert_valid,
    called,
    ints,
    job_for,
    lowered_and_run,
    shared,
)


def reals(rng, count):
    return [
        rng.choice([rng.choice(REALS), rng.gauss(0, 9), rng.gauss(0, 1e9)]) for _ in range(count)
    ]


def lane_by_lane(seed):
    """Random expressions of each kind, over arrays whose length leaves some rounds over."""
    rng, length = random.Random(seed), 23
    items = []
    for kind in ("int", "real", "bool") * 3:
        element = random_expression(rng, kind, 2).replace("ts[", "[a, b, 7, a][0 * ")
        element = re.sub(r"\b([abxy])\b", r"\1[i]", element)
        items.append(f"[{element} for i in 0..{length}]")
    types = (f"{x}: [{'int' if x < 'x' else 'real'}; {length}]" for x in "abxy")
    calls = [[each(rng, length) for each in (ints, ints, reals, reals)] for _ in range(6)]
    return f"fn f({', '.join(types)}) {{ ({', '.join(items)}) }}", calls


def test_random_expressions_in_vectors(sample):
    modules = []
    for seed in sample(range(60), 1):
        text, calls = lane_by_lane(seed)
        modules.append(assert_agrees(text, "f", calls, ("float32", "bfloat16")[seed % 2]))
    assert all("vector.store" in each for each in modules)
    assert_valid(*modules)


def test_random_expressions_in_scalars(sample):
    modules = []
    for seed in sample(range(40), 2):
        rng = random.Random(seed)
        items = ", ".join(random_expression(rng, kind, 3) for kind in ("int", "real", "bool") * 6)
        text = f"fn f(a: int, b: int, x: real, y: real, ts: [int; 20]) {{ ({items}) }}"
        calls = [
            [[rng.choice(INTS)], ints(rng, 1), reals(rng, 1), reals(rng, 1), ints(rng, 20)]
            for _ in range(15)
        ]
        modules.append(assert_agrees(text, "f", calls, ("float32", "bfloat16")[seed % 2]))
    assert_valid(*modules)


def test_random_programs_over_aggregates(sample):
    modules = []
    for seed in sample(range(80), 1):
        program = aggregate_programs.Program(seed)
        calls = [[aggregate_programs.row(each) for each in program.arguments()] for _ in range(3)]
        modules.append(assert_agrees(program.text, "main", calls))
    assert_valid(*modules)


LOOPS = {
    "fir": ("[sum_from(a, b, i) for i in 0..21]", "vector<16xi32>"),
    "dot": ("dot(a, b)", "vector.reduction <add>"),
    "least": ("var m = 5; for i in 0..30 { m = min(m, a[i]); } m", "vector.reduction <minsi>"),
    "index": ("[a[i] * i + 3 * i for i in 2..30]", "dense<[0, 1, 2, 3"),
    "in place": ("var c = a; for i in 0..30 { c[i] = c[i] * b[i]; } c", "arith.muli"),
    "table": ("[T[i] + a[i] for i in 0..30]", "vector.load %f_table"),
    "prefix": ("var c = a; for i in 1..30 { c[i] = c[i - 1] * c[i]; } c", None),
    "ahead": ("var c = a; for i in 0..29 { c[i + 1] = c[i] * 3; } c", None),
    "first": ("var c = a; for i in 0..30 { c[i] = c[i] * c[9]; } c", None),
    "running": ("var t = 0; var c = a; for i in 0..30 { t = t + b[i]; c[i] = t * 3; } c", None),
    "strided": ("[a[2 * i] * b[29 - i] for i in 0..15]", None),
    "overlap": (
        "var c = a; for i in 0..20 { for k in 0..9 { c[i + k] = c[i + k] * b[i] + 1; } } c",
        "vector<8xi32>",
    ),
    "while": (
        "var n = a[0] % 99; var s = 1; while n > 1 at most 999999 { n = n - 9; s = s * 3; } s",
        None,
    ),
}


def test_a_loop_is_vectorised_only_if_its_rounds_are_independent():
    rng, modules = random.Random(1), []
    source = shared("")
    for name, (body, expected) in LOOPS.items():
        source.edit(
            "const T = [i * i for i in 0..30];\n"
            "fn sum_from(a: [int; 30], b: [int; 30], i: int) -> int "
            "{ var t = 0; for k in 0..9 { t = t + a[i + k] * b[k]; } t }\n"
            f"fn f(a: [int; 30], b: [int; 30]) {{ {body} }}"
        )
        modules.append(text := assert_agrees(source, "f", [[ints(rng, 30), ints(rng, 30)]]))
        products = re.findall(r"arith\.muli .*vector", text)
        assert expected in text if expected else not products, name
    assert_valid(*modules)


def test_reals_are_summed_in_their_order():
    calls = [[[1e30, *[1.0] * 30, -1e30]], [[-0.0] * 32]]
    assert "vector.reduction" not in assert_agrees("fn f(a: [real; 32]) { sum(a) }", "f", calls)


FORMATS = """
struct Mixed { n: int<4>, u: uint<16>, h: bfloat16, on: bool }
fn f(a: [int<8>; 9], u: [uint<32>; 9], h: [bfloat16; 9], m: Mixed) {
    let nibbles: [int<4>; 9] = [a[i] + m.n for i in 0..9];
    let low: [uint<4>; 9] = [a[i] for i in 0..9];
    let near: [bfloat16; 9] = [h[i] * m.h / 3 + sqrt(abs(h[i])) for i in 0..9];
    let whole: [int<16>; 9] = [floor(h[i]) for i in 0..9];
    let wide = [shr(u[i], a[i]) + div(u[i], 7) + max(u[i], m.u) % 9 for i in 0..9];
    (nibbles, low, near, whole, wide, [u[i] > a[i] for i in 0..9], [real(u[i]) for i in 0..9], m)
}
"""


def formats_calls(rng):
    unsigned = [x % 2**32 for x in ints(rng, 9)]
    return [ints(rng, 9, 8), unsigned, reals(rng, 9), [rng.randint(-8, 7), 65535, -1.5, True]]


def test_named_formats():
    rng = random.Random(2)
    assert_valid(assert_agrees(FORMATS, "f", [formats_calls(rng) for _ in range(12)]))


def test_elementary_functions_and_geometric_products():
    text = """use std.pga3;
    fn f(m: Motor, p: Point, x: real) { (m >> p, sin(x), atan2(x, 2), exp(x), log(x), x ** 1.5) }"""
    job = job_for(text, "f")
    rows = [[0.6, 0.8, 0, 0, 0, 0, 0, 0], [1, 2, 3], [0.7]]
    expected = Program(job.subject, job.number).call(rows, Budget())
    assert called(built(job), rows) == pytest.approx(expected, rel=1e-6)
    assert_valid(built(job).module.text)


def test_a_failed_check_is_reported_at_its_line():
    text = "fn f(a: [int; 20], i: int, d: int) { div(a[i], d) }"
    assert_agrees(text, "f", [[[-(2**31)] * 20, [i], [d]] for i, d in ((20, 1), (3, 0), (3, -1))])


def test_upstream_tools_compile_a_body_to_the_same_results(sample):
    cases = [(FORMATS, [formats_calls(random.Random(3))]), *map(lane_by_lane, sample(range(30), 1))]
    for text, (rows, *_) in cases:
        job = job_for(text, "f", "float32")
        expected = Program(job.subject, job.number).call(rows, Budget())
        assert repr(lowered_and_run(built(job), rows)) == repr(expected)


EXTERNAL = """
fn scale(xs: [uint<8>; 32], k: int) -> [bfloat16; 32] extern "lib/k.o" scale(xs, result, k, 32) {
    [real(xs[i] * k) for i in 0..32]
}
fn add(a: [bfloat16; 32], c: [bfloat16; 32]) -> [bfloat16; 32]
    extern "lib/k.o" arguments(a, result = c) {
    [a[i] + c[i] for i in 0..32]
}
fn f(xs: [uint<8>; 32]) { let s = scale(xs, 3); var t = s; for r in 0..9 { t = add(s, t); } t }
"""


def test_an_external_kernel_is_called_instead_of_its_body():
    text = assert_agrees(EXTERNAL, "f", [[list(range(224, 256))]])
    assert 'link_with = "lib/k.o"' in text
    assert "func.call @scale(%arguments_object, " in text
    assert "func.func private @arguments(memref<32xbf16>, memref<32xbf16>)" in text
    assert "arith.addf" not in text
    assert_valid(text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"lib/k.o" arg', '"other.o" arg', "one file"), ("arguments(", "scale(", "elsewhere")],
)
def test_external_kernels_that_cannot_be_linked_together(old, new, message):
    with pytest.raises(ProgramError, match=message):
        built(job_for(EXTERNAL.replace(old, new).replace("32", "8").replace("0..9", "0..1"), "f"))


def test_what_does_not_fit_is_an_error_while_editing():
    source = shared("fn f(i: int) -> int on xdna2 { var a = [i; 20000]; a[i] = 1; sum(a) }")
    (found,) = source.diagnostics()
    assert (str(found.code), source.text_at(found.place)) == ("resource-exceeded", "f")
    assert "of 65,536 bytes of memory: 80,000 for `f_array` + 1,024 for the stack" in found.message


def test_the_report_says_what_was_not_checked(tmp_path):
    source = shared("fn größe(x: [real; 16]) { [x[i] * x[i] for i in 0..16] }")
    report = pipeline.build(source.db, source.declaration("größe"), XDNA2, tmp_path)
    assert "AMD's tools have not checked" in report["caveat"]
    assert report["aiecc"].endswith("'größe.mlir'")
    assert report["estimate"]["cycles"] == 16  # a word a cycle, in and out
    assert_valid((tmp_path / "größe.mlir").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("text", "code", "at"),
    [
        ("fn f(xs: [int; 900000]) on xdna2 { xs[7] }", "resource-exceeded", "xs"),
        ("fn f(x: posit<8>) on xdna2 { x * x }", "capability-missing", "x"),
        (
            "chip own { family = aie; topology = grid(1, 1); formats = [posit8]; }\n"
            "fn f(x: posit<8>) on own { x * x }",
            "capability-missing",
            "f",
        ),
    ],
)
def test_what_the_target_cannot_do_is_said_at_its_place(text, code, at):
    source = shared(text)
    assert {(str(x.code), source.text_at(x.place)) for x in source.diagnostics()} == {(code, at)}
