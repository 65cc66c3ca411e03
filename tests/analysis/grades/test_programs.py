import pytest

from tests.support import Source

TYPES = """
use std.pga3;
algebra G3 = clifford(3, 0, 0);
algebra C = clifford(4, 1, 0);
type Vector = G3<1>;
type Unit = G3<1> where self * self == 1;
type Rotor = G3<0, 2> where self * ~self == 1;
type CR = C<0, 2, 4> where self * ~self == 1;
struct Pose { motor: Motor, spot: Point }
"""


@pytest.mark.parametrize(
    "program",
    [
        "fn f(v: Vector) -> real { v * v }",
        "fn f(m: Motor, p: Point) -> Point { m * p * ~m }",
        "fn f(x: PGA<3>) -> Point { x / x.e123 }",
        "fn f(v: Vector[m]) -> Unit { v / norm(v) }",
        "fn f(t: real[deg]) -> Rotor { cos(t) + sin(t) * G3.e12 }",
        "fn f(x: real[cm]) -> Motor { 1 - x / 2 * e01 }",
        "fn f(steps: [Motor; 8]) -> Motor "
        "{ var m: Motor = 1; for i in 0..8 { m = m * steps[i]; } m }",
        "fn f(steps: [Motor; 8], p: Point) -> Point "
        "{ var m = 1.0; for i in 0..8 { m = steps[i] * m; } m >> p }",
        "fn f(r: CR, v: C<1>) -> C<1> { r >> v }",
        "fn f(a: Motor, b: Motor, t: real) -> Motor { exp(t * log(b * ~a)) * a }",
        "fn f(a: Motor, b: Motor, t: real) -> Motor { normalize((1 - t) * a + t * b) }",
        "fn f(ps: [Point; 4], m: Motor) -> [Point; 4] { [m >> ps[i] for i in 0..4] }",
        "fn f(p: Pose, m: Motor) -> Pose { Pose(motor = m * p.motor, spot = m >> p.spot) }",
        "fn f(a: Point, b: Point) -> Point { (a + b) / 2 }",
        "fn f(a: Point, b: Point) -> Direction { a - b }",
        "fn f(a: Point, d: Direction) -> Point { a + d }",
        "fn f(a: Motor, b: Motor, c: bool) -> Motor { if c { a } else { a * b } }",
        "fn f(a: Plane, b: Plane) -> Motor { normalize(a) * normalize(b) }",
        "fn f(a: Plane, b: Plane) -> Motor { sqrt(normalize(a) * normalize(b)) }",
        "fn f(l: Line, t: real) -> Motor { cos(t) + sin(t) * normalize(l) }",
        "fn f(a: Point, b: Point) -> Motor { sqrt(b * ~a) }",
        "fn f(step: Motor) -> Line { var m = step; for i in 0..10 { m = m * step; } log(m) }",
        "fn f(step: Motor) -> Motor { var m = step; for i in 0..10 { m = sqrt(m * step); } m }",
        "fn f(a: Unit, b: Unit) -> Rotor { (1 + b * a) / sqrt(2 + 2 * (a | b)) }",
        "fn f(r: Rotor, u: Unit) -> Unit { r >> u }",
        "fn f(ps: [Point; 4]) -> Point "
        "{ var t = ps[0]; for i in 1..4 { t = t + ps[i]; } t / t.e123 }",
        "fn f() -> Rotor { 0.6 + 0.8 * G3.e12 }",
        "fn f(r: Rotor, v: Vector) -> Vector { r * v * inverse(r) }",
        "fn f(ps: [Point; 2]) -> Point { let q = [ps[i] * 2 for i in 0..2]; (q[0] + q[1]) / 4 }",
        "kernel f(in step: Motor, out pose: Motor) "
        "{ var m = 1.0; loop { m = recv(step) * m; send(pose, m); } }",
    ],
)
def test_what_holds_is_proved(program):
    assert Source(TYPES + program).codes() == []


@pytest.mark.parametrize(
    "program",
    [
        "fn f(a: Motor, b: Motor) -> Motor { a + b }",
        "fn f(a: PGA<0,2,4>, p: Point) -> Point { a >> p }",
        "fn f(steps: [Motor; 8]) -> Motor "
        "{ var m = steps[0]; for i in 0..8 { m = m + steps[i]; } m }",
        "fn f(p: Pose) -> Pose { Pose(motor = 2 * p.motor, spot = p.spot) }",
        "fn f(a: Point, b: Point) -> Point { a + b }",
        "fn f(a: Plane, b: Plane, c: Plane) -> Point { normalize(a ^ b ^ c) }",
        "fn f(t: real) -> Rotor { cos(t) + 2 * sin(t) * G3.e12 }",
        "fn f(ps: [Point; 1000]) -> Point { sum(ps) / 999 }",
        "fn f(ps: [Point; 2]) -> Point { let q = [ps[i] * 2 for i in 0..2]; q[0] + ps[1] }",
        "fn f(ms: [Motor; 3]) -> [Motor; 2] { [(ms[i] + ms[i + 1]) / 2 for i in 0..2] }",
        "fn f() -> Rotor { 0.7071 + 0.7071 * G3.e12 }",
        "kernel f(in step: Motor, out pose: Motor) "
        "{ var m = 1.0; loop { m = recv(step) + m; send(pose, m); } }",
    ],
)
def test_what_does_not_is_refuted(program):
    assert Source(TYPES + program).codes() == ["unproved-fact"]


@pytest.mark.parametrize(
    "program",
    [
        "fn f(a: [Point; 2], w: [real; 2]) -> Point { sum([w[i] * a[i] for i in 0..2]) / sum(w) }",
        "fn f(a: [real; 4]) -> Motor { let c = [cos(a[i]) for i in 0..4]; "
        "let s = [sin(a[i]) for i in 0..4]; c[0] + s[0] * e12 }",
    ],
)
def test_no_counterexample_gives_one_element_two_values(program):
    assert Source(TYPES + program).codes() == ["undecided"]


def test_a_counterexample_is_the_simplest_there_is():
    (found,) = Source(TYPES + "fn f(a: Motor, b: Motor) -> Motor { a + b }").diagnostics()
    assert "can be 2, when a = 1 and b = 1" in found.message
