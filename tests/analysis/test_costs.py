"""The code for an expression does not depend on how it is spelt, or on whose types it uses."""

import pytest

from graticule_analysis.ir.cost import cost
from graticule_ide.inspection import inspect
from tests.support import Source

OWN_ALGEBRA = """
algebra Mine = clifford(3, 0, 1);
type M = Mine<0, 2, 4> where self * ~self == 1;
type P = Mine<3> where self.e123 == 1;
struct Pose { motor: M }
"""


# The counts are the best known for these operations.
@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("-> P { m >> p }", (21, 18)),
        ("-> P { m * p * ~m }", (21, 18)),
        ("-> P { m * (p * ~m) }", (21, 18)),
        ("-> P { m * p * inverse(m) }", (21, 18)),
        ("-> P { m * p / m }", (21, 18)),
        ("-> P { ~m * p * m }", (21, 18)),
        ("-> P { let half = m * p; let back = ~m; half * back }", (21, 18)),
        ("-> P { pose.motor * p * ~pose.motor }", (21, 18)),
        ("-> P { (m * pose.motor) * p * ~(m * pose.motor) }", (48 + 21, 40 + 18)),
        ("{ p & q & r }", (9, 11)),
        ("{ p & (q & r) }", (9, 11)),
    ],
)
def test_written_out_forms_cost_no_more(body, counts):
    source = Source(f"{OWN_ALGEBRA} fn f(m: M, pose: Pose, p: P, q: P, r: P) {body}")
    assert source.codes() == []
    count = cost(source.code("f"))
    assert (count.mul, count.add) == counts


def test_a_product_with_another_reverse_is_no_sandwich():
    source = Source(
        "algebra G = clifford(2, 0, 0); fn f(a: G<0, 2>, b: G<0, 2>, v: G<1>) { a * v * ~b }"
    )
    # (1)(e1)(-e12) is -e2.
    assert source.call("f", [1.0, 0.0], [0.0, 1.0], [1.0, 0.0]) == (0.0, -1.0)


def inspected(text):
    source = Source(text)
    return inspect(source.db, source.declaration("f"))


def test_a_triangular_loop_counts_every_round():
    found = inspected(
        "fn f(x: real) { var p = x; for i in 0..100 { for j in i + 1..100 { p = p * x; } } p }"
    )
    assert found.data["cost"]["mul"] == 100 * 99 // 2
    assert "cost_varies" not in found.data


def test_elimination_counts_all_its_work():
    found, n = inspected("algebra A = clifford(6, 0, 0); fn f(x: A) { inverse(x) }"), 64
    # Row k clears k rows of k + 1 cells, and later k more cells on the way back.
    assert found.data["cost"]["mul"] == sum(k * (k + 1) + k for k in range(n))
    assert "cost_varies" not in found.data


@pytest.mark.parametrize(
    "text",
    [
        "fn f(x: real, n: int) { var p = x; for i in 0..n { p = p * x; } p }",
        "algebra A = clifford(4, 0, 0); fn f(x: A<2>) { exp(x) }",
    ],
)
def test_a_count_that_depends_on_the_data_says_so(text):
    found = inspected(text)
    assert found.data["cost_varies"] is True
    assert "depends on the data" in found.page.text
