"""Each case gives a program, the start of an action's title, and what that action makes of it.

`«old→new»` marks a change. The cursor is at `$0`, or else at the first diagnostic.
"""

import re

import pytest

from graticule_ide.actions.offers import quick_fixes, rewrites
from graticule_language.query import Cancelled
from tests.ide.fixture import project

CHANGE = re.compile("«(.*?)→(.*?)»", re.DOTALL)
G3 = "algebra G = clifford(3, 0, 0); type V = G<1>; type R = G<0, 2> where self * ~self == 1;\n"
PGA = "use std.pga3;\n"
COPY = "kernel k(in x: real[V], out y: real[V]) { loop { send(y, recv(x)); } }\n"
SWAP = "kernel swap(in x: int, out y: int) { loop { send(y, 1); let v = recv(x); } }\n"
ROW = COPY + "chip four { topology = grid(2, 2); }\n"
LINE = """system s(in i: real[V], out o: real[V]) on four {
    chan p: real[V]; chan q: real[V];
    node a = k(i, p); node b = k(p, q); node c = k(q, o);
"""
BANK = """system s(in a[{n}]: real[V], out b[{n}]: real[V]) on four {{
    node w[i in 0..{n}] = k(a[i], b[i]);
    colocate {members} in row;
}}"""
PAIR = """system pair(in i: real[V], out o: real[V]) {
    chan p: real[V]; node a = k(i, p); node b = k(p, o);
}
"""

