"""From source text, so that the blades which the checker infers are tested with the values."""

import re

import numpy as np
import pytest

import graticule
from graticule_analysis.ir.cost import cost
from graticule_analysis.ir.interpreter import run_function
from tests.analysis.ir.geometric.harness import CGA, G3, G4, G6, PGA, STA, Space, assert_close
from tests.support import ROOT, Source

DOCUMENTED_COUNTS = re.findall(
    r"^\| [^|]+ \| `(.+)` \| `(.+)` \| (\d+), (\d+) \| (\d+), (\d+) \|$",
    (ROOT / "docs/algebra.md").read_text(encoding="utf-8"),
    re.MULTILINE,
)


def counts(text):
    counted = cost(Source(text).code("f"))
    return counted.mul, counted.add


def declared(space):
    signature = ", ".join(str(space.algebra.squares.count(square)) for square in (1, -1, 0))
    return f"algebra A = clifford({signature});\n"


def computed(space, grades, expression, x, is_unit=False):
    """The expression's value at x, on the blades that its inferred type has."""
    fact = " where self * ~self == 1" if is_unit else ""
    type_ = f"type X = A<{', '.join(map(str, grades))}>{fact};\n"
    function = Source(f"{declared(space)}{type_}fn f(x: X) {{ {expression} }}").code("f")
    row = run_function(function, [x[list(space.form(*grades).blades)]])
    result, form = space.value(), function.result.form
    for blade, value in form.fixed:
        result[blade] = value
    for (blade, sign), value in zip(form.stored, row, strict=True):
        result[blade] = sign * value
    return result


def test_the_documented_counts_are_reached_and_no_worse_than_the_best_known():
    assert len(DOCUMENTED_COUNTS) == 10
    for parameters, expression, *numbers in DOCUMENTED_COUNTS:
        mul, add, best_mul, best_add = map(int, numbers)
        assert counts(f"use std.pga3;\nfn f({parameters}) {{ {expression} }}") == (mul, add)
        assert mul <= best_mul
        assert add <= best_add


def test_a_users_own_algebra_gets_the_same_code():
    text = """
        algebra Mine = clifford(3, 0, 1);
        type Move = Mine<0, 2, 4> where ~self * self == 1;
        type Spot = Mine<3> where self.e123 == 1;
        fn f(m: Move, p: Spot) -> Spot { m >> p }
    """
    assert counts(text) == (21, 18)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("log(1 - 5[m] * e01).e01", -5),
        ("log(translator(10[m], 0, 0)).e01", -5),
        ("sqrt(translator(10[m], 0, 0)).e01", -2.5),
        ("exp(-5[m] * e01).e01", -5),
        ("((2 * e1) ** -1).e1", 0.5),
        ("normalize(3 * e12 + 4 * e23).e23", 0.8),
    ],
)
def test_values_that_other_tools_get_wrong(expression, expected):
    source = Source(f"use std.pga3;\nfn f() {{ {expression} }}")
    assert source.call("f") == pytest.approx((expected,), rel=1e-15)


def test_the_inverse_of_a_null_vector_is_an_error():
    assert Source("use std.pga3;\nfn f() { inverse(e0) }").codes() == ["grade-mismatch"]


@pytest.mark.parametrize(
    "space", [G3, PGA, STA, pytest.param(CGA, marks=pytest.mark.slow)], ids=repr
)
def test_inferred_blades_hold_the_whole_value(space):
    rng, one = np.random.default_rng(1), space.value(e=1)
    for grades in [(1,), (2,), (1, 2), (0, 2), (1, 3)]:
        x = space.random(space.form(*grades), rng, 0.25)
        assert_close(computed(space, grades, "exp(x)", x), space.exp(x))
        assert_close(computed(space, grades, "inverse(x)", x), space.inverse(x), 1e-10)
        root = computed(space, grades, "sqrt(2 + x)", x)
        assert_close(space.times(root, root), 2 * one + x)
        assert_close(space.exp(computed(space, grades, "log(2 + x)", x)), 2 * one + x)


@pytest.mark.parametrize("space", [G3, PGA, STA, G4, CGA], ids=repr)
def test_rotors(space):
    rng, even = np.random.default_rng(2), range(0, space.size + 1, 2)
    plane = space.random(space.form(2), rng, 0.5)
    rotor = space.exp(plane)
    assert_close(computed(space, even, "log(x)", rotor, is_unit=True), plane)
    assert_close(computed(space, even, "sqrt(x)", rotor, is_unit=True), space.exp(plane / 2))
    assert_close(computed(space, (2,), "log(exp(x))", plane), plane)
    drifted = rotor + space.random(space.even, rng, 0.01)
    unit = computed(space, even, "normalize(x)", drifted, is_unit=True)
    assert_close(space.times(unit, space.reverse(unit)), space.value(e=1))


@pytest.mark.slow
def test_a_large_rotation_in_six_dimensions_has_a_true_logarithm():
    plane = G6.value(e12=1.3, e34=1.2, e56=1.1)
    assert_close(G6.exp(computed(G6, (2,), "log(exp(x))", plane)), G6.exp(plane), 1e-11)


@pytest.mark.slow
def test_loops_run_natively_in_eight_dimensions(tmp_path):
    space, rng = Space(5, 2, 1), np.random.default_rng(3)
    (path := tmp_path / "large.grat").write_text(
        f"{declared(space)}fn reciprocal(x: A) -> A {{ inverse(x) }}\n"
        "fn grown(x: A) -> A { exp(x) }"
    )
    library, order = graticule.load(path), list(space.algebra.blades)
    xs = np.array([space.random(space.form(), rng, 0.02) for _ in range(3)])
    for function, oracle in ((library.reciprocal, space.inverse), (library.grown, space.exp)):
        for found, x in zip(function(xs[:, order]), xs, strict=True):
            assert_close(found, oracle(x)[order], 1e-10)
