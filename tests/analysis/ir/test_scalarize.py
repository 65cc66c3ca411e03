import math
from fractions import Fraction

import numpy as np
import pytest

from graticule_analysis.code import function_code
from graticule_analysis.ir.cost import Cost, cost
from graticule_analysis.ir.model import Op
from graticule_analysis.ir.printer import print_function
from graticule_language.diagnostics import Code, DiagnosticError
from tests.support import Source

G3 = "algebra G3 = clifford(3, 0, 0);\n"
both_sizes = pytest.mark.parametrize("n", [4, 40])


def count(text, op):
    return sum(each.op is op for each in Source(text).code("f").body.walk())


def call(text, *rows):
    return list(Source(text).call("f", *rows))


def failure(text, *rows):
    source = Source(text)
    with pytest.raises(DiagnosticError) as raised:
        source.call("f", *rows)
    diagnostic = raised.value.diagnostic
    assert diagnostic.code is Code.OUT_OF_RANGE
    return source.text_at(diagnostic.place), diagnostic.message


class TestArrays:
    @both_sizes
    def test_a_copy_does_not_see_later_changes(self, n):
        text = f"""fn f(x: [int; {n}]) -> [int; 4] {{
            var a = x; a[0] = 7;
            let b = a; a[0] = 8;
            var c = a; c[0] = 9;
            [x[0], b[0], a[0], c[0]]
        }}"""
        assert call(text, [1] * n) == [1, 7, 8, 9]

    @both_sizes
    def test_repeated_rows_are_separate(self, n):
        text = f"""fn f(i: int) -> [int; 2] {{
            var grid = [[0; {n}]; 2]; grid[i][1] = 5; [grid[0][1], grid[1][1]]
        }}"""
        assert call(text, [1]) == [0, 5]

    @both_sizes
    def test_fields_swap_on_every_turn_of_a_loop(self, n):
        text = f"""struct Two {{ a: [int; {n}], b: [int; {n}] }}
        fn f(turns: int) -> (int, int) {{
            var s = Two(a = [1; {n}], b = [2; {n}]);
            for i in 0..turns {{ s = Two(a = s.b, b = s.a); }}
            (sum(s.a), sum(s.b))
        }}"""
        assert [call(text, [turns]) for turns in (-1, 3)] == [[n, 2 * n], [2 * n, n]]

    @both_sizes
    def test_an_array_is_reversed_into_itself(self, n):
        text = f"""fn f(x: [int; {n}]) -> [int; {n}] {{
            var a = x; a[0] = -1; a = [a[{n - 1} - i] for i in 0..{n}]; a
        }}"""
        assert call(text, range(n)) == [*range(n - 1, 0, -1), -1]

    @both_sizes
    def test_sums_go_from_left_to_right(self, n):
        text = f"fn f(x: [real; {n}]) -> real {{ sum(x) }}"
        assert call(text, [1e16] + [1.0] * (n - 2) + [-1e16]) == [0.0]

    @both_sizes
    def test_dot_of_vectors_is_a_sum_of_geometric_products(self, n):
        a, b = np.random.default_rng(n).normal(size=(2, n, 3))
        text = (
            G3 + f"fn f(a: [G3<1>; {n}], b: [G3<1>; {n}]) -> G3<e, e23, e31, e12> {{ dot(a, b) }}"
        )
        expected = [np.sum(a * b), *np.cross(a, b).sum(axis=0)]
        assert call(text, a.ravel().tolist(), b.ravel().tolist()) == pytest.approx(expected)

    @pytest.mark.parametrize("n", [3, 8, 12])
    def test_matrix_product(self, n):
        a, b = np.random.default_rng(n).integers(-9, 9, size=(2, n, n))
        text = f"""type M = [[int; {n}]; {n}];
        fn f(a: M, b: M) -> M {{
            var c = [[0; {n}]; {n}];
            for i in 0..{n} {{ for j in 0..{n} {{ for k in 0..{n} {{
                c[i][j] = c[i][j] + a[i][k] * b[k][j];
            }} }} }}
            c
        }}"""
        assert call(text, a.ravel().tolist(), b.ravel().tolist()) == (a @ b).ravel().tolist()

    def test_a_temporary_held_twice_is_copied_once(self):
        text = """struct Two { a: [int; 20], b: [int; 20] }
        fn twice(x: [int; 20]) -> Two { Two(a = x, b = x) }
        fn f(k: int) -> (int, int) { var s = twice([k; 20]); s.a[0] = 0; (s.a[0], s.b[0]) }"""
        assert call(text, [3]) == [0, 3]
        assert count(text, Op.ALLOCATE) == 2

    def test_fields_swap_inside_an_element(self):
        text = """struct Two { a: [int; 20], b: [int; 20] }
        fn f(i: int) -> (int, int) {
            var all = [Two(a = [1; 20], b = [2; 20]); 3];
            all[i] = Two(a = all[1].b, b = all[1].a);
            (sum(all[i].a), sum(all[i].b))
        }"""
        assert call(text, [1]) == [40, 20]

    def test_updates_in_a_loop_share_one_buffer(self):
        text = """fn f(x: [int; 1000]) -> int {
            var counts = [0; 256];
            for i in 0..1000 { if x[i] > 0 { counts[x[i] % 256] = counts[x[i] % 256] + 1; } }
            counts[3]
        }"""
        assert count(text, Op.ALLOCATE) == 1
        assert call(text, range(1000)) == [4]

    def test_constants_are_one_table(self):
        text = """const SQUARES = [i * i for i in 0..100];
        fn square(i: int) -> int { SQUARES[i] }
        fn f(i: int) -> int { square(i) + square(i + 1) + square(9) }"""
        assert (count(text, Op.TABLE), count(text, Op.ALLOCATE)) == (1, 0)
        assert call(text, [3]) == [9 + 16 + 81]


