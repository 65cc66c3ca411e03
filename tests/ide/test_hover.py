"""`$0` marks the cursor."""

import pytest

from graticule_ide.hover import hover
from graticule_ide.inlay_hints import inlay_hints
from graticule_ide.inspection import inspect
from tests.support import EXAMPLES, Source

COPY = "/// Copies.\nkernel k(in x: int, out y: int) { loop { send(y, recv(x)); } }\n"


def shown(text):
    source = Source(text.replace("$0", ""))
    found = hover(source.db, source.path, text.index("$0"))
    return found and (source.text[found.start : found.end], found.page.markdown)


@pytest.mark.parametrize(
    ("text", "subject", "words"),
    [
        (
            "fn f(v: real[km/h], t: real[s]) { v $0* t }",
            "v * t",
            ["real[m]", "a length", "Held in `[km*s/h]`, which is `0.277777777777778[m]`"],
        ),
        ("fn f(x: real[mg/(kg*h)]) { let $0y = 2 * x; y }", "y", ["let y: real[mg/(kg*h)]"]),
        ("fn f(a: real[mm], b: real[m]) { a $0/ b }", "a / b", ["real[mm/m]"]),
        ("fn f(x: real[mV]) { let $0y = x; y }", "y", ["let y: real[mV]", "millivolts"]),
        ("fn f(x: real[$0ft]) { x }", "[ft]", ["feet", "0.3048[m]"]),
        ("/// Halves.\nfn h(x) { x / 2 }\nfn f() { $0h(1) }", "h", ["(x: real['a])", "Halves."]),
        ("use std.pga3; fn f(p: Po$0int) { p }", "Point", ["Grade 3", "self.e123 == 1"]),
        ("use std.pga3 as g; fn f(p: g.Point) { $0p }", "p", ["p: g.Point"]),
        ("const $0N = 2 + 3;", "N", ["const N: int", "Value: 5"]),
        ("chip $0c { topology = grid(3, 3); }", "c", ["9 nodes, 12 links"]),
        ("fn f(x: real[m]) { let y = $0x; y + }", "x", ["x: real[m]"]),
        ("use std.pga3; const P = 2[m] * e01;\nconst Q = $0P;", "P", ["Value: 2[m] \\* e01"]),
        ("struct S { a: real[g] }\nconst $0C = S(a = 2[kg]);", "C", ["S(a = 2000[g])"]),
        ("struct S {\n  /// Heft.\n  a: real[g] }\nfn f(s: S) { s.$0a }", "a", ["of `S`", "Heft."]),
        ("fn g(k: real[s]) { k }\nfn f() { g($0k = 1[s]) }", "k", ["Parameter of `g`", "seconds"]),
        ("fn g(k) { k * k }\nfn f() { $0g(1[s]) }", "g", ["Here it gives `real[s^2]`"]),
        ("fn f(x: real[m^2]) { $0sqrt(x) }", "sqrt", ["square root", "gives `real[m]`"]),
        ("use std.pga3; fn f() { $0e021 }", "e021", ["e021 = -e012", "grade 3", "square is 0"]),
        ("use std.pga3; fn f() { $0e12 }", "e12", ["square is -1"]),
        ("use std.pga3; fn f(p: Point) { p.$0e032 }", "e032", ["e032: real[m]", "coefficient"]),
        ("algebra $0M = clifford(1, 1, 0);", "M", ["4 blades", "e1² = 1 and e2² = -1"]),
        ("use $0std.pga3;", "std", ["The standard library"]),
        ("use $0lib.shapes;", "lib", ["A folder"]),
        ("fn f() { [i for i in 0$0..3] }", "..", ["leaves its end out"]),
        ("fn f() { [i for i in 0..$0=3] }", "..=", ["takes its end in"]),
        ("fn f() $0-> int { 1 }", "->", ["type of the result"]),
        ("fn f(c: bool) { var x = 1[m]; $0if c { x = 2[m]; } x }", "if", ["Chooses a branch"]),
        ("fn f(c: bool) { var x = 1[m]; $0if c { } else { x = 2[m]; } x }", "if", ["Chooses"]),
        ("fn f(c: bool) { $0if c { 1[m] } else { 0 } }", "if c { 1[m] } else { 0 }", ["real[m]"]),
        ("use std.$0pga3;", "pga3", ["standard library", "`Motor`"]),
        ("use std.pga3 as g; fn f(p: $0g.Point) { p }", "g", ["use std.pga3 as g"]),
        ("const V = 1[$0mi/h];", "mi", ["miles", "1609.344[m]"]),
        ("const V = 1[mi$0/h];", "[mi/h]", ["0.44704[m/s]"]),
        ("const T = $0212[degF];", "212[degF]", ["373.15[K]"]),
        ("fn f(a: real[m], b: real[ft]) { a $0+ b }", "a + b", ["Sum", "converted"]),
        (
            "use std.pga3; fn f(a: Plane[N], p: Point) { a $0| p }",
            "a | p",
            ["Inner product", "Grade 2", "`Plane[N]`, with grade 1", "`Point`, with grade 3"],
        ),
        ("fn f(x: $0[int; 2]) { x }", "[int; 2]", ["[int; 2]"]),
        ("fn f<N: int>(x: [int; $0N]) { x }", "N", ["A size"]),
        ("fn f(x: real) { $0let y = x; y }", "let", ["Names a value"]),
        (COPY.replace("recv(x)", "recv($0x)"), "x", ["in x: int", "Input port"]),
        (COPY + "system s(in i: int, out o: int) { node $0n = k(i, o); }", "n", ["Copies."]),
        (COPY + "system s() { chan c: int depth 2; node n = k($0c, c); }", "c", ["depth 2"]),
        ("fn f(x: real) on $0cpu { x }", "cpu", ["chip cpu"]),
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
    assert shown("fn f() { 1 + // $0let\n 2 }") is None


def test_a_function_too_large_to_count_is_not_compiled_nor_its_callees_read():
    later = (f"fn f{n}(x: real) -> real {{ f{n - 1}(x) * f{n - 1}(-x) }}\n" for n in range(1, 300))
    source = Source("fn f0(x: real) -> real { x * x }\n" + "".join(later))

    def on(name):
        return hover(source.db, source.path, source.text.index(f"{name}(")).page.text

    assert "graticule inspect" in on("f299")
    assert source.db.executions["_elaboration"] < 60
    assert source.db.executions["structured"] == 0
    assert "Cost: 1 multiplication and 0 additions" in on("f0")


def test_a_doc_comment_stays_text():
    _, markdown = shown("/// <img src=x> [a](command:b) **c** `d * e`\nfn $0f() { 1 }")
    assert markdown.endswith(r"\<img src=x\> [a\](command:b) \*\*c\*\* `d * e`")


def test_a_rule_of_slashes_is_no_doc_comment():
    _, markdown = shown("struct S {\n  ////////\n  /// Heft.\n  a: real }\nfn f(s: S) { s.$0a }")
    assert markdown.endswith("Heft.") and "//" not in markdown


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


def hints(text, **kinds):
    source = Source(text)
    return source, inlay_hints(source.db, source.path, 0, len(text), **kinds)


def test_a_hint_does_not_show_two_scales_of_one_dimension():
    text = "fn f(v: real[km/h], t: real[s]) -> int { let d = [(v * t) ** 2 / 1[m]]; 1 }"
    assert [each.label for each in hints(text)[1]] == [": [real[m]; 1]"]


def test_each_intermediate_product_shows_its_grades():
    text = (
        "use std.pga3; fn f(a: Plane, b: Plane) -> PGA<1, 3> "
        "{ let l = a ^ b; 2 * l * a + (a * b) * b }"
    )

    def shown_with(**kinds):
        body = text
        for hint in reversed(hints(text, **kinds)[1]):
            body = f"{body[: hint.offset]}‹{hint.label}›{body[hint.offset :]}"
        return body.partition("{ ")[2]

    rest = "; 2 * l * a‹grade 1› + (a * b‹grades 0, 2›) * b‹grade 1› }"
    assert shown_with() == "let l‹: PGA<2>› = a ^ b" + rest
    assert shown_with(units=False) == "let l = a ^ b‹grade 2›" + rest
    assert shown_with(grades=False) == "let l‹: PGA<2>› = a ^ b; 2 * l * a + (a * b) * b }"


def test_hints_are_worked_out_only_for_the_range():
    source = Source("".join(f"fn f{n}(x: real[m]) {{ x }}\n" for n in range(20)))
    assert [each.label for each in inlay_hints(source.db, source.path, 0, 20)] == [" -> real[m]"]
    assert source.db.executions["saturated"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "fn f(x) { let y = x; y }",
        "fn f() { 1 }",
        "fn f(x: real[m], t: real[s]) -> bool { let z = 0; x > z and t > z }",
        "fn f(t: (int, int)) -> int { let (a, b) = t; a }",
        "fn f(o: int?) -> int { if let i = o { i } else { 0 } }",
    ],
)
def test_a_hint_has_no_edit_where_the_type_would_not_parse_or_would_say_less(text):
    found = hints(text)[1]
    assert found
    assert [each.insertion for each in found if each.insertion] == []


@pytest.mark.parametrize("name", ["arm", "ray", "rigid_body", "sensor", "sphere"])
def test_the_edits_of_all_hints_leave_an_example_correct(name):
    source, found = hints((EXAMPLES / f"{name}.grat").read_text(encoding="utf-8"))
    text = source.text
    for hint in reversed([each for each in found if each.insertion]):
        text = text[: hint.offset] + hint.insertion + text[hint.offset :]
    assert text != source.text
    source.edit(text)
    assert [each.message for each in source.diagnostics() if each.severity != "hint"] == []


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
