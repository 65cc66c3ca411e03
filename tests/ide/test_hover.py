"""`$0` marks the cursor."""

import pytest

from graticule_ide.hover import hover
from graticule_ide.inlay_hints import inlay_hints
from graticule_ide.inspection import inspect
from tests.support import EXAMPLES, Source


def shown(text):
    source = Source(text.replace("$0", ""))
    found = hover(source.db, source.path, text.index("$0"))
    return found and (source.text[found.start : found.end], found.markdown)


@pytest.mark.parametrize(
    ("text", "subject", "words"),
    [
        ("fn f(v: real[km/h], t: real[s]) { v $0* t }", "v * t", ["real[km*s/h]", "a length"]),
        ("fn f(x: real[mV]) { let $0y = x; y }", "y", ["let y: real[mV]", "millivolts"]),
        ("fn f(x: real[$0ft]) { x }", "[ft]", ["feet", "0.3048[m]"]),
        ("/// Halves.\nfn h(x) { x / 2 }\nfn f() { $0h(1) }", "h", ["(x: real['a])", "Halves."]),
        ("use std.pga3; fn f(p: Po$0int) { p }", "Point", ["Grade 3", "self.e123 == 1"]),
        ("use std.pga3 as g; fn f(p: g.Point) { $0p }", "p", ["p: g.Point"]),
        ("const $0N = 2 + 3;", "N", ["const N: int", "Value: 5"]),
        ("chip $0c { topology = grid(3, 3); }", "c", ["9 nodes, 12 links"]),
        ("fn f(x: real[m]) { let y = $0x; y + }", "x", ["x: real[m]"]),
    ],
)
def test_hover(text, subject, words):
    covered, markdown = shown(text)
    assert covered == subject
    assert [each for each in words if each not in markdown] == []


# The counts are those of the Cayley tables, and the best known for a motor on a point.
@pytest.mark.parametrize(
    ("parameters", "product", "counts"),
    [
        (
            "a: Plane, b: Line",
            "a $0* b",
            "21 multiplications and 13 additions, against 192 and 176",
        ),
        (
            "a: Motor, b: Motor",
            "a $0* b",
            "48 multiplications and 40 additions, against 192 and 176",
        ),
        ("a: Plane, b: Plane", "a $0^ b", "12 multiplications and 6 additions, against 81 and 65"),
        ("a: Plane", "a $0* a", "3 multiplications and 2 additions"),
        ("a: Motor, p: Point", "(a * a) $0>> p", "21 multiplications and 18 additions"),
    ],
)
def test_a_product_shows_its_cost_against_the_dense_one(parameters, product, counts):
    assert counts in shown(f"use std.pga3; fn f({parameters}) {{ {product} }}")[1]


def test_nothing_is_shown_between_things():
    assert shown("fn f() { 1 }\n$0\nfn g() { 2 }") is None
    assert shown("fn f() { nam$0e }") is None


def test_a_doc_comment_stays_text():
    _, markdown = shown("/// <img src=x> [a](command:b) **c** `d * e`\nfn $0f() { 1 }")
    assert markdown.endswith(r"\<img src=x\> [a\](command:b) \*\*c\*\* `d * e`")


def test_inlay_hints_complete_the_source():
    source = Source(
        "use std.pga3;\n"
        "const G = 9.8[m/s^2];\n"
        "fn f(a: Plane, t) { let l = a ^ e1; var (n, k) = (1, 2); let u: real = 1; G * t * n }"
    )
    text = source.text
    for hint in reversed(inlay_hints(source.db, source.path, 0, len(text))):
        text = text[: hint.offset] + hint.label + text[hint.offset :]
    assert text.splitlines()[1:] == [
        "const G: real[m/s^2] = 9.8[m/s^2];",
        "fn f(a: Plane, t: real['a]) -> real[m*'a/s^2] { let l: PGA<e01, e12, e13> = a ^ e1; "
        "var (n: real, k: int) = (1, 2); let u: real = 1; G * t * n }",
    ]


def test_inspect_gives_exact_dimensions_and_grades():
    source = Source("use std.pga3; fn f(x: real[cm], t: real[s], l: Line) { x ** 2 / sqrt(t) * l }")
    result = inspect(source.db, source.declaration("f")).data["result"]
    assert result == {"dimension": {"m": "2", "s": "-1/2"}, "grades": [2]}


def test_inspect_answers_despite_errors_elsewhere():
    source = Source((EXAMPLES / "mistakes.grat").read_text(encoding="utf-8"))
    answers = {
        name: inspect(source.db, source.declaration(name)) for name in ("ring", "crowded", "reach")
    }
    assert answers["ring"].data["deadlock"] == "deadlock"
    assert answers["crowded"].data["deadlock"] == "free"
    assert [each.code for each in answers["reach"]] == ["dimension-mismatch"]
