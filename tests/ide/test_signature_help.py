"""`$0` marks the cursor."""

import pytest

from graticule_ide.half_typed.signature_help import signature_help
from tests.ide.fixture import project

DECLARED = """
use std.pga3 as p;
/// Newton's law.
fn gravity(m1: real[kg], m2: real[kg], r: real[km]) -> real[N] { 0 }
fn speed(d, t) { d / t }
fn ones<N: int>(x: real) -> [real; N] { [x; N] }
struct Body { mass: real[kg], speed: real[m/s] }
kernel scale(in x: real[V], out y: real[V], gain: real) { loop { send(y, recv(x)); } }
system pass(in raw: int, out done: int) { }
"""


def asked(text):
    found = project(DECLARED + text)
    return signature_help(found.db, found.file, found.offset)


def active(text):
    shown = asked(text)
    return None if shown.active is None else shown.parameters[shown.active].of(shown.label)


def test_a_function_s_signature_and_documentation():
    shown = asked("const C = gravity($0")
    assert shown.label == "fn gravity(m1: real[kg], m2: real[kg], r: real[km]) -> real[N]"
    assert shown.documentation == "Newton's law."
    assert asked("const C = speed($0").label == "fn speed(d: real['a], t: real['b]) -> real['a/'b]"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("gravity($0", "m1: real[kg]"),
        ("gravity($0) }", "m1: real[kg]"),
        ("gravity(1$0", "m1: real[kg]"),
        ("gravity(1.$0", "m1: real[kg]"),
        ("gravity(1[kg] $0, 2, 3) }", "m1: real[kg]"),
        ("gravity(1[kg],$0", "m2: real[kg]"),
        ("gravity(1[kg], 2[k$0", "m2: real[kg]"),
        ("gravity(1[kg], $0\n let a = 1; }", "m2: real[kg]"),
        ("gravity(\n 1, // first, second\n $0\n) }", "m2: real[kg]"),
        ("gravity(min(1, 2), [1, 2][0], $0", "r: real[km]"),
        ("gravity((1, $0", "m1: real[kg]"),
        ("gravity(1, if true { 1 } else { $0", "m2: real[kg]"),
        ("gravity(1, atan2(1, $0", "x: real['u]"),
        ("gravity(1, atan2(1, 2)$0", "m2: real[kg]"),
        ("gravity(r = $0", "r: real[km]"),
        ("gravity(r$0 = 1) }", "r: real[km]"),
        ("gravity(m2 = 1, $0", "m1: real[kg]"),
        ("gravity(1, 2, 3, $0", None),
        ("gravity(other = $0", None),
        ("ones(N = 3, $0", "x: real"),
        ("min(1, 2, 3, 4, $0", "…"),
        ("Body(speed = $0", "speed: real[m/s]"),
        ("p.point(1[m], $0", "y: real[m]"),
        ("let speed = 1; speed(1, $0", "t: real['b]"),
    ],
)
def test_the_active_parameter(call, expected):
    assert active(f"fn f() {{ {call}") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("system s() { node a = scale(c, $0", "out y: real[V]"),
        ("system s() { node a[i in 0..2] = pass(c[i$0], d); }", "in raw: int"),
        ("system s() { colocate a in block(2, $0", "rows: int"),
        ("system s() { pin a at ($0", "column: int"),
        ("kernel k(out y: int) { send(y, $0", "value: T"),
        ("algebra A = clifford(3, 0, $0", "null: int"),
        ("chip c { topology = grid($0", "columns: int"),
    ],
)
def test_clauses(text, expected):
    assert active(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "fn f($0",
        "fn f() { gravity$0(1) }",
        "fn f() { gravity(1, 2, 3)$0",
        "fn f() { gravity(1,\n let a = $0",
        "fn f() { gravity(unknown($0",
        "fn f() { (1, $0",
        "fn f() { // gravity($0",
        "fn f() { gravity(1,\nfn g() { $0",
    ],
)
def test_none_outside_a_known_call(text):
    assert asked(text) is None
