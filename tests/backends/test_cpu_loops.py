"""Loops that end early, or after a different number of rounds for each element."""

import numpy as np
import pytest

import graticule
from graticule_analysis.ir.arithmetic import FLOAT64
from graticule_analysis.ir.interpreter import Budget, Program
from graticule_backends.cpu.program import NativeProgram
from tests.native import checked, library, packed_instructions

LOOPS = """
fn collatz(n: int) -> int {
    var x = n;
    var rounds = 0;
    while x > 1 at most 1000000000 {
        x = if x % 2 == 0 { div(x, 2) } else { 3 * x + 1 };
        rounds = rounds + 1;
    }
    rounds
}

fn digits(n: int) -> int {
    var seen = [0; 40];
    var x = n;
    while x > 0 at most 1000000000 { seen[x % 10] = 1; x = div(x, 10); }
    sum(seen)
}

fn rebuilt(n: int) -> int {
    var row = [0; 40];
    while row[39] < n at most 1000000000 { row = [row[39 - i] + i + 1 for i in 0..40]; }
    row[39]
}

fn nested(n: int) -> int {
    var total = 0;
    var marks = [0; 20];
    for i in n % 5..n % 13 {
        if i % 2 == 1 {
            var x = i;
            while x < n at most i { x = 2 * x; total = total + 1; marks[3] = marks[3] + 1; }
        }
        for j in i..7 { total = total + j * div(100, 12 - i); }
    }
    total + 1000 * marks[3]
}

fn root(n: int) -> int {
    var found = false;
    var answer = 0;
    for i in 0..1000000000 { if not found { answer = i; found = i * i >= n; } }
    answer
}

fn flickering(n: int) -> int {
    var on = true;
    var total = 0;
    for i in 0..100 { if on { total = total + i; } on = (i + n) % 3 == 0; }
    total
}

fn counting_on(n: int) -> int {
    var on = true;
    var cells = [0; 40];
    for i in 0..100 { on = on and i < n; cells[0] = cells[0] + (if on { 2 } else { 1 }); }
    sum(cells)
}

fn at_the_top(n: int) -> int {
    var total = 0;
    for i in 2147483647 - n % 9..2147483647 { total = total + 1; }
    total
}
"""


def collatz(n):
    return 0 if n <= 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)


def rebuilt(n):
    row = [0] * 40
    while row[39] < n:
        row = [row[39 - i] + i + 1 for i in range(40)]
    return row[39]


def nested(n):
    total = 0
    for i in range(n % 5, n % 13):
        total += 1001 * sum(i % 2 == 1 and i << k < n for k in range(i))
        total += sum(j * (100 // (12 - i)) for j in range(i, 7))
    return total


EXPECTED = {
    "collatz": collatz,
    "digits": lambda n: len(set(str(n))),
    "rebuilt": rebuilt,
    "nested": nested,
    "root": lambda n: next(i for i in range(n + 1) if i * i >= n),
    "flickering": lambda n: sum(i for i in range(1, 100) if (i - 1 + n) % 3 == 0),
    "counting_on": lambda n: 100 + min(n, 100),
    "at_the_top": lambda n: n % 9,
}


@pytest.mark.parametrize("name", EXPECTED)
def test_every_target_stops_when_python_does(tmp_path, name):
    inputs = list(range(1, 140, 2))
    expected = [EXPECTED[name](n) for n in inputs]
    code, budgets = checked(LOOPS).code(name), (Budget(1_000_000), Budget(1_000_000))
    for kind, budget in zip((Program, NativeProgram), budgets, strict=True):
        program = kind(code, FLOAT64)
        assert [program.call([[n]], budget)[0] for n in inputs] == expected
    assert budgets[0].left == budgets[1].left
    assert library(tmp_path, LOOPS)[name](inputs).tolist() == expected


def test_loops_of_different_lengths_use_packed_instructions(tmp_path):
    text = "fn f(x: real, n: int) { var y = 1.0; for i in 0..n { y = y * x; } y }"
    function, counts = library(tmp_path, text).f, np.arange(50) % 11
    np.testing.assert_array_equal(function(np.full(50, 2.0), counts), 2.0**counts)
    (tmp_path / "f.o").write_bytes(function.object_code[0])
    assert packed_instructions(tmp_path / "f.o") > 0


def test_only_a_lane_that_is_still_in_a_loop_can_fail_its_check(tmp_path):
    text = "fn f(xs: [real; 20], n: int) { var y = 0.0; for i in 0..n { y = y + xs[i]; } y }"
    function, counts = library(tmp_path, text).f, np.arange(64) % 21
    np.testing.assert_array_equal(function(np.ones(20), counts), counts)
    counts[37] = 21
    with pytest.raises(graticule.RunError) as caught:
        function(np.ones(20), counts)
    assert caught.value.index == (37,)


def test_a_check_that_fails_while_reading_ahead_leaves_later_elements_unwritten(tmp_path):
    function = library(tmp_path, "fn f(xs: [int; 3]) { [div(60, xs[i]) for i in 0..3] }").f
    rows = np.full((100, 3), 5, np.int32)
    rows[53, 1] = 0
    expected = np.vstack([60 // rows[:53], rows[53:]])
    with pytest.raises(graticule.RunError) as caught:
        function(rows, out=rows)
    assert caught.value.index == (53,)
    np.testing.assert_array_equal(rows, expected)
