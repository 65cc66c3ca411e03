from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from graticule_analysis.ir.arithmetic import FLOAT32, FLOAT64
from graticule_analysis.ir.model import Op
from graticule_language.diagnostics import Code, DiagnosticError
from graticule_language.types import Form
from tests.analysis.ir.geometric.harness import (
    CGA,
    G2,
    G3,
    G4,
    G6,
    LINE,
    MOTOR,
    PGA,
    PGA2,
    PLACE,
    SMALL_SPACES,
    STA,
    Space,
    assert_close,
    compile_op,
    with_fixed,
)

ROTOR_SPACES = (G2, G3, PGA2, PGA, STA, G4, Space(2, 1), Space(2, 1, 1), Space(4, 0, 1), CGA)
PRECISIONS = pytest.mark.parametrize(
    ("number", "tolerance"), [(FLOAT64, 1e-13), (FLOAT32, 4e-6)], ids=["float64", "float32"]
)


def forms_of(space, rng):
    """Each grade, the even and general elements, and a few arbitrary sets of blades."""
    arbitrary = [rng.permutation(1 << space.size)[:count].tolist() for count in (2, 3, 3, 4)]
    return [
        *(space.form(grade) for grade in range(space.size + 1)),
        space.even,
        space.form(),
        *(Form.of(space.algebra, blades) for blades in arbitrary),
    ]


def with_scalar(form):
    return Form.of(form.algebra, {0, *form.blades})


@pytest.mark.parametrize("space", SMALL_SPACES, ids=repr)
def test_norm(space):
    rng = np.random.default_rng(1)
    for form in forms_of(space, rng):
        x = space.random(form, rng)
        expected = np.sqrt(abs(space.times(x, space.reverse(x))[0]))
        assert compile_op(Op.NORM, form)(x)[0] == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("space", [*SMALL_SPACES, Space(4, 0, 1), Space(2, 1, 2)], ids=repr)
def test_inverses_up_to_five_dimensions_are_closed_forms(space):
    rng = np.random.default_rng(2)
    for form in forms_of(space, rng):
        x, code = space.random(form, rng), compile_op(Op.INVERSE, form)
        assert Op.FOR not in code.ops
        if np.linalg.cond(space.matrix(x)) < 1e8:
            assert_close(code(x), space.inverse(x), 1e-9)
        else:
            assert not np.isfinite(code(x)).all()


@pytest.mark.parametrize(
    ("space", "grades"),
    [(G6, (2,)), (Space(3, 2, 1), ())],
    ids=repr,
)
def test_inverse_by_elimination(space, grades):
    x = space.random(space.form(*grades), np.random.default_rng(3))
    assert_close(compile_op(Op.INVERSE, space.form(*grades))(x), space.inverse(x), 1e-11)


def test_inverse_of_a_study_number_with_many_blades():
    space = Space(6, 0, 1)
    form = Form.of(space.algebra, [0, *range(1, 128, 2)])
    x, code = space.random(form, np.random.default_rng(4)), compile_op(Op.INVERSE, form)
    assert_close(code(x), space.inverse(x))
    assert Op.FOR not in code.ops


def test_a_unit_motor_is_inverted_for_nothing():
    motor, code = PGA.rotor(np.random.default_rng(5)), compile_op(Op.INVERSE, MOTOR)
    assert_close(code(motor), PGA.inverse(motor))
    assert code.counts == (0, 0)


@pytest.mark.parametrize("exponent", [-5, -2, -1, 0, 1, 2, 3, 7, 12])
def test_whole_powers(exponent):
    rng = np.random.default_rng(6)
    for space, form in ((PGA, PGA.even), (G3, G3.form(1)), (STA, STA.form(0, 1, 2))):
        x = space.random(form, rng)
        found = compile_op(Op.POWER, form, attribute=Fraction(exponent))(x)
        assert_close(found, np.linalg.matrix_power(space.matrix(x), exponent)[:, 0], 1e-11)


@pytest.mark.parametrize("space", SMALL_SPACES, ids=repr)
def test_exp(space):
    rng = np.random.default_rng(7)
    for form in forms_of(space, rng):
        code = compile_op(Op.EXP, form)
        for scale in (0.1, 1.5):
            x = space.random(form, rng, scale)
            assert_close(code(x), space.exp(x))
        assert_close(code(space.value()), space.value(e=1), 0)


def test_exp_of_a_bivector_in_eight_dimensions():
    space = Space(5, 2, 1)
    x = space.random(space.form(2), np.random.default_rng(8), 0.3)
    assert_close(compile_op(Op.EXP, space.form(2))(x), space.exp(x))


