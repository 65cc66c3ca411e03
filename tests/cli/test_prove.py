"""`graticule prove`, with cvc5 as a second opinion on what Z3 decided."""

import re
from pathlib import Path

import cvc5
import pytest

from graticule.cli.proofs import Script
from graticule_analysis.solver import Assertion, Obligation, Proof, Status
from graticule_language.places import Declaration

UNITS = """
unit pixel;
fn gravity(m1: real[kg], m2: real[kg], r: real[km]) -> real[N] {
    6.674e-11[N*m^2/kg^2] * m1 * m2 / r ** 2
}
fn square(x: real['u]) -> real['u^2] { x * x }
fn speed(d, t) { d / t }
fn noise(v: real[V], f: real[Hz]) -> real[V/Hz^(1/2)] { v / sqrt(f) }
fn not_generic(x: real['u]) -> real['u] { x * x }
fn not_a_length(x: real[pixel]) -> real[m] { speed(x, 1[s]) * 1[s] }
"""
ALGEBRA = """
algebra G3 = clifford(3, 0, 0);
type Rotor = G3<0, 2> where self * ~self == 1;
fn turn(r: Rotor, v: G3<1>) -> G3<1> { r >> v }
fn length_squared(v: G3<1>) -> real { v * v }
fn both(a: Rotor, b: Rotor) -> Rotor { a * b }
fn not_a_scalar(a: G3<1>, b: G3<1>) -> real { a * b }
fn not_a_rotor(a: Rotor, b: Rotor) -> Rotor { a + b }
"""
SYSTEMS = """
chip wide { topology = grid(3, 1); }
kernel twice(out y: int, in x: int) {
    loop { send(y, 1); send(y, 2); let a = recv(x); let b = recv(x); }
}
kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
system roomy() {
    chan p: int depth 4; chan q: int depth 4;
    node a = twice(p, q); node b = twice(q, p);
}
system tight() {
    chan p: int depth 1; chan q: int depth 1;
    node a = twice(p, q); node b = twice(q, p);
}
system along(in x: int, out y: int) on wide {
    chan p: int; node a = echo(x, p); node b = echo(p, y);
    colocate a, b in row;
}
system stacked(in x: int, out y: int) on wide {
    chan p: int; node a = echo(x, p); node b = echo(p, y);
    colocate a, b in column;
}
"""


def cvc5_verdict(script):
    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    solver.setOption("strict-parsing", "true")
    symbols = cvc5.SymbolManager(terms)
    parser = cvc5.InputParser(solver, symbols)
    blind, removed = re.subn(r"\(set-info :status \w+\)", "", script)
    assert removed == 1
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, blind, "obligation")
    answers = []
    while not (command := parser.nextCommand()).isNull():
        answers.append(command.invoke(solver, symbols))
    return "".join(answers).strip()


def agreed_proofs(graticule, file, status, files=None):
    outcome = graticule(f"prove {file} --emit out --format json", files)
    assert outcome.status == status
    assert (
        outcome.json["diagnostics"] == graticule(f"check {file} --format json").json["diagnostics"]
    )
    proofs = outcome.json["proofs"]
    assert sorted(each["file"] for each in proofs) == sorted(
        path.name for path in Path("out").glob("*.smt2")
    )
    for each in proofs:
        script = Path("out", each["file"]).read_text(encoding="ascii")
        assert f"(set-info :status {each['status']})" in script
        assert cvc5_verdict(script) == each["status"], each
    return proofs


@pytest.mark.parametrize(
    ("example", "status", "checks"),
    [
        ("mistakes", 1, {"dimensions", "grades", "colocation", "deadlock"}),
        ("motors", 0, {"dimensions", "grades", "facts"}),
        ("sensor", 0, {"colocation", "deadlock"}),
    ],
)
def test_cvc5_agrees_on_the_examples(graticule, example, status, checks):
    proofs = agreed_proofs(graticule, f"examples/{example}.grat", status)
    assert {each["check"] for each in proofs} >= checks


@pytest.mark.parametrize(
    ("program", "contrasts"),
    [
        (
            UNITS,
            [("dimensions", "gravity", "not_a_length"), ("dimensions", "square", "not_generic")],
        ),
        (ALGEBRA, [("grades", "length_squared", "not_a_scalar"), ("facts", "both", "not_a_rotor")]),
        (SYSTEMS, [("deadlock", "roomy", "tight"), ("colocation", "along", "stacked")]),
    ],
    ids=["units", "algebra", "systems"],
)
def test_cvc5_agrees_on_each_check_passing_and_failing(graticule, program, contrasts):
    proofs = agreed_proofs(graticule, "a.grat", 1, {"a.grat": program})

    def verdicts(check, name):
        return {p["status"] for p in proofs if (p["check"], p["declaration"]) == (check, name)}

    for check, passing, failing in contrasts:
        assert verdicts(check, passing)
        assert verdicts(check, failing) - verdicts(check, passing), (check, failing)


def test_it_replaces_its_own_output_and_nothing_else(graticule):
    function = "fn {}(x: real[m], t: real[s]) -> real[m/s] {{ x / t }}\n"
    files = {"a.grat": function.format("old"), "out/mine.smt2": "mine"}
    assert graticule("prove a.grat --emit out", files).status == 0
    files = {"a.grat": function.format("new") + function.format("NEW")}
    assert graticule("prove a.grat --emit out", files).status == 0
    written = {path.name: path.read_text() for path in Path("out").iterdir()}
    assert sorted(written) == [
        "NEW-dimensions-2.smt2",
        "mine.smt2",
        "new-dimensions-1.smt2",
        "report.json",
    ]
    assert written["mine.smt2"] == "mine"

    assert graticule("prove a.grat --emit other", {"other/new-dimensions-1.smt2": "x"}).status == 2
    assert [path.read_text() for path in Path("other").iterdir()] == ["x"]
    assert graticule("build a.grat new --target cpu -o built").status == 0
    assert "holds a build" in graticule("prove a.grat --emit built").err


def test_user_text_stays_in_its_comment():
    escape = "\n(assert false)\r(assert false)\u2028µ"
    obligation = Obligation("QF_LRA", "(declare-const x Real)", (Assertion("(> x 0.0)"),))
    proof = Proof("dimensions", escape, obligation, Status.SAT)
    text = Script("a.smt2", Declaration(f"/{escape}", escape), proof).text()
    assert text.isascii()
    assert cvc5_verdict(text) == "sat"