UNITS = [
    ("Write", "fn f(x: real[m]) -> real[m] { x + «3→3[m]» }"),
    ("Write", "fn f(x: real[m]) -> bool { «-3.5e2→-3.5e2[m]» < x }"),
    ("Write", "fn f(t: real[s]) -> real[m] { 0.5 * «9.81→9.81[m/s^2]» * t ** 2 }"),
    ("Write", "fn f(t: real[s]) -> real[m] { let v = «3→3[m/s]»; v * t }"),
    ("Write", "fn f(x: real[m]) { var s = «1→1[m]»; for i in 0..3 { s = s + x; } s }"),
    ("Write", "fn f(x: real[m]) { if x > 0 { x } else { «1→1[m]» } }"),
    ("Write", "fn f(v: real[km/h], t: real[s]) { v * t + «3→3[m]» }"),
    ("Write", "fn f(x: real[mg/(kg*h)]) { 2 * x + «3→3[mg/(kg*h)]» }"),
    ("Write", "fn g(x: real[mg/(kg*h)]) { x }\nconst C = g(«2→2[mg/(kg*h)]»);"),
    ("Write", "fn f(x: real[degC]) { x + «5→5[delta_degC]» }"),
    ("Write", "fn g(a: real[km]) { a }\nfn f() { g(a = «1_000→1_000[km]») }"),
    ("Write", "struct B { mass: real[kg] }\nfn f() { B(mass = «2→2[kg]») }"),
    ("Write", "kernel k(out y: real[V]) { loop { send(y, «5→5[V]»); } }"),
    ("Write", "chip c { topology = grid(2, 2); memory = «4096→4096[B]»; }"),
    ("Declare", "const C = «3→3[m/s]»;\nfn f(t: real[s]) -> real[m] { C * t }"),
    ("Declare", "fn f(d: real[m], t: real«→[s]») -> real[m/s] { d / t }"),
    ("Declare", "fn f(d: real«→[m]», x: real[m]) { d + x }"),
    ("Give", "fn g(a: [real[m]; 2]) { a }\nfn f() { g([«1, 2→1[m], 2[m]»]) }"),
    ("Give all 3", PGA + "const P = point(«1, -2, 3e2→1[m], -2[m], 3e2[m]»);"),
    ("Give all 2", "fn f(x: real[m], t: real[s]) { x > «3→3[m]» and t < «5→5[s]» }"),
    ("Convert with `real`, and", "fn f(n: int, x: real[m]) { x + «n→real(n) * 1[m]» }"),
    ("Convert with `real`, and", "fn f(n: int) -> real[m] { «n→real(n) * 1[m]» }"),
    ("Multiply", "fn f(x: real[m]) { x + pi«→ * 1[m]» }"),
    ("Multiply", "fn f(x: real[m]) { 2 ** «x→(x * 1[1/m])» }"),
    ("Multiply", "fn f(x: real[m], y: real[m]) { sin(«x - y→(x - y) * 1[1/m]») }"),
]
TYPES = [
    ("Change", "fn f(x: real[m], t: real[s]) -> real[«m→m/s»] { x / t }"),
    ("Change", "fn f(x: real[m]) { let y: real«→[m]» = x; y }"),
    ("Change", "fn f(v: real[km/h], t: real[s]) -> real[«kg→m»] { v * t }"),
    ("Change", "fn f(x: real[m]) -> «bool→real[m]» { x }"),
    ("Change", "fn f(x: real) -> [real; «3→2»] { [x, x] }"),
    ("Change", "fn f(x: real['u]) -> real['u«→^2»] { x * x }"),
    ("Change", "fn f(t: real[s]) -> real[«m→s»] { if t > 0 { t } else { -t } }"),
    ("Change", "fn f(x: real[m]) { let p: «(int, int)→(real[m], bool)» = (x, true); p }"),
    ("Change", G3 + "fn f(a: V, b: V) -> G<«→0, »2> { a * b }"),
    ("Change", PGA + "fn f(a: Point, b: Point) -> «Plane→PGA<2>[m]» { a & b }"),
    ("Convert", "fn f(i: int) -> real { «i + 1→real(i + 1)» }"),
    (
        "Change",
        COPY + "system s(in a: real[V], out b: real[V]) {\n"
        "  chan c: real[«A→V»] depth 1;\n  node n = k(a, c);\n  node m = k(c, b);\n}",
    ),
    ("Insert", COPY + "system s(in a«→: real[V]», out b: real[V]) { node n = k(a, b); }"),
    ("Insert", "kernel k(in x: int, out y«→: bool») { loop { send(y, recv(x) > 0); } }"),
    (
        "Insert",
        "kernel k(in x«→: int») { loop { let v = recv(x); } }\n"
        "system s(in a: int) { node n = k(a); }",
    ),
    ("Insert", "fn f(x: real[m], t: real[s]) { let $0v«→: real[m/s]» = x / t; v }"),
    ("Insert", "fn $0f(d«→: real['a]», t«→: real['b]»)«→ -> real['a/'b]» { d / t }"),
    ("Insert", "const $0C«→: real[m]» = 2[m] + 3[m];"),
    (
        "Insert",
        G3 + "fn $0f(a: R)«→ -> G<0, 2> where self * ~self == 1» { a * a }\n"
        "fn g(a: R) -> R { f(a) }",
    ),
]
GRADES = [
    ("Keep", G3 + "fn f(a: V, b: V) -> G<2> { «a * b→grade(a * b, 2)» }"),
    ("Keep", G3 + "fn f(a: V, b: V) { sin(«a * b→grade(a * b, 0)») }"),
    ("Keep", G3 + "fn f(a: G) -> G<0, 2> { «a→grade(a, 0) + grade(a, 2)» }"),
    ("Keep", G3 + "fn f(a: V) -> G<e1, e2> { «a→a.e1 * G.e1 + a.e2 * G.e2» }"),
    ("Keep", G3 + "kernel k(in x: G, out y: V) { loop { send(y, «recv(x)→grade(recv(x), 1)»); } }"),
    ("Keep", G3 + "fn g(v: V) { v }\nfn f(a: V, b: G<2>) { g(«a * b→grade(a * b, 1)») }"),
    ("Keep", G3 + "fn f(a: G) -> R { «a→normalize(grade(a, 0) + grade(a, 2))» }"),
    (
        "Keep only grade 3, and divide",
        PGA + "fn f(a: PGA) { coords(«a→(grade(a, 3)) / (grade(a, 3)).e123») }",
    ),
    ("Take", G3 + "fn f(a: V, b: V) -> V { «a ^ b→dual(a ^ b)» }"),
    # Two bivectors of G3 have 3 × 3 pairs of blades, and two general elements 8 × 8.
    (
        "Narrow it to `G<2>[m]`: 3 numbers instead of 8, and 9 multiplications a product "
        "instead of 64",
        G3 + "fn f(a: V[m], b: V) { let w: G«→<2>»[m] = a ^ b; w }",
    ),
    ("Narrow", G3 + "fn f(a: V, b: V) -> «G→real» { a | b }"),
    ("Narrow", G3 + "fn f($0a: G«→<1>») { a * a }\nfn g(v: V) { f(v) }"),
    ("Wrap it in `n", G3 + "fn f(a: R, b: R) -> R { «(a + b) / 2→normalize((a + b) / 2)» }"),
    ("Wrap it in `n", G3 + "fn f(a: R) { var r: R = a; r = «r + a→normalize(r + a)»; r }"),
    (
        "Wrap it in `n",
        G3 + "type U = V where self * self == 1;\nfn f(a: V[m]) -> U { «a→normalize(a)» }",
    ),
    ("Divide", PGA + "fn f(a: Plane, l: Line) -> Point { «a ^ l→(a ^ l) / (a ^ l).e123» }"),
]
POWERS = [
    ("Write `**`", "fn f(x: real[m]) -> real[m^2] { x «^→**» 2 }"),
    ("Write `**`", "fn f(x: real) { 3 * -(x + 1)«^→**»3 }"),
    ("Write `**`", "fn f(x: real[m^2]) -> real[1/m] { x «^→**» (-1/2) }"),
    ("Write `**`", "fn f(x) { x «^→**» 2 }"),
    ("Write `**`", "const N = 2 «^→**» 10;"),
    ("Write `**` for all 2", "fn f(x: real) { x «^→**» 2 «^→**» 3 }"),
    ("Write `**` for all 2", "fn f(x: real[m]) -> real[m^6] { (x «^→**» 2) «^→**» 3 }"),
    ("Write `**` for all 2", "fn f(x: real, y: real) { sqrt(x«^→**»2 + y«^→**»-2) }"),
    ("Write `**`", G3 + "fn f(a: V, b: V) -> real { (a ^ b) «^→**» 2 }"),
    ("Write `2 *", PGA + "fn f(l: Line) { l + «2e12→2 * e12» }"),
]
SPELLINGS = [
    ("Write", "fn f(speed: real) { «sped→speed» * 2 }"),
    ("Write", "fn f(ab: real) { «ba→ab» * 2 }"),
    ("Write", "fn f(x: real) { «sqr→sqrt»(x) }"),
    ("Write", "fn f(x: real[«Km→km»]) { x }"),
    ("Write", "fn f(x: real[m/«sec→s»]) { x }"),
    ("Write", "const L = 3[«kilometers→km»];"),
    ("Write", "unit furlong = 201[m];\nconst L = 1[«furlog→furlong»];"),
    ("Write", "struct B { mass: real[kg] }\nfn f(b: B) { b.«mas→mass» }"),
    ("Write", "struct B { mass: real[kg] }\nfn f() { B(«mas→mass» = 1[kg]) }"),
    ("Write", G3 + "fn f(a: V) { a.«y→e2» }"),
    ("Write", G3 + "fn f() { G.«E21→e21» }"),
    ("Write", G3 + "fn f() { «→G.»e12 }"),
    ("Write", G3 + "fn f(a: G<e12, e32, «e34→e13»>) { a }"),
    ("Write `e12", PGA + "fn f(a: Plane) { a ^ «e14→e12» }"),
    ("Write", PGA + "fn f(a: «Pont→Point») { a.e032 }"),
    ("Write", "fn f(x: real) -> real on «CPU→cpu» { x }"),
    ("Write", ROW + LINE.replace("on four", "on «fuor→four»") + "}"),
    ("Write `std.pga3", "use std.«pga→pga3»;\nfn f(p: Point) { p }"),
    ("Write", "use «→std.»pga3;"),
    ("Write", "use std.pga3 as pga;\nfn f(p: «pag→pga».Point) { p }"),
    ("Write", "use «geometri→geometry»;\n// file: geometry.grat\nfn area(x) { x }"),
    ("Write", "use «→lib.»shapes;\n// file: lib/shapes.grat\nfn area(x) { x }"),
]
USES = [
    ("Add", "«→use std.pga3;\n\n»fn f(m: Motor, p: Point) -> Point { m >> p }"),
    ("Add", "«→use std.pga2;\n\n»fn f() { point(1[m], 2[m]) }"),
    ("Add", "// A file.\n\n«→use std.pga3;\n\n»/// Doc.\nfn f() { e0123 }"),
    ("Add", "use std.constants; // c«→\nuse std.pga3;»\nfn f(l: Line, m: Motor) { m >> l }"),
    ("Add", "«→use std.pga3 as pga3;\n\n»fn f(p: pga3.Point) { p }"),
    ("Write", "use std.pga3 as g;\nfn f(p: «→g.»Point) { p }"),
    (
        "Add `use std.pga3",
        "use std.vga3;«→\nuse std.pga3 as pga3;»\nfn f(r: Rotor, m: «→pga3.»Motor) { r * e12 }",
    ),
    ("Add", "«→use lib.shapes;\n\n»const A = area(1);\n// file: lib/shapes.grat\nfn area(x) { x }"),
    ("Add", "«→use screen;\n\n»const W = 640[pixel];\n// file: screen.grat\nunit pixel;"),
]
SYSTEMS = [
    (
        "Give",
        SWAP + "system s() {\n  chan p: int;\n  chan q: int«→ depth 1»;\n"
        "  node a = swap(q, p);\n  node b = swap(p, q);\n}",
    ),
    (
        "Give",
        SWAP + "system s() {\n  chan p: int;\n  chan q[1]: int depth «0→1» broadcast;\n"
        "  node a = swap(q[0], p);\n  node b = swap(p, q[0]);\n}",
    ),
    (
        "Give",
        "use ring;\nsystem s() { chan p: int; chan $0q: int«→ depth 1»;\n"
        "  node a = swap(q, p); node b = swap(p, q); }\n// file: ring.grat\n" + SWAP,
    ),
    (
        "Give",
        SWAP + "system s() { chan p: int; chan q: (int in 0..4)«→ depth 1»;\n"
        "  node a = swap(q, p); node b = swap(p, q); }",
    ),
    (
        "Give `m` in `two`",
        "use ring;\nsystem s() { chan p: int; node a = two(p, p); }\n// file: ring.grat\n"
        + SWAP
        + "system two(in i: int, out o: int) { chan m: int«→ depth 1»;\n"
        "  node a = swap(i, m); node b = swap(m, o); }",
    ),
    ("Relax", ROW + LINE + "    colocate a, b in «tile→row»;\n}"),
    ("Split", ROW + LINE + "    colocate a, b«, c→» in row;\n}"),
    ("Split `w[2]`", ROW + BANK.format(n=3, members="«w→w[0], w[1]»")),
    (
        "Split `w[i in 3..6]`",
        ROW.replace("2, 2", "3, 3")
        + BANK.format(n=6, members="«w→w[i in 0..3] in row; colocate w[i in 3..6]»"),
    ),
    (
        "Split the group into parts of 2",
        ROW.replace("2, 2", "2, 4")
        + BANK.format(n=7, members="«w[j in 1..6]→w[1], w[2] in row; colocate w[3], w[4]»"),
    ),
    (
        "Split `w[2]`",
        ROW.replace("2, 2", "4, 2")
        + PAIR
        + BANK.replace("k(", "pair(").format(n=3, members="«w→w[0], w[1] in row; colocate w[2]»"),
    ),
    ("Remove", ROW + LINE + "«    colocate a, b, c in row;\n→»}"),
]
CASES = [*UNITS, *TYPES, *GRADES, *POWERS, *SPELLINGS, *USES, *SYSTEMS]


