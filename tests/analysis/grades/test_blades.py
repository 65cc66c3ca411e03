from fractions import Fraction

import pytest

from graticule_language.types import REAL
from tests.analysis.grades.bench import (
    CGA,
    EVEN,
    G3,
    G6,
    LINE,
    MOTOR,
    PGA,
    POINT,
    ROTOR,
    STA,
    VECTOR,
    clifford,
    graded,
    unit,
)


def test_products_of_vectors_cancel(new):
    a, b, c = new("a b c", VECTOR)
    assert (a * a).blades == (a * b + b * a).blades == {"e"}
    assert (a * b - b * a).grades == {2}
    assert (a * b * a).grades == {1}
    assert (a * b * c).grades == {1, 3}
    assert (a ^ b ^ (a + b)).blades == set()


def test_cancellation_reaches_into_reals(new):
    x, y = new("x y")
    (e1,) = new.blades(G3, "e1")
    assert (((x + y) ** 2 - x * x - y * y - 2 * x * y) * e1).blades == set()


def test_a_tiny_coefficient_is_still_present(new):
    a, b = new("a b", VECTOR)
    assert (a * (a + b * Fraction(1, 10**90))).grades == {0, 2}


def test_facts_remove_blades(new):
    m, x, (p, q) = new("m", MOTOR), new("x", EVEN), new("p q", POINT)
    assert (m * ~m).blades == {"e"}
    assert (x * ~x).blades == {"e", "e0123"}
    assert (p - q).blades == {"e012", "e013", "e023"}
    assert (p - q).apply("norm").blades == set()
    assert ((m >> p) - (m * m >> q)).blades == {"e012", "e013", "e023"}


@pytest.mark.parametrize(
    ("algebra", "kept"), [(PGA, {1, 2, 3, 4}), (STA, {1, 2, 3}), (CGA, {2, 3})]
)
def test_grades_that_any_even_element_preserves(new, algebra, kept):
    even = new("r", graded(algebra, 0, 2, 4))
    results = {k: even >> new(f"x{k}", graded(algebra, k)) for k in range(algebra.size + 1)}
    assert {k for k, result in results.items() if result.grades == {k}} == kept


@pytest.mark.parametrize("algebra", [STA, CGA])
def test_a_unit_rotor_preserves_every_grade(new, algebra):
    rotor = new("r", unit(graded(algebra, 0, 2, 4)))
    for k in range(algebra.size + 1):
        assert (rotor >> new(f"x{k}", graded(algebra, k))).grades == {k}


def test_a_general_conformal_element_does_not_keep_a_vector(new):
    misfit = (new("r", graded(CGA, 0, 2, 4)) >> new("v", graded(CGA, 1))).misfit(graded(CGA, 1))
    assert (misfit.kind, misfit.decided, misfit.extra) == ("grade", True, (0b11111,))


def test_unit_norm_does_not_make_a_versor_in_six_dimensions(new):
    v = new("v", graded(G6, 1))
    misfit = (new("r", unit(graded(G6, 0, 2, 4, 6))) >> v).misfit(graded(G6, 1))
    assert (misfit.kind, misfit.decided) == ("grade", True)
    assert {blade.bit_count() for blade in misfit.extra} == {5}
    assert (new("b", graded(G6, 2)).apply("exp") >> v).grades == {1}


@pytest.mark.parametrize("algebra", [CGA, G6])
def test_a_product_of_vectors_preserves_grade(new, algebra):
    a, b, c, d, v = new("a b c d v", graded(algebra, 1))
    assert (a * b * c * d >> v).grades == {1}
    assert (~(2 * a * b * c) >> (d ^ v)).grades == {2}
    assert ((a * b * c * d + 1) >> v).grades > {1}


def test_eight_basis_vectors(new):
    a, b, v = new("a b v", graded(clifford(8), 1))
    assert (a * b >> v).grades == {1}
    assert ((a ^ b) * (a ^ b)).blades == {"e"}
    assert (a ^ b).apply("inverse").grades == {2}


@pytest.mark.parametrize("function", ["inverse", "normalize"])
@pytest.mark.parametrize(
    "type_",
    [VECTOR, LINE, POINT, EVEN, MOTOR, graded(STA, 2), graded(CGA, 2), graded(CGA, 0, 2, 4)],
)
def test_inverse_and_normalize_keep_the_usual_blades(new, function, type_):
    x = new("x", type_)
    assert x.apply(function).blades == x.blades


def test_exp_log_and_sqrt(new):
    t, line, m = new("t"), new("l", LINE), new("m", MOTOR)
    e01, e12 = new.blades(PGA, "e01 e12")
    assert (t * e12).apply("exp").blades == {"e", "e12"}
    assert (t * e01).apply("exp").blades == {"e", "e01"}
    assert new("v", VECTOR).apply("exp").grades == {0, 1}
    assert line.apply("exp").blades == m.apply("sqrt").blades == m.blades
    assert m.apply("log").blades == line.blades
    assert new("r", ROTOR).apply("log").grades == {2}
    assert new("x", EVEN).apply("log").grades == {0, 2, 4}
    assert (1 - 5 * e01).apply("log").blades == {"e01"}


def test_singular_elements(new):
    e0, e1, e2 = new.blades(PGA, "e0 e1 e2")
    t1, x1 = new.blades(STA, "e1 e2")
    x = new("x")
    singular = [e0, x * e0 * e1, e1 - e1, 1 + e1, x * (t1 + x1), new.lift(0)]
    regular = [e0 + e1, 2 + e1, x * e2, x, new("l", LINE), new("g", graded(CGA, *range(6)))]
    assert all(new.terms.is_singular(each.term) for each in singular)
    assert not any(new.terms.is_singular(each.term) for each in regular)


def test_a_mismatch_names_the_inputs_that_cause_it(new):
    a, b, c = new("a b c", VECTOR)
    misfit = (c + (a ^ b)).misfit(VECTOR)
    assert (misfit.kind, misfit.decided, misfit.extra) == ("grade", True, (0b011, 0b101, 0b110))
    assert misfit.blamed == ("a", "b")
    assert "sat" in {proof.status for proof in new.terms.proofs()}


def test_a_plain_fit_is_discharged_too(new):
    a, b = new("a b", VECTOR)
    assert (a ^ b).fits(graded(G3, 2))
    assert [(proof.check, proof.status) for proof in new.terms.proofs()] == [("grades", "unsat")]


def test_plain_reals_need_no_solver(new):
    x = total = new("x")
    for count in range(2000):
        total = total + (x * count).apply("sin") / x
    assert total.fits(REAL)
    assert not new.db.executions


def test_constants_fold(new):
    e1, e2 = new.blades(G3, "e1 e2")
    assert new.terms.value((3 * e1 + 4 * e2).apply("norm").term) == 5
    assert new.terms.value((new.lift(4) ** Fraction(-3, 2)).term) == Fraction(1, 8)
    assert new.terms.value(new.lift(2).apply("sqrt").term) is None
