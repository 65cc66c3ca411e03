from dataclasses import replace
from fractions import Fraction

import pytest

from graticule_analysis.checks.grades import budgets
from graticule_language.types import INT, REAL, Array, Tuple
from graticule_language.units.unit import Atom, Unit
from tests.analysis.grades.bench import (
    CGA,
    EVEN,
    G2,
    G3,
    LINE,
    MOTOR,
    PGA,
    POINT,
    ROTOR,
    STA,
    VECTOR,
    Bench,
    Value,
    graded,
    unit,
    where,
)

UNIT_VECTOR = unit(VECTOR)


def refuted(value, type_):
    misfit = value.misfit(type_)
    return misfit is not None and misfit.kind == "fact" and misfit.decided


def test_a_motor_takes_a_point_to_a_point(new):
    (a, b, c), p = new("a b c", MOTOR), new("p", POINT)
    for moved in (a >> p, a * p * ~a, ~a * p * a, a * b * c >> p, a >> (b >> (c >> p))):
        assert moved.grades == {3}
        assert moved.fits(POINT)
    assert (a * p / a).fits(POINT)
    assert refuted(new("x", EVEN) >> p, POINT)


def test_motors_compose(new):
    a, b, c, d, e, f = new("a b c d e f", MOTOR)
    for motor in (a * b * c * d * e * f, -~a, a / b, a**5, a**-2, a >> b, a ** Fraction(1, 3)):
        assert motor.fits(MOTOR)


@pytest.mark.parametrize("algebra", [STA, CGA])
def test_rotors_compose_in_other_signatures(new, algebra):
    rotor = unit(graded(algebra, 0, 2, 4))
    a, b = new("a b", rotor)
    assert (a * ~b).fits(rotor)
    assert (a * b >> new("v", graded(algebra, 1))).grades == {1}
    assert refuted(a + b, rotor)


def test_a_sum_of_motors_has_a_small_counterexample(new):
    a, b = new("a b", MOTOR)
    misfit = (a + b).misfit(MOTOR)
    assert (misfit.kind, misfit.decided, misfit.fact.text) == ("fact", True, "self * ~self == 1")
    (first, _, left), (second, _, right) = misfit.counterexample
    assert (first, second) == ("a", "b")
    total = {blade: dict(left).get(blade, 0) + dict(right).get(blade, 0) for blade in range(16)}
    assert dict(misfit.found) == {blade: value for blade, value in total.items() if value}
    assert all(abs(value) == 1 for _, value in (*left, *right))


def test_quotients_and_roots(new):
    x, v, (p, q), t = new("x", graded(PGA, 3)), new("v", VECTOR), new("p q", POINT), new("t")
    assert (x / x.at("e123")).fits(POINT)
    assert ((1 - t) * p + t * q).fits(POINT)
    assert (v / v.apply("norm")).fits(UNIT_VECTOR)
    assert (v / (v * v).apply("sqrt")).fits(UNIT_VECTOR)
    assert refuted(v / (v * v), UNIT_VECTOR)
    assert refuted(v / v.apply("norm") * 2, UNIT_VECTOR)
    spacetime = new("s", graded(STA, 1))
    assert refuted(spacetime / spacetime.apply("norm"), unit(graded(STA, 1)))


def test_rotors_from_reals(new):
    t, u = new("t u")
    (e12,), (e01,) = new.blades(G3, "e12"), new.blades(PGA, "e01")
    cos, sin, half = t.apply("cos"), t.apply("sin"), new.lift(Fraction(1, 2)).apply("sqrt")
    axis = new("b", graded(G3, 2))
    assert (cos + sin * e12).fits(ROTOR)
    assert (cos - sin * axis / axis.apply("norm")).fits(ROTOR)
    assert (half + half * e12).fits(ROTOR)
    assert ((1 - t * t + 2 * t * e12) / (1 + t * t)).fits(ROTOR)
    assert ((1 - t * t).apply("sqrt") + t * e12).fits(ROTOR)
    assert (1 - t / 2 * e01).fits(MOTOR)
    assert refuted(cos + u.apply("sin") * e12, ROTOR)
    assert refuted(cos + sin * axis, ROTOR)


