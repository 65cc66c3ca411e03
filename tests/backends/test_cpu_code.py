"""Native code, in vectors and singly, against the interpreter and against plain Python."""

import math
from itertools import product

import numpy as np
import pytest

import graticule
from graticule_analysis.ir.arithmetic import FLOAT32, FLOAT64
from graticule_analysis.ir.interpreter import Budget, Program
from graticule_backends.abi.streams import signature_streams
from graticule_backends.cpu import batch as batch_loop
from graticule_backends.cpu import machine
from graticule_backends.cpu.machine import Processor
from graticule_backends.cpu.program import NativeProgram
from graticule_language.diagnostics import DiagnosticError
from graticule_language.types import Scalar, scalar_count
from tests import aggregate_programs
from tests.native import checked, library, packed_instructions

INTS = [0, 1, -1, 2, -2, 7, -7, 31, 32, 33, -32, 65_537, 2**31 - 1, -(2**31), -(2**31) + 1]
REALS = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.75, 2.0**31, -(2.0**31) - 256, 1e30, -1e-30]
REALS += [math.inf, -math.inf, math.nan]


def natively(text, name, columns, folder, number=FLOAT64):
    """The rows of results from the interpreter, from single native calls and from one batch."""
    code = checked(text).code(name)
    calls = [[[value] for value in values] for values in zip(*columns, strict=True)]
    interpreted, single = (
        np.array([program.call(rows, Budget()) for rows in calls], float)
        for program in (Program(code, number), NativeProgram(code, number))
    )
    arrays = [np.array(c, number.name if isinstance(c[0], float) else None) for c in columns]
    batch = np.column_stack(library(folder, text)[name](*arrays)).astype(float)
    return interpreted, single, batch


def test_ints_equal_the_interpreter_bit_for_bit(tmp_path):
    text = """fn f(a: int, b: int) {
        (a + b, a - b, a * b, -a, abs(a), min(a, b), max(a, b), band(a, b), bor(a, b), bxor(a, b),
         shl(a, b), shr(a, b), ushr(a, b), if b != 0 { div(a, b) } else { 5 },
         if b != 0 { a % b } else { 5 }, div(a, -1), div(a, 8), a % 8, a % -3, real(a),
         a < b, a <= b, a == b, not (a > b) or a != 0, (a < 0) == (b < 0))
    }"""
    columns = list(zip(*product(INTS, INTS), strict=True))
    interpreted, single, batch = natively(text, "f", columns, tmp_path)
    np.testing.assert_array_equal(single, interpreted)
    np.testing.assert_array_equal(batch, interpreted)


@pytest.mark.parametrize("number", [FLOAT64, FLOAT32], ids=lambda number: number.name)
def test_basic_operations_on_reals_are_exact(tmp_path, number):
    text = """fn f(a: real, b: real) {
        (a + b, a - b, a * b, a / b, -a, abs(a), min(a, b), max(a, b), sqrt(a), floor(a), a + 0.1,
         a < b, a <= b, a > b, a >= b, a == b, a != b, real(floor(b)))
    }"""
    columns = list(zip(*product(REALS, REALS), strict=True))
    interpreted, *natives = natively(text, "f", columns, tmp_path, number)
    for native in natives:
        np.testing.assert_array_equal(native, interpreted)
        zeros = interpreted == 0
        np.testing.assert_array_equal(np.signbit(native[zeros]), np.signbit(interpreted[zeros]))


@pytest.mark.parametrize("number", [FLOAT64, FLOAT32], ids=lambda number: number.name)
def test_library_functions_agree_to_rounding(tmp_path, number):
    text = """fn f(a: real, b: real) {
        (sin(a), cos(a), tan(a), asin(a), acos(a), atan2(a, b), exp(a), log(a), a ** b)
    }"""
    columns = list(zip(*product(REALS, REALS), strict=True))
    interpreted, *natives = natively(text, "f", columns, tmp_path, number)
    for native in natives:
        np.testing.assert_allclose(native, interpreted, rtol=4 * np.finfo(number.name).eps)


CONTROL = """
const SQUARES = [i * i for i in 0..40];

fn f(x: real, k: int) {
    var table = [0; 24];
    var total = 0.0;
    var last = 0;
    for i in 0..24 {
        if (k + i) % 3 == 0 {
            table[(i * k) % 24] = i + table[k % 24];
            if x > 0 { total = total + sin(x); last = i; }
        } else if k >= 0 and k < 40 {
            table[i] = SQUARES[k] - div(100, k + 1);
        }
    }
    (total, last, sum(table), table[k % 24], if k != 0 { div(1000, k) } else { 0 })
}

fn triangle(x: real, k: int) {
    var total = 0;
    for i in 0..k { total = total + i; }
    (total, x)
}
"""


@pytest.mark.parametrize("name", ["f", "triangle"])
def test_elements_of_a_batch_may_take_different_paths(tmp_path, name):
    random = np.random.default_rng(1)
    columns = [random.normal(size=101).tolist(), random.integers(-20, 60, 101).tolist()]
    interpreted, single, batch = natively(CONTROL, name, columns, tmp_path)
    np.testing.assert_allclose(single, interpreted, rtol=1e-14)
    np.testing.assert_array_equal(batch, single)