def test_exp_of_two_commuting_rotations():
    found = compile_op(Op.EXP, G4.blades("e12", "e34"))(G4.value(e12=1, e34=1))
    assert_close(found, G4.value(e=0.291927, e12=0.454649, e34=0.454649, e1234=0.708073), 1e-6)


def test_a_long_translation_costs_exp_no_accuracy():
    space = Space(4, 0, 1)
    x = space.value(e12=0.7, e34=-0.4, e01=3, e03=-2)
    lengths = np.where(np.arange(32) & 1, 1e9, 1)
    assert_close(compile_op(Op.EXP, space.form(2))(x * lengths) / lengths, space.exp(x))


@pytest.mark.parametrize("is_unit", [True, False], ids=["unit", "scaled"])
@pytest.mark.parametrize("space", ROTOR_SPACES, ids=repr)
def test_log_and_sqrt_of_rotors(space, is_unit):
    rng = np.random.default_rng(9)
    form = space.unit(space.even) if is_unit else space.even
    log, sqrt = compile_op(Op.LOG, form), compile_op(Op.SQRT, form)
    for scale in (0.01, 0.8):
        x = space.random(space.form(2), rng, scale) + space.value(e=0 if is_unit else 0.6)
        assert_close(log(space.exp(x)), x)
        assert_close(sqrt(space.exp(x)), space.exp(x / 2))
    assert not log(space.value(e=1)).any()


@pytest.mark.parametrize("space", [G2, Space(1, 1), G3, PGA2, PGA, Space(1, 1, 2)], ids=repr)
def test_log_and_sqrt_of_any_element_near_one(space):
    rng = np.random.default_rng(10)
    for form in map(with_scalar, forms_of(space, rng)):
        x = space.random(form, rng, 1 / len(form.blades)) * 3 + space.value(e=3.5)
        root = compile_op(Op.SQRT, form)(x)
        assert_close(space.times(root, root), x)
        assert root[0] > 0
        assert_close(space.exp(compile_op(Op.LOG, form)(x)), x)


def test_sqrt_of_a_rotor_in_six_dimensions():
    x = G6.random(G6.form(2), np.random.default_rng(11), 0.3)
    assert_close(compile_op(Op.SQRT, G6.unit(G6.even))(G6.exp(x)), G6.exp(x / 2))


@PRECISIONS
@pytest.mark.parametrize("angle", [0, 1e-30, 1e-12, 1e-6, 1e-3, 0.09, 0.11, 0.49, 0.51, 1.57, 3])
def test_screws_are_accurate_at_every_angle(angle, number, tolerance):
    axis, slide = PGA.value(e12=2, e13=-3, e23=6) / 7, PGA.value(e01=5, e02=-1, e03=2)
    line, turning = angle * axis + slide, axis != 0
    motor = PGA.exp(line)
    results = [(compile_op(Op.EXP, LINE)(line, number=number), motor)]
    for form in (MOTOR, PGA.even):
        results.append((compile_op(Op.LOG, form)(motor, number=number), line))
        results.append((compile_op(Op.SQRT, form)(motor, number=number), PGA.exp(line / 2)))
    for found, expected in results:
        assert_close(found, expected, tolerance)
        assert_close(found[turning], expected[turning], tolerance)


@PRECISIONS
@pytest.mark.parametrize("size", [1e-20, 1e-5, 0.05, 0.3, 1])
@pytest.mark.parametrize("space", [STA, CGA, Space(1, 1)], ids=repr)
def test_small_boosts_and_rotations_keep_their_digits(space, size, number, tolerance):
    x = space.random(space.form(2), np.random.default_rng(12), size)
    rotor, planes = space.exp(x), space.grades == 2
    log = compile_op(Op.LOG, space.unit(space.even), result=space.form(2))
    assert_close(log(rotor, number=number), x, tolerance)
    exp = compile_op(Op.EXP, space.form(2))
    assert_close(exp(x, number=number)[planes], rotor[planes], tolerance)


@pytest.mark.parametrize("form", [MOTOR, PGA.even], ids=["unit", "scaled"])
def test_sqrt_is_accurate_near_a_full_turn(form):
    line = PGA.value(e12=3.1415, e03=0.7, e01=1)
    found = compile_op(Op.SQRT, form)(PGA.exp(line), number=FLOAT32)
    assert_close(found, PGA.exp(line / 2), 2e-3)


def test_log_of_a_pure_translation():
    for form in (PGA.blades("e", "e01"), MOTOR):
        assert_close(compile_op(Op.LOG, form)(PGA.value(e=1, e01=-5)), PGA.value(e01=-5), 0)


