"""The versor fact, from source text."""

import numpy as np
import pytest

from graticule_ide.inspection import inspect
from graticule_language.algebra.versors import versor_equations, versor_equations_at
from tests.analysis.ir.geometric.harness import Space
from tests.native import checked, refusal, run
from tests.support import Source

PROVED = """
fn moved(r: Spinor, x: A<3>) -> A<3> { r >> x }
fn written_out(r: Versor, x: A<2>) -> (A<2>, A<2>) { (r * (x * ~r), ~r * x * r) }
fn reflected(r: Odd, x: A<1>) -> A<1> { r * x / r }
fn composed(a: Spinor, b: Spinor) -> Spinor { a * ~b * inverse(a) ** 2 }
fn scaled(a: Versor, k: real[mm]) -> Versor[m] { -k * inverse(a) }
fn of_vectors(u: A<1>, v: A<1>, w: A<1>) -> (Odd, Odd) { (u * v * w, u ^ v ^ w) }
fn made_unit(a: Odd, v: A<1>) -> Spinor { normalize(a * v) }
fn grown(b: A<2>) -> Spinor { exp(b) }
fn turn(t: real) -> Spinor { cos(t) + sin(t) * A.e12 }
fn square(a: Versor) -> real { ~a * a }
fn either(c: bool, rs: [Spinor; 2]) -> Spinor { if c { rs[0] } else { rs[1] * rs[0] } }
fn repeated(a: Spinor, n: int) -> Spinor { var r = a; for i in 0..n { r = r * a; } r }
fn trusted(x: Even, v: A<1>) -> A<1> { let r: Versor = assume(x); r >> v }
fn inferred(a: Spinor, b: Spinor) { a * b }
fn through_a_call(a: Spinor, v: A<1>) -> A<1> { inferred(a, a) >> v }
"""
REFUTED = {
    "(a: Spinor, b: Spinor) -> Versor { a + b }": "versor(self)",
    "(x: Even) -> Versor { normalize(x) }": "versor(self)",
    "(x: Unit) -> Spinor { x }": "versor(self)",
    "(b: A<2>) -> Versor { b }": "versor(self)",
    "(a: Spinor) -> Versor { var r = a; for i in 0..9 { r = r * a + 1; } r }": "versor(self)",
    "(a: Spinor) -> Spinor { 2 * a }": "self * ~self == 1",
    "(a: Spinor, b: Versor) -> Spinor { a * b }": "self * ~self == 1",
}
SLOW = pytest.mark.slow


def declared(signature, size):
    even, odd = (", ".join(map(str, range(first, size + 1, 2))) for first in (0, 1))
    return f"""
        algebra A = clifford{signature};
        type Even = A<{even}>;
        type Unit = Even where self * ~self == 1;
        type Versor = Even where versor(self);
        type Spinor = Even where versor(self) and self * ~self == 1;
        type Odd = A<{odd}> where versor(self);
    """


G6 = declared("(6, 0, 0)", 6)
PAIR = " { eo: [m], ei: [1/m] }"


@pytest.mark.parametrize(
    ("signature", "size"),
    [
        ("(3, 0, 1)", 4),
        (f"(4, 1, 0){PAIR}", 5),
        ("(6, 0, 0)", 6),
        pytest.param("(4, 2, 1)", 7, marks=SLOW),
        pytest.param(f"(7, 1, 0){PAIR}", 8, marks=SLOW),
    ],
)
def test_what_is_proved(signature, size):
    assert Source(declared(signature, size) + PROVED).diagnostics() == []


@pytest.mark.parametrize(
    "types", [G6, pytest.param(declared("(8, 0, 0)", 8), marks=SLOW)], ids=["6", "8"]
)
def test_what_is_refuted(types):
    source = Source("")
    for function, fact in REFUTED.items():
        source.edit(f"{types} fn f{function}")
        (diagnostic,) = source.diagnostics()
        assert diagnostic.code == "unproved-fact", function
        assert f"must satisfy `{fact}`" in diagnostic.message
        assert "can be" in diagnostic.message


@pytest.mark.parametrize(
    ("signature", "size"), [("(3, 0, 1)", 4), ("(1, 3, 0)", 4), (f"(4, 1, 0){PAIR}", 5)]
)
def test_up_to_five_dimensions_a_unit_is_a_versor(signature, size):
    functions = "fn f(x: Unit) -> Spinor { x } fn g(x: Even) -> Spinor { normalize(x) }"
    assert Source(declared(signature, size) + functions).diagnostics() == []


@pytest.mark.parametrize("body", ["x >> v", "r * v * r", "r * v * ~s", "(r + s) >> v"])
def test_only_a_versors_own_sandwich_preserves_grade(body):
    text = f"{G6} fn f(x: Unit, r: Spinor, s: Spinor, v: A<1>) -> A<1> {{ {body} }}"
    assert Source(text).codes() == ["grade-mismatch"]


def test_the_fact_prints_and_parses_back():
    source = checked(
        f"{G6} fn f(b: A<2>) -> Even where versor( self ) and self*~self==1 {{ exp(b) }}"
    )
    signature = inspect(source.db, source.declaration("f")).data["signature"]
    assert signature.endswith("-> A<0, 2, 4, 6> where versor(self) and self*~self==1")
    assert Source(f"{G6} {signature} {{ exp(b) }}").diagnostics() == []


def test_the_reference_target_checks_inputs():
    source, space = checked(f"{G6} fn f(r: Spinor) {{ r.e }}"), Space(6)
    rotor = space.rotor(np.random.default_rng(1))
    typed = {space.algebra.blade_name(b): round(rotor[b], 6) for b in space.even.blades}
    assert run(source, "f", {"r": typed}, "reference").output == {"result": typed["e"]}
    diagnostic = refusal(source, "f", {"r": {"e": 0.6, "e123456": 0.8}}, "reference")
    assert diagnostic.code == "unproved-fact"
    assert "`versor(self)`" in diagnostic.message


@pytest.mark.parametrize("space", [Space(4), Space(2, 1, 2), Space(3, 3), Space(4, 0, 3)], ids=repr)
def test_the_equations_hold_of_versors_and_of_nothing_near_them(space):
    def misses(x):
        values = dict(enumerate(x))
        every = [versor_equations(range(len(x)))] if space.size < 6 else []
        return [
            max(abs(sum(k * x[a] * x[b] for (a, b), k in each.terms.items())) for each in equations)
            for equations in (versor_equations_at(values), *every)
        ]

    rng = np.random.default_rng(2)
    for count in range(space.size + 1):
        vectors = [space.random(space.form(1), rng) for _ in range(count)]
        versor = space.times(space.rotor(rng), *vectors)
        versor /= np.abs(versor).max()
        assert max(misses(versor)) < 1e-12
        assert min(misses(versor + space.random(space.form(), rng, 1e-3))) > 1e-5