def cells_of(stream):
    return stream.first + np.tensordot(stream.steps, np.indices(stream.shape), 1).astype(int)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_random_programs_over_aggregates(tmp_path, seed):
    program = aggregate_programs.Program(seed)
    code = checked(program.text).code("main")
    calls = [program.arguments() for _ in range(19)]
    rows = [[aggregate_programs.row(argument) for argument in call] for call in calls]
    expected = [aggregate_programs.row(program.run(call)) for call in calls]
    native = NativeProgram(code, FLOAT64)
    assert [list(native.call(each, Budget())) for each in rows] == expected

    *parameters, results = signature_streams(code)
    dtypes = {Scalar.REAL: float, Scalar.INT: np.int32, Scalar.BOOL: bool}
    arrays = [
        np.array([call[number] for call in rows], float)[:, cells_of(s)].astype(dtypes[s.scalar])
        for number, streams in enumerate(parameters)
        for s in streams
    ]
    outputs = library(tmp_path, program.text).main._caller.call(arrays)[len(arrays) :]
    batch = np.empty((len(calls), scalar_count(code.result)))
    for stream, output in zip(results, outputs, strict=True):
        batch[:, cells_of(stream)] = output
    assert batch.tolist() == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("vector_bytes", [16, 32, 64])
def test_c_order_for_every_width_of_value_and_vector(tmp_path, monkeypatch, vector_bytes, dtype):
    monkeypatch.setattr(Processor, "vector_bytes", vector_bytes)
    monkeypatch.setattr(batch_loop, "_TRANSPOSING_VECTOR_BYTES", vector_bytes)
    lengths = [1, 2, 3, 4, 5, 6, 8, 12, 16]
    parameters = ", ".join(f"x{n}: [real; {n}]" for n in lengths)
    results = ", ".join(f"[x{n}[{n - 1} - i] + 1 for i in 0..{n}]" for n in lengths)
    arrays = [np.arange(37 * n, dtype=dtype).reshape(37, n) for n in lengths]
    outputs = library(tmp_path, f"fn f({parameters}) {{ ({results}) }}").f(*arrays)
    for array, output in zip(arrays, outputs, strict=True):
        np.testing.assert_array_equal(output, array[:, ::-1] + 1)


def test_branches_and_loops_still_use_packed_instructions(tmp_path):
    text = """fn f(x: real) {
        var y = x;
        for i in 0..1000 { if y > 1 { y = log(y); } else { y = y * 1.5 + x; } }
        y
    }"""
    function = library(tmp_path, text).f
    for argument, is_packed in ((0.3, False), (np.linspace(0, 1, 50), True)):
        function(argument)
        (tmp_path / "f.o").write_bytes(function.object_code[-1])
        assert (packed_instructions(tmp_path / "f.o") > 0) == is_packed


PICK = "fn pick(xs: [real; 20], i: int, d: int) { xs[i] + real(div(6, d)) }"


@pytest.mark.parametrize("index", [-1, 20, 2**31 - 1, -(2**31)])
def test_a_failed_check_is_the_interpreters_diagnostic(index):
    source = checked(PICK)
    diagnostics = []
    for kind in (Program, NativeProgram):
        with pytest.raises(DiagnosticError) as caught:
            kind(source.code("pick"), FLOAT64).call([[0.0] * 20, [index], [1]], Budget())
        diagnostics.append(caught.value.diagnostic)
    assert diagnostics[0] == diagnostics[1]
    assert "i" in source.text_at(diagnostics[1].place)


def test_a_batch_reports_the_first_element_that_fails_and_why(tmp_path):
    pick = library(tmp_path, PICK).pick
    indices, divisors = np.zeros((3, 40), np.int32), np.ones((3, 40), np.int32)
    indices[1, 22], divisors[1, 21] = 2**31 - 1, 0
    with pytest.raises(graticule.RunError) as caught:
        pick(np.ones(20), indices, divisors)
    assert caught.value.index == (1, 21)
    assert caught.value.diagnostic.column > PICK.index("real(")
    with pytest.raises(graticule.RunError, match=r"element at \[1, 22\]"):
        pick(np.ones(20), indices, 1)


def test_large_buffers_stay_off_the_stack(tmp_path):
    text = """fn f(x: real, k: int) {
        var a = [x; 1000000];
        var b = [0.0; 1000000];
        for i in 0..1000000 { b[i] = a[999999 - i] + real(i); a[(i * 7) % 1000000] = x; }
        b[k] + a[k]
    }"""
    assert library(tmp_path, text).f([1.0, 2.0], 999_999).tolist() == [1_000_001, 1_000_003]
    native = NativeProgram(checked(text).code("f"), FLOAT64)
    assert native.call([[1.0], [5]], Budget()) == (7.0,)


def test_the_quick_code_generator_agrees(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_OPTIMISED_LINES", 0)
    columns = [np.linspace(-1, 1, 40).tolist(), list(range(-5, 35))]
    interpreted, *natives = natively(CONTROL, "f", columns, tmp_path)
    for native in natives:
        np.testing.assert_allclose(native, interpreted, rtol=1e-14)


def test_steps_are_counted_as_the_interpreter_counts_them():
    code = checked(CONTROL).code("f")
    budgets = Budget(), Budget()
    for kind, budget in zip((Program, NativeProgram), budgets, strict=True):
        kind(code, FLOAT64).call([[0.5], [7]], budget)
    assert budgets[0].left == budgets[1].left < budgets[1].steps
