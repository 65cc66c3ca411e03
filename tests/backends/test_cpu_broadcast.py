"""Work on broadcast arguments leaves the loop, and changes no result beyond rounding."""

import numpy as np
import pytest

import graticule
from graticule_analysis.ir.invariance import invariant_operations
from graticule_analysis.ir.model import Op
from tests.native import checked, moved, packed_instructions, unit_motors

SOURCE = """
use std.pga3;
fn move(m: Motor, p: Point) -> Point { m >> p }
fn move_line(m: Motor, x: Line) { m >> x }
fn move_plane(m: Motor, x: Plane) { m >> x }
fn twice(m: Motor, p: Point) { let q = m >> p; distance(q, m >> q) + q.e032 }
fn sometimes(m: Motor, p: Point) {
    if p.e032 > 0[m] { m >> point(sin(p.e013 / 1[m]) * 1[m], 0, p.e021) } else { p }
}
fn looped(m: Motor, p: Point) { var q = p; for i in 0..50 { q = m >> q; } q }

fn offset(c: real, x: real) { ((x - c) * c + (x - c)) * c }
fn wave(k: real, x: real) {
    var a = k;
    for i in 0..100 { a = cos(a); }
    if x > 0 { sin(k) * exp(x) } else { a }
}
fn lookup(table: [real; 20], i: int, x: real) { if x > 0 { table[i] } else { x } }
fn total(table: [real; 20], i: int, x: real) {
    var y = 0.0;
    for j in 0..i { y = y + table[j]; }
    y * x
}
"""


@pytest.fixture(scope="module")
def lib():
    return graticule.loads(SOURCE)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_motor_takes_nine_multiplications_a_point(tmp_path, dtype):
    random, move = np.random.default_rng(0), graticule.loads(SOURCE).move
    motor, points = unit_motors(random), random.normal(size=(100, 3))
    result = move(motor.astype(dtype), points.astype(dtype, "F"))
    np.testing.assert_allclose(result, moved(motor, points), atol=100 * np.finfo(dtype).eps)
    (tmp_path / "f.o").write_bytes(move.object_code[0])
    # LLVM may put a few of the matrix's own products in vectors too.
    assert 9 <= packed_instructions(tmp_path / "f.o") < 21


@pytest.mark.parametrize(
    ("name", "width"),
    [("move_line", 6), ("move_plane", 4), ("twice", 3), ("sometimes", 3), ("looped", 3)],
)
def test_either_argument_may_be_the_broadcast_one(lib, name, width):
    random = np.random.default_rng(1)
    motors, others = unit_motors(random, 37), random.normal(size=(37, width))
    for pair in ((motors[0], others), (motors, others[0])):
        repeated = [np.broadcast_to(each, (37, each.shape[-1])).copy() for each in pair]
        np.testing.assert_allclose(lib[name](*pair), lib[name](*repeated), atol=1e-11)


def test_plain_arithmetic_is_not_regrouped(lib):
    x = 1e9 + np.arange(40) / 7
    np.testing.assert_array_equal(lib.offset(1e9, x), lib.offset(np.full(40, 1e9), x))
    np.testing.assert_array_equal(lib.wave(0.3, x - x[20]), lib.wave(np.full(40, 0.3), x - x[20]))


def test_loops_and_calls_within_branches_are_hoisted():
    code = checked(SOURCE).code("wave")
    hoisted = {each.op for each in invariant_operations(code, code.body.parameters[:1])}
    assert {Op.FOR, Op.SIN} <= hoisted
    assert hoisted.isdisjoint({Op.EXP, Op.IF})


def test_nothing_is_read_ahead_of_the_check_that_guards_it(lib):
    table, far, x = np.arange(20.0), 2**31 - 1, -np.ones(40)
    np.testing.assert_array_equal(lib.lookup(table, far, x), x)
    np.testing.assert_array_equal(lib.total(table, 5, x), 10 * x)
    x[33] = 1
    for function, index in ((lib.lookup, 33), (lib.total, 0)):
        with pytest.raises(graticule.RunError) as caught:
            function(table, far, x)
        assert caught.value.index == (index,)