def sides(marked):
    return CHANGE.sub(r"\1", marked), CHANGE.sub(r"\2", marked).replace("$0", "")


def actions(found):
    at = found.offset
    if at is None:
        at = found.workspace.diagnostics(found.file)[0].start
    asked = (found.workspace, found.file, at, at)
    return quick_fixes(*asked) + rewrites(*asked)


def titles(text):
    return [action.fix.title for action in actions(project(text))]


@pytest.mark.parametrize(("title", "marked"), CASES, ids=lambda text: text.splitlines()[-1][:50])
def test_an_action_leaves_nothing_wrong(title, marked):
    before, after = map(project, sides(marked))
    offered = [each for each in actions(before) if each.fix.title.startswith(title)]
    assert offered, titles(sides(marked)[0])
    before.apply(offered[0].fix.edits)
    assert before.workspace.buffers == after.workspace.buffers
    assert before.workspace.check(*before.workspace.buffers) == ()


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("fn f(m: real[kg]) -> real[N] { m * 9.81 }", "Write `9.81[N/kg]`"),
        (
            "fn f(t: real[s]) -> real[m] { if t > 0 { t } else { -t } }",
            "Change the type to `real[s]`",
        ),
        ("fn f() { let a: [real[m]; 2] = [1, 2]; a }", "Give all 2 numbers their units"),
        ("fn f() { point(1[m], 2[m]) }", "Add `use std.pga2;`"),
    ],
)
def test_the_preferred_fix_is_the_one_that_leaves_least_wrong(text, best):
    assert [each.fix.title for each in actions(project(text)) if each.is_preferred] == [best]