@pytest.mark.parametrize("z", [-4, -4 - 1e-9j, 0, 3j, -3 + 4j, 1e-3 - 2j])
def test_complex_numbers_take_the_usual_branches(z):
    def embedded(number):
        return G2.value(e=number.real, e12=number.imag)

    assert_close(compile_op(Op.SQRT, G2.even)(embedded(z)), embedded(np.sqrt(complex(z))))
    if z:
        assert_close(compile_op(Op.LOG, G2.even)(embedded(z)), embedded(np.log(complex(z))))


@pytest.mark.parametrize("op", [Op.EXP, Op.LOG, Op.SQRT, Op.NORMALIZE, Op.INVERSE])
def test_motors_and_lines_need_no_branch_or_loop(op):
    code = compile_op(op, LINE if op is Op.EXP else PGA.even)
    assert not code.ops & {Op.IF, Op.FOR}


@pytest.mark.parametrize("space", [*ROTOR_SPACES, G6], ids=repr)
def test_normalize_removes_drift_whatever_the_type_says(space):
    rng = np.random.default_rng(13)
    rotor = space.rotor(rng, 0.3)
    drifted = rotor + space.random(space.even, rng, 0.01)
    found = compile_op(Op.NORMALIZE, space.unit(space.even))(drifted)
    assert_close(space.times(found, space.reverse(found)), space.value(e=1))
    assert_close(found, rotor, 0.05)


@pytest.mark.parametrize(
    ("space", "grades"),
    [(G3, (1,)), (G3, ()), (PGA, (2,)), (PGA, (1, 3)), (PGA, (0, 2, 4)), (G4, (2,)), (G4, ())],
    ids=repr,
)
def test_normalize_divides_by_the_root_of_x_times_its_reverse(space, grades):
    x = space.random(space.form(*grades), np.random.default_rng(14))
    factor = space.times(space.inverse(compile_op(Op.NORMALIZE, space.form(*grades))(x)), x)
    assert_close(space.times(factor, factor), space.times(x, space.reverse(x)), 1e-11)
    assert np.linalg.eigvals(space.matrix(factor)).real.min() > 0


def test_a_normalized_line_is_a_true_line():
    found = compile_op(Op.NORMALIZE, LINE)(PGA.value(e12=2, e03=5, e01=4))
    assert_close(found, PGA.value(e12=1, e01=2))


@pytest.mark.parametrize("is_constant", [False, True], ids=["read", "constant"])
@pytest.mark.parametrize(
    ("op", "space", "form", "value"),
    [
        (Op.INVERSE, PGA, PGA.form(1), {"e0": 1}),
        (Op.INVERSE, G3, G3.form(1), {}),
        (Op.INVERSE, G3, G3.form(), {"e": 1, "e1": 1}),
        (Op.INVERSE, G6, G6.form(), {"e": 1, "e1": 1}),
        (Op.NORMALIZE, G3, G3.form(1), {}),
        (Op.NORMALIZE, PGA, LINE, {"e01": 1}),
        (Op.NORMALIZE, STA, STA.form(1), {"e2": 1}),
        (Op.SQRT, PGA, MOTOR, {"e": -1}),
        (Op.SQRT, G3, G3.form(), {"e": 1, "e1": 2}),
        (Op.LOG, PGA, MOTOR, {"e": -1, "e01": 2}),
        (Op.LOG, G3, G3.unit(G3.even), {"e": -1}),
        (Op.LOG, STA, STA.blades("e", "e12"), {"e": -2, "e12": 1}),
        (Op.LOG, STA, STA.blades("e", "e12"), {"e": 1, "e12": 2}),
    ],
)
def test_singular_inputs_give_non_finite_values(op, space, form, value, is_constant):
    operand = form
    if is_constant:
        names = map(space.algebra.blade_name, form.blades)
        operand = with_fixed(form, **{name: value.get(name, 0) for name in names})
    result = replace(form, blades=form.blades[1:]) if op is Op.LOG else form
    assert not np.isfinite(compile_op(op, operand, result=result)(space.value(**value))).all()


def test_a_product_of_too_many_blades_is_refused():
    with pytest.raises(DiagnosticError, match="pairs of blades") as raised:
        compile_op(Op.POWER, Space(10).form(), attribute=Fraction(2))
    assert raised.value.diagnostic.code is Code.LIMIT_EXCEEDED


@pytest.mark.parametrize("op", [Op.EXP, Op.INVERSE])
def test_too_large_a_subalgebra_is_refused(op):
    with pytest.raises(DiagnosticError, match="256 blades") as raised:
        compile_op(op, Space(10).form(2))
    assert raised.value.diagnostic.code is Code.CAPABILITY_MISSING
    assert raised.value.diagnostic.place == PLACE
