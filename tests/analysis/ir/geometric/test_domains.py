"""Functions far from 1: negative scalar parts, and the ends of float32's range."""

import numpy as np
import pytest

from graticule_analysis.ir.arithmetic import FLOAT32
from graticule_analysis.ir.model import Op
from tests.analysis.ir.geometric.harness import (
    CGA,
    G3,
    G4,
    PGA,
    STA,
    Space,
    assert_close,
    compile_op,
)
from tests.support import Source

MIXED, SPLIT, PGA4 = Space(1, 2, 1), Space(1, 1, 1), Space(4, 0, 1)
FORMS = [
    (MIXED, MIXED.blades("e", "e2", "e023")),
    (SPLIT, SPLIT.blades("e", "e02", "e1")),
    (G3, G3.blades("e", "e1", "e23", "e123")),
    (PGA4, PGA4.blades("e", "e034", "e2", "e023")),
    (G3, G3.form()),
    (STA, STA.form(2)),
    *((space, space.even) for space in (STA, G4, Space(2, 2), PGA, Space(2, 1, 1))),
]


@pytest.mark.parametrize(("space", "form"), FORMS)
def test_roots_and_logarithms_are_principal_or_not_finite(space, form):
    rng = np.random.default_rng(1)
    sqrt, log = compile_op(Op.SQRT, form), compile_op(Op.LOG, form)
    for trial in range(24):
        x = space.random(form, rng, 0.2 if trial % 2 else 1)
        x[0] = -rng.uniform() if 0 in form.blades else 0
        # Rounding splits a repeated eigenvalue by about this much.
        if np.abs(np.angle(np.linalg.eigvals(space.matrix(x)))).max() > np.pi - 1e-5:
            assert not np.isfinite(sqrt(x)).all()
            continue
        root = sqrt(x)
        assert_close(space.times(root, root), x, 1e-9)
        assert np.linalg.eigvals(space.matrix(root)).real.min() > 0
        if trial < 4:
            assert_close(space.exp(log(x)), x, 1e-9)


@pytest.mark.parametrize(
    ("space", "form", "unit"), [(*FORMS[0], "e2"), (*FORMS[2], "e123"), (STA, STA.even, "e1234")]
)
def test_a_complex_number_in_a_wider_type(space, form, unit):
    for op, function in ((Op.SQRT, np.sqrt), (Op.LOG, np.log)):
        z = function(-1 + 1j)
        found = compile_op(op, form)(space.value(e=-1, **{unit: 1}))
        assert_close(found, space.value(e=z.real, **{unit: z.imag}))


@pytest.mark.parametrize(
    ("space", "form", "value"),
    [
        (*FORMS[1], {"e": -0.2, "e02": 0.1, "e1": 0.4}),
        (*FORMS[3], {"e": -0.4, "e034": -1.3, "e2": 1, "e023": -0.08}),
        (G4, G4.even, {"e": -0.2, "e1234": 0.4}),
        (STA, STA.even, {"e": 1, "e12": 2}),
        (PGA, PGA.unit(PGA.even), {"e": -1}),
    ],
)
def test_a_negative_eigenvalue_gives_no_finite_answer(space, form, value):
    for op in (Op.SQRT, Op.LOG):
        assert not np.isfinite(compile_op(op, form)(space.value(**value))).all()


@pytest.mark.parametrize(
    ("space", "form"),
    [(CGA, CGA.form()), (CGA, CGA.even), (STA, STA.form(2)), (G3, G3.form()), (PGA, PGA.even)],
)
def test_float32_inverses_need_only_squares_in_range(space, form):
    x, code = space.random(form, np.random.default_rng(2)), compile_op(Op.INVERSE, form)
    for size in 10.0 ** np.arange(-17, 18, 2):
        assert_close(code(x * size, number=FLOAT32) * size, space.inverse(x), 1e-4)


@pytest.mark.parametrize("space", [STA, G4, PGA, CGA], ids=repr)
def test_float32_normalize_and_sqrt_need_only_squares_in_range(space):
    planes = space.random(space.form(2), np.random.default_rng(3), 0.4)
    rotor = space.exp(planes)
    normalize, sqrt = compile_op(Op.NORMALIZE, space.even), compile_op(Op.SQRT, space.even)
    for size in 10.0 ** np.arange(-17, 18, 2):
        assert_close(normalize(rotor * size, number=FLOAT32), rotor, 1e-5)
        assert_close(sqrt(rotor * size, number=FLOAT32) / size**0.5, space.exp(planes / 2), 1e-5)


@pytest.mark.parametrize("name", ["PGA<0, 2, 4>", "PGA<e, e12, e13, e23>", "PGA<e, e1>", "PGA"])
@pytest.mark.parametrize("function", ["sqrt", "log"])
def test_a_negative_real_in_a_wider_type_is_still_singular(name, function):
    source = Source(f"use std.pga3; fn f(x: real) {{ let m: {name} = x; {function}(m) }}")
    assert not np.isfinite(source.call("f", [-4.0])).all()
    assert source.call("f", [4.0])[0] == pytest.approx(getattr(np, function)(4))


def test_rescaling_keeps_a_singular_value_singular():
    x = G3.value(e=5, e1=3, e2=4) * 2.0**20
    assert not np.isfinite(compile_op(Op.INVERSE, G3.form())(x)).all()