def test_functions_that_give_versors(new):
    line, x, m = new("l", LINE), new("x", EVEN), new("m", MOTOR)
    for motor in (line.apply("exp"), x.apply("normalize"), m.apply("sqrt"), m.apply("inverse")):
        assert motor.fits(MOTOR)
        assert (motor * m >> new("p", POINT)).fits(POINT)
    assert (m.apply("log") * new("t")).apply("exp").fits(MOTOR)
    assert refuted(x.apply("exp"), MOTOR)
    assert refuted(x.apply("normalize") + m, MOTOR)
    conformal = new("c", graded(CGA, 0, 2, 4)).apply("normalize")
    assert (conformal >> new("v", graded(CGA, 1))).grades == {1}


def test_a_true_fact_that_is_not_proved_is_undecided(new):
    t = new("t")
    (e12,) = new.blades(G3, "e12")
    doubled = (2 * t).apply("cos") + 2 * t.apply("sin") * t.apply("cos") * e12
    assert not doubled.misfit(ROTOR).decided


def test_signs_are_left_to_the_solver(new):
    one = where(REAL, "self == 1", lambda x: x - 1)
    x = new("x")
    assert ((x * x).apply("sqrt") / x.apply("absolute")).fits(one)
    assert refuted((x * x).apply("sqrt") / x, one)


def test_facts_without_rational_solutions(new):
    three = where(graded(G2, 1), "self * self == 3", lambda x: x * x - 3)
    v = new("v", three)
    assert (-v).fits(three)
    assert refuted(2 * v, three)


def test_facts_of_the_user_carry_through_products(new):
    null = where(graded(CGA, 1), "self * self == 0", lambda x: x * x)
    (a, b), p, q = new("a b", unit(graded(CGA, 1))), *new("p q", null)
    assert (a >> (b >> p)).fits(null)
    assert refuted(p + q, null)


def test_facts_hold_in_the_unit_of_their_type(new):
    km = Unit.of(Atom("km", (("m", 1),), Fraction(1000)))
    v = new("v", replace(UNIT_VECTOR, unit=km))
    assert v.fits(replace(UNIT_VECTOR, unit=km))
    assert (v / 1000).fits(UNIT_VECTOR)
    misfit = v.misfit(UNIT_VECTOR)
    assert [abs(value) for _, value in misfit.counterexample[0][2]] == [1]
    assert [abs(value) for _, value in misfit.found] == [1000]


def test_an_assumption_is_taken_on_trust(new):
    x, m = new("x", EVEN), new("m", MOTOR)
    trusted = x.apply("ascribed", MOTOR)
    assert (trusted * m).fits(MOTOR)
    assert refuted(x * m, MOTOR)
    assert refuted(trusted + m, MOTOR)


def test_a_choice_has_what_all_its_alternatives_have(new):
    (a, b), p = new("a b", MOTOR), new("p", POINT)
    either = new.choice("if", a * b, -a, 1)
    assert either.fits(MOTOR)
    assert (either >> p).fits(POINT)
    assert (new.choice("sign", 1, -1) * a).fits(MOTOR)
    assert refuted(new.choice("other", a, a + b), MOTOR)
    assert (new.choice("first", a, b) - new.choice("second", a, b)).blades == a.blades


def test_loops_keep_what_each_round_preserves(new):
    step, p = new("step", MOTOR), new("p", POINT)
    motor = new.loop("m", EVEN, 1, lambda m: m * step)
    assert motor.fits(MOTOR)
    assert (motor * ~motor).fits(REAL)
    assert new.loop("q", graded(PGA, 3), p, lambda q: motor >> q).fits(POINT)
    nested = new.loop("o", EVEN, step, lambda outer: new.loop("i", EVEN, outer, lambda m: m * m))
    assert nested.fits(MOTOR)
    assert refuted(new.loop("sum", EVEN, 1, lambda m: m + step), MOTOR)
    assert refuted(new.loop("start", EVEN, 2, lambda m: m * step), MOTOR)
    growing = new.loop("g", REAL, 1, lambda g: g + 1)
    assert refuted(new.loop("scaled", EVEN, 1, lambda m: m * growing), MOTOR)