class TestChecks:
    @both_sizes
    @pytest.mark.parametrize("index", [-1, 40])
    def test_an_index_is_checked_even_if_its_element_is_unused(self, n, index):
        text = f"fn f(x: [int; {n}], i: int in 0..4) -> int {{ let unused = x[i]; 1 }}"
        message = f"the index is outside this array of {n} elements"
        assert failure(text, [0] * n, [index]) == ("x[i]", message)

    @both_sizes
    def test_an_assignment_is_checked(self, n):
        text = f"fn f(i: int) -> int {{ var a = [0; {n}]; a[i] = 1; a[0] }}"
        assert f"{n} elements" in failure(text, [n])[1]

    @both_sizes
    def test_a_guarded_access_is_not_made_early(self, n):
        text = f"""fn f(x: [int; {n}], i: int) -> int {{
            if i != 0 and i < {n} {{ div(x[i], i) }} else {{ -1 }}
        }}"""
        assert [call(text, [6] * n, [i]) for i in (0, 2, n)] == [[-1], [3], [-1]]

    @pytest.mark.parametrize("quotient", ["div(a, b)", "a % b"])
    def test_a_divisor_is_checked(self, quotient):
        text = f"fn f(a: int, b: int) -> int {{ {quotient} }}"
        assert failure(text, [1], [0]) == (quotient, "this divides an integer by zero")

    @pytest.mark.parametrize(
        ("index", "checks"),
        [
            ("k % 64", 0),
            ("band(k, 63)", 0),
            ("ushr(k, 26)", 0),
            ("min(max(k, 0), 63)", 0),
            ("63 - 2 * i", 0),
            ("2 * i + 2", 1),
            ("abs(k) % 65", 1),
            ("min(abs(k), 63)", 1),  # the least int is its own absolute value
        ],
    )
    def test_only_unproved_indices_are_checked(self, index, checks):
        text = f"""fn f(x: [int; 64], k: int) -> int {{
            var total = 0; for i in 0..32 {{ total = total + x[{index}]; }} total
        }}"""
        assert count(text, Op.CHECK) == checks