def test_a_fix_that_breaks_a_caller_says_so_and_comes_last():
    found = titles("fn f(t: real[s]) -> real[m] { t }\nfn g() -> real[m] { f(1[s]) }")
    assert found[-1] == "Change the type to `real[s]` (causes 1 error where it is used)"


@pytest.mark.parametrize(
    "text",
    [
        "fn f() { girth(1) }\n// file: shapes.grat\nuse main;\nfn girth(x) { x }",
        "fn f() { nothing_like_it }",
        G3 + "kernel k(in x: G, out y: G<0, 2>) { loop { send(y, recv(x)); } }",
        G3 + "fn $0twice(x) { 2 * x }\nfn g(v: V) -> V { twice(v) }",
        "fn f(t: (int, int)) { let ($0a, b) = t; a }",
    ],
    ids=["cycle", "unlike", "two receives", "caller needs it untyped", "pattern"],
)
def test_what_would_do_harm_is_not_offered(text):
    assert titles(text) == []


def test_only_the_declaration_at_the_cursor_is_checked():
    others = "".join(f"fn g{n}(x: real[m]) -> real[s] {{ x }}\n" for n in range(30))
    found = project(others + "fn f(x: real[m]) -> real[m] { x + $03 }")
    assert [each.fix.title for each in actions(found)] == ["Write `3[m]`"]
    assert found.db.executions["saturated"] <= 3


def test_trying_a_use_parses_only_what_is_needed_of_the_module():
    found = project("fn f(m: Motor) { m }")
    assert "Add `use std.pga3;`" in [each.fix.title for each in actions(found)]
    assert 0 < found.db.executions["parsed"] < 25


def test_a_cancelled_trial_leaves_the_text_as_it_was():
    found = project("fn f(x: real[m]) -> real[m] { x + $03 }")
    text, before = found.text(), found.workspace.diagnostics(found.file)
    found.db.is_cancelled = lambda: found.text() != text
    with pytest.raises(Cancelled):
        actions(found)
    assert found.text() == text
    assert found.workspace.diagnostics(found.file) == before