@pytest.mark.parametrize("factor", [1, 2])
def test_roots_and_logarithms_of_what_a_loop_keeps_a_motor(new, factor):
    step = new("step", MOTOR) * factor
    assert new.loop("m", EVEN, 1, lambda m: m * step).apply("log").fits(LINE) == (factor == 1)
    assert new.loop("r", EVEN, 1, lambda m: (m * step).apply("sqrt")).fits(MOTOR) == (factor == 1)


def test_aggregates(new):
    terms, (a, b), i, j = new.terms, new("a b", MOTOR), *new("i j", INT)
    loose, tight = Array(EVEN, 2), Array(MOTOR, 2)
    good = terms.pack([a.term, (a * b).term])
    bad = terms.updated(good, i.term, (a + b).term)
    assert terms.fit(good, loose, tight) is None
    assert terms.fit(bad, loose, tight).decided
    assert terms.item(bad, i.term, EVEN) is (a + b).term
    assert terms.fit(terms.updated(bad, 0, a.term), loose, tight).decided
    many = terms.uniform("all", a.term)
    first, second = (Value(new, terms.item(many, each.term, EVEN)) for each in (i, j))
    assert (first * second).fits(MOTOR)
    assert (first - second).blades == a.blades


def test_a_counterexample_names_an_item_by_its_parent(new):
    pair = Tuple((REAL, EVEN))
    misfit = new.terms.fit(new("pair", pair).term, pair, Tuple((REAL, MOTOR)))
    assert [key for key, *_ in misfit.counterexample] == [("pair", 1)]


@pytest.mark.parametrize(("factor", "kept"), [(1, True), (2, False)])
def test_an_array_filled_in_a_loop(new, factor, kept):
    terms, step, i = new.terms, new("step", MOTOR), new("i", INT)
    motors = terms.recurrence("ms", Array(EVEN, 9), terms.uniform("ones", new.lift(1).term))
    element = Value(new, terms.item(motors, i.term, EVEN))
    terms.close(motors, terms.updated(motors, i.term, (element * step * factor).term))
    assert (terms.fit(motors, Array(EVEN, 9), Array(MOTOR, 9)) is None) == kept
    assert element.fits(MOTOR) == kept


def test_inferred_facts(new):
    (a, b), p = new("a b", MOTOR), new("p", POINT)

    def facts(value):
        return [fact.text for fact in new.terms.with_facts(value.term, value.type).form.facts]

    assert facts(a * b) == ["self * ~self == 1"]
    assert facts(a >> p) == ["self.e123 == 1"]
    assert facts(2 * p) == ["self.e123 == 2"]
    assert facts(a + b) == []


def test_a_where_clause_must_be_polynomial_in_its_subject(new):
    x, y = new("x y", VECTOR)
    (square,) = new.terms.polynomials((x * x - 1).term, x.term)
    assert square.terms == {(1, 1): 1, (2, 2): 1, (4, 4): 1, (): -1}
    assert new.terms.polynomials(x.apply("norm").term, x.term) is None
    assert new.terms.polynomials((x * y).term, x.term) is None
    assert new.terms.polynomials((x**1000).term, x.term) is None


def test_declarations_that_compute_alike_share_their_proofs(new):
    def check(names):
        bench = Bench(new.db)
        a, b = bench(names, MOTOR)
        assert (a * b >> bench("p", POINT)).fits(POINT)
        return bench.terms.proofs()

    first, executions = check("a b"), new.db.executions.copy()
    assert check("c d") == first
    assert new.db.executions == executions


def test_a_long_chain_is_one_proof(new):
    step = motor = new("step", MOTOR)
    for count in range(1500):
        motor = motor * (step if count % 2 else new(f"m{count}", MOTOR))
    assert motor.fits(MOTOR)
    assert len(new.terms.proofs()) < 5


def test_a_spent_budget_is_undecided(new, monkeypatch):
    monkeypatch.setattr(budgets, "ATTEMPT_STEPS", 10)
    (a, b), (v, w) = new("a b", MOTOR), new("v w", graded(CGA, 1))
    assert not (a * b).misfit(MOTOR).decided
    assert not (v * w + w * v).misfit(REAL).decided


def test_repeated_squaring_ends(new):
    x, constant = new("x", EVEN), new.lift(10)
    for _ in range(200):
        x, constant = x * x, constant * constant
    assert not (x * constant).fits(MOTOR)