class TestQuantities:
    def test_metric_conversions_are_correctly_rounded(self):
        source = Source("fn f(x: real[mm]) -> real[m] { x }")
        for length in range(1, 200):
            assert source.call("f", [length])[0] == float(Fraction(length, 1000))

    def test_temperatures_shift(self):
        text = "fn f(t: [real[degF]; 3]) -> [real[degC]; 3] { t }"
        assert call(text, [32, 212, -40]) == [0, 100, -40]

    @both_sizes
    def test_arrays_convert_unit_and_storage(self, n):
        text = G3 + f"fn f(x: [G3<e31, e12>[km]; {n}]) -> [G3<2>[m]; {n}] {{ x }}"
        assert call(text, [1, 2] * n) == [2000, -1000, 0] * n

    def test_a_conversion_that_changes_no_number_is_free(self):
        text = "fn f(x: [real[N*m]; 500]) -> real[J] { let y: [real[J]; 500] = x; y[7] }"
        assert count(text, Op.FOR) == 0

    def test_zero_coefficients_fold_away(self):
        text = """use std.pga3;
        fn f(x: real[m]) -> [real[m]; 3] { coords(translator(50[cm], 0, 0) >> point(x, 0, 0)) }"""
        assert repr(call(text, [1])) == "[1.5, 0.0, 0.0]"
        assert cost(Source(text).code("f")) == Cost(add=1)

    @pytest.mark.parametrize("exponent", ["0", "1", "5", "-3", "100", "(1/2)", "(-1/2)", "(2/3)"])
    def test_real_powers(self, exponent):
        expected = math.pow(1.7, Fraction(exponent.strip("()")))
        text = f"fn f(x: real) -> real {{ x ** {exponent} }}"
        assert call(text, [1.7]) == pytest.approx([expected], rel=1e-14)

    def test_int_powers_wrap(self):
        assert call("fn f(x: int) -> int { x ** 41 }", [3])[0] % 2**32 == pow(3, 41, 2**32)

    def test_a_dual_complements_and_undual_restores(self):
        text = G3 + "fn f(x: G3<0, 1>) -> (G3<2, 3>, G3<0, 1>) { (dual(x), undual(dual(x))) }"
        assert call(text, [1, 2, 3, 4]) == [4, -3, 2, 1, 1, 2, 3, 4]


class TestControl:
    def test_a_short_branch_becomes_a_select(self):
        text = "fn f(x: real, y: real) -> real { if x > y and y > 0 { x - y } else { y * x } }"
        assert count(text, Op.IF) == 0
        assert [call(text, [5], [y]) for y in (2, -2, 6)] == [[3], [-10], [30]]

    def test_a_short_loop_is_unrolled_and_a_long_one_is_not(self):
        text = "fn f(x: real) -> real {{ var y = x; for i in 0..{} {{ y = y * x; }} y }}"
        assert [count(text.format(n), Op.FOR) for n in (8, 1000)] == [0, 1]

    def test_a_deep_nest_of_short_loops_stays_small(self):
        loops = "".join(f"for i{n} in 0..4 {{" for n in range(14))
        text = f"fn f(x: real) -> real {{ var y = x; {loops} y = y * x; {'}' * 14} y }}"
        assert cost(Source(text).code("f")) == Cost(mul=4**14)

    @pytest.mark.slow
    def test_a_long_chain_of_calls(self):
        chain = [f"fn g{n + 1}(x: int) -> int {{ g{n}(x) + 1 }}" for n in range(1000)]
        ends = "fn g0(x: int) -> int { x } fn f(x: int) -> int { g1000(x) }"
        assert call("\n".join([*chain, ends]), [5]) == [1005]

    @pytest.mark.slow
    def test_calls_that_double_at_each_level_reach_the_limit(self):
        chain = [f"fn g{n + 1}(x: real) -> real {{ g{n}(g{n}(x)) }}" for n in range(40)]
        source = Source("\n".join([*chain, "fn g0(x: real) -> real { x }"]))
        diagnostic = function_code(source.db, source.declaration("g40"))
        assert diagnostic.code is Code.LIMIT_EXCEEDED
        assert source.text_at(diagnostic.place) == "g40"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("-x * 2 - sqrt(x) / x", Cost(mul=1, add=1, div=1, other=1)),
        ("x / 8 + x / 3", Cost(mul=1, add=1, div=1)),
        ("dot(a, a)", Cost(mul=100, add=99)),
        ("a[2 * k + 1]", Cost()),
        ("var t = x; for i in 0..50 { t = t * a[i + 1]; } t", Cost(mul=50)),
        ("var t = x; for i in 0..k + 1 { t = t * x; } t", Cost(mul=1)),
        ("if x < 1 { sum(a) } else { x * x }", Cost(add=99, other=1)),
        ("let unused = x * x; x", Cost()),
    ],
)
def test_cost(body, expected):
    source = Source(f"fn f(x: real, a: [real; 100], k: int) -> real {{ {body} }}")
    assert cost(source.code("f")) == expected


def test_printing():
    text = "fn f(x: [real[m]; 20]) -> real[m] { 2 * sum(x) }"
    assert print_function(Source(text).code("f")).splitlines() == [
        "fn f(x: [real[m]; 20]) -> real[m] (%0: buffer<real; 20>, %1: buffer<real; 1>) {",
        "    %2: real = load %0, 0",
        "    %3: real = for 1, 20, %2 (%4: int, %5: real) {",
        "        %6: real = load %0, %4",
        "        %7: real = add %5, %6",
        "        yield %7",
        "    }",
        "    %8: real = mul %3, 2.0",
        "    store %1, 0, %8",
        "}",
    ]
