"""The simulator's compiled kernels must do just what the interpreter does."""

import math
from itertools import product

import pytest

from graticule_analysis.costs import costs_of
from graticule_analysis.ir.arithmetic import FLOAT32, FLOAT64, INT_MAX, INT_MIN
from graticule_analysis.ir.interpreter import Budget, Program, Receive
from graticule_backends import pipeline
from graticule_backends.running.fabric import Meter
from graticule_backends.simulation.kernels import MeteredKernel
from graticule_language.diagnostics import DiagnosticError
from tests import aggregate_programs
from tests.backends.simulation.bench import simulated
from tests.native import checked, run
from tests.support import EXAMPLES


def events(program, rows, steps):
    """With the steps left at each. As text, so that a NaN equals itself and 0.0 is not -0.0."""
    budget, rows, seen, reply = Budget(steps), iter(rows), [], None
    kernel = program.start(budget)
    try:
        while True:
            event = kernel.send(reply)
            seen += [repr((event, budget.left))] if event else []
            reply = next(rows) if isinstance(event, Receive) else None
    except DiagnosticError as error:
        return [*seen, error.diagnostic]
    except StopIteration:
        return seen


def agree(text, rows, number=FLOAT64, steps=10**7):
    source = checked(text)
    (code,) = pipeline.lower(source.db, source.declaration("s")).code
    expected = events(Program(code, number), rows, steps)
    assert events(MeteredKernel(code, number, costs_of(None), Meter()), rows, steps) == expected
    return expected


def mapping(given, result, body):
    return f"""
    kernel k(in x: {given}, out y: {result}) {{ loop {{ {body} }} }}
    system s(in x: {given}, out y: {result}) {{ node a = k(x, y); }}"""


@pytest.mark.parametrize("number", [FLOAT64, FLOAT32])
def test_every_operation_on_reals(number):
    results = [
        *("a + b", "a - b", "a * b", "a / b", "-a", "a ** b", "a * -2.5", "real(floor(a))"),
        *(f"{name}(a, b)" for name in ("min", "max", "atan2")),
        *(
            f"{name}(a)"
            for name in ("abs", "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos")
        ),
        *(f"(if a {sign} b {{ a }} else {{ 1e308 * 10 }})" for sign in ("<", "<=", "==", "!=")),
    ]
    body = f"let (a, b) = recv(x); send(y, [{', '.join(results)}]);"
    values = map(number.round, (0.0, -0.0, 0.1, -3.0, 1e38, 1e308, math.inf, math.nan))
    rows = list(product(values, repeat=2))
    assert len(agree(mapping("(real, real)", f"[real; {len(results)}]", body), rows, number)) > 128


def test_every_operation_on_ints():
    results = [
        *("a + b", "a - b", "a * b", "-a", "abs(a)", "a - -7"),
        *(f"{name}(a, b)" for name in ("min", "max", "band", "bor", "bxor", "shl", "shr", "ushr")),
        "(if b != 0 { div(a, b) + a % b } else { 0 })",
        "(if not (a < 0) and b < 0 or a == b { 1 } else { 2 })",
    ]
    body = f"let (a, b) = recv(x); send(y, [{', '.join(results)}]);"
    rows = list(product((0, 1, -1, 31, 32, 70_000, INT_MAX, INT_MIN), repeat=2))
    assert len(agree(mapping("(int, int)", f"[int; {len(results)}]", body), rows)) > 128


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_over_aggregates(seed):
    program = aggregate_programs.Program(seed)
    given = f"({', '.join(shape.text for shape in program.parameters)})"
    result = program.text.partition("fn main(")[2].partition("->")[2].partition("{")[0]
    names = ", ".join(f"a{index}" for index in range(len(program.parameters)))
    text = mapping(given, result, f"let ({names}) = recv(x); send(y, main({names}));")
    rows = [aggregate_programs.row(tuple(program.arguments())) for _ in range(3)]
    rows = [tuple(row) for row in rows]
    assert len(agree(program.text + text, rows)) == 7


COLLATZ = """var n = recv(x); var rounds = 0;
    while n != 1 at most 1000 {
        n = if n % 2 == 0 { div(n, 2) } else { 3 * n + 1 };
        rounds = rounds + 1;
    }
    send(y, div(1000, rounds));"""


def test_a_failed_check():
    assert agree(mapping("int", "int", COLLATZ), [(27,), (1,)])[-1].code == "out-of-range"


def test_running_out_of_steps():
    last = agree(mapping("int", "int", COLLATZ), [(6,), (27,)], steps=500)[-1]
    assert last.code == "limit-exceeded"


def test_nesting_deeper_than_python_allows():
    chain = " else ".join(f"if v == {n} {{ send(y, {n} + recv(x)); }}" for n in range(120))
    loops = "".join(f"for i{n} in 0..min(v, 1) {{ total = total + i{n} + 1; " for n in range(25))
    body = f"let v = recv(x); var total = v; {chain} {loops} send(y, total); {'}' * 25}"
    seen = agree(mapping("int", "int", body), [(119,), (5,), (40,), (6,), (200,), (0,), (1,)])
    assert "row=(144,)" in seen[3]


def test_ports_chosen_while_running_and_a_kernel_that_spins():
    text = """
    kernel deal(in x[2]: int, out y[3]: int) {
        var n = 0;
        loop { n = n + 1; if n % 5000 == 0 { send(y[n % 3], recv(x[div(n, 5000) % 2])); } }
    }
    system s(in x[2]: int, out y[3]: int) { node a = deal(x, y); }"""
    assert len(agree(text, [(4,), (5,), (6,)])) == 7


@pytest.mark.parametrize("target", ["reference", "nine", "ga144", "cpu"])
def test_the_sensor_example_gives_the_interpreters_values(target):
    source, data = checked((EXAMPLES / "sensor.grat").read_text()), {"raw": [*range(0, 60, 3)]}
    expected = run(source, "sensor", data, "reference").output
    assert simulated(source, data, "sensor", target=target).output == expected
