"""`$0` marks the cursor, and «these» the names that a rename changes."""

import re

import pytest

from graticule_ide.completion import complete
from graticule_ide.half_typed.signature_help import signature_help
from graticule_ide.hover import hover
from graticule_ide.navigation.rename import rename
from tests.ide.fixture import project

DECLARED = """
struct Body { mass: real[kg], speed: real[m/s] }
fn energy(body: Body, share: real) -> real[J] { share * body.mass * body.speed ** 2 / 2 }
fn fall(t: real[s]) -> real[m] { 4.9[m/s^2] * t * t }
"""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("fn f(t: real[s]) { $0derivative(fall, t) }", ["slope", "gives `real[m/s]`"]),
        ("fn f(t: real[s]) { derivative($0fall, t) }", ["fn fall(t: real[s]) -> real[m]"]),
        ("fn f(b: Body) { grad($0energy(_, 1), b) }", ["fn energy("]),
        ("fn f(b: Body) { grad(energy($0_, 1), b) }", ["argument that a derivative varies"]),
        ("fn f(b: Body) { grad(energy(_, 1), b).$0speed }", ["speed: real[J*s/m]"]),
        ("fn $0f(t: real[s]) { derivative(fall, t) }", ["1 multiplication and 1 addition"]),
    ],
)
def test_hover(text, words):
    found = project(DECLARED + text)
    shown = hover(found.db, found.file, found.offset).page.markdown
    assert [each for each in words if each not in shown] == [], shown


def test_the_function_is_not_said_to_give_its_derivative():
    found = project(DECLARED + "fn g(x) { x * x } fn f(t: real[s]) { derivative($0g(_), t) }")
    assert "Here it gives" not in hover(found.db, found.file, found.offset).page.markdown


def labels(text):
    found = project(DECLARED + text)
    return [each.label for each in complete(found.workspace, found.file, found.offset, None).items]


def test_completion():
    assert "jacobian" in labels("fn f(b: Body) { jac$0")
    functions = labels("fn f(b: Body) { grad($0")
    assert "energy" in functions
    assert "b" not in functions
    assert {"b", "_"} <= set(labels("fn f(b: Body) { grad(energy($0"))
    assert "_" not in labels("fn f(b: Body) { grad(energy(_, $0")
    assert "_" not in labels("fn f(b: Body) { energy($0")
    assert labels("fn f(b: Body) { let g = grad(energy(_, 1), b); g.$0 }") == ["mass", "speed"]
    assert "b" in labels("fn grad(b: Body) { 1 }\nfn f(b: Body) { grad($0")


@pytest.mark.parametrize(
    ("call", "expected"),
    [("jvp(fall, 1[s], $0", "dx: real['u*'w]"), ("grad(energy(_, $0", "share: real")],
)
def test_signature_help(call, expected):
    found = project(DECLARED + "const C = " + call)
    shown = signature_help(found.db, found.file, found.offset)
    assert shown.parameters[shown.active].of(shown.label) == expected


@pytest.mark.parametrize(
    "text",
    [
        "fn «g$0»(a: real, b: real) { a * b }\nconst C = jvp(«g»(_, 2), 1, 1) + «g»(1, 1);",
        "fn g(«a$0»: real, b: real) { «a» * b }\nconst C = grad(g(b = 2, «a» = _), 1);",
        "fn g(a: real, b: real) { a * b }\nfn f(«y$0»: real) { grad(g(«y», _), «y») }",
        "struct S { «x$0»: real }\nfn g(s: S) { s.«x» }\n"
        "fn f(s: S) { var d = grad(g, s); d.«x» = 2; d.«x» }",
    ],
)
def test_rename(text):
    found = project(re.sub("[«»]", "", text))
    found.apply(rename(found.workspace, found.file, found.offset, "fresh").edits)
    assert found.text() == re.sub("«.*?»", "fresh", text)
