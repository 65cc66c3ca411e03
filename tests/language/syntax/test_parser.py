from fractions import Fraction

import pytest

from graticule_language.syntax import tree
from tests.language.syntax.trees import EXAMPLES, children, diagnostics, item, parsed, shown, walk

DECLARATIONS = {
    "use std.pga3;": "Use(std.pga3)",
    "use geometry.motors as p;": "Use(geometry.motors, p)",
    "blades p.PGA;": "Blades(p.PGA)",
    "unit pixel;": "UnitItem(pixel)",
    "unit furlong = 201.168[m];": "UnitItem(furlong, 201.168[m^1])",
    "unit in = 2.54[cm];": "UnitItem(in, 2.54[cm^1])",
    "const G: real = 6.674e-11;": "Const(G, real, 6.674e-11)",
    "struct Body { mass: real, type: int, };": (
        "Struct(Body, <Parameter(mass, real), Parameter(type, int)>)"
    ),
    "algebra G3 = clifford(3, 0, 0);": "Algebra(G3, Call(clifford, <3, 0, 0>))",
    "algebra P = c(3) { e0: [1/m], };": "Algebra(P, Call(c, <3>), <VectorUnit(e0, [m^-1])>)",
    "algebra P = c(3) { e0: [1/m] }": "Algebra(P, Call(c, <3>), <VectorUnit(e0, [m^-1])>)",
    "fn speed(d, t,) { d / t }": "Function(speed, <Parameter(d), Parameter(t)>, Block((d / t)))",
    "fn f() -> real on a, p.b, with frugal { 1 }": (
        "Function(f, real, Targets(<a, p.b>, frugal), Block(1))"
    ),
    "kernel k(in x: int, out y[4][2]: int, gain: real) {}": (
        "Kernel(k, <Parameter(x, int, in), Parameter(y, int, out, <4, 2>), "
        "Parameter(gain, real)>, Block())"
    ),
    "kernel k(out out: int, out: int) {}": (
        "Kernel(k, <Parameter(out, int, out), Parameter(out, int)>, Block())"
    ),
    "system s() on nine {}": "System(s, Targets(<nine>))",
    "chip c { memory = 4[KiB]; }": "Described(chip, c, <Setting(memory, 4[KiB^1])>)",
    "policy p { require = 1; }": "Described(policy, p, <Setting(require, 1)>)",
    'mesh m { file = "a//b.obj"; require closed; }': (
        "Described(mesh, m, <Setting(file, String(a//b.obj))>, <Requirement(closed)>)"
    ),
}
TYPES = {
    "p.Point": "p.Point",
    "(real)": "real",
    "(real, int,)": "TupleType(<real, int>)",
    "[real[V]; 2 * N]": "ArrayType(UnitType(real, [V^1]), (2 * N))",
    "G3<0, 2,>[N*m]": "UnitType(NamedType(G3, <0, 2>), [N^1 m^1])",
    "G3<e23, e31>": "NamedType(G3, <e23, e31>)",
    "int in -1..N + 1": "RangedType(int, (- 1)..(N + 1))",
    "real[s] in 0..=10 where self == 1": (
        "RefinedType(RangedType(UnitType(real, [s^1]), 0..=10), (self == 1))"
    ),
}
UNITS = {
    "N*m^2/kg^2": "[N^1 m^2 kg^-2]",
    "1": "[]",
    "1/s": "[s^-1]",
    "s^-2": "[s^-2]",
    "V/Hz^(1/2)": "[V^1 Hz^-1/2]",
    "m^(-1/2)": "[m^-1/2]",
    "W/(m*K)": "[W^1 m^-1 K^-1]",
    "m/s/s": "[m^1 s^-1 s^-1]",
    "(m/s^2)^3": "[m^3 s^-6]",
    "'u^2*p.furlong": "['u^2 p.furlong^1]",
    "\u00b5m*\u03bcs*\u03a9*\u2126": "[\u00b5m^1 \u03bcs^1 \u03a9^1 \u2126^1]",
    "lbf/in^2": "[lbf^1 in^-2]",
}
EXPRESSIONS = {
    "a or b and not c == d": "(a or (b and (not (c == d))))",
    "a < b + c": "(a < (b + c))",
    "a - b - c": "((a - b) - c)",
    "a + m >> p * q": "(a + (m >> (p * q)))",
    "a >> b >> c": "(a >> (b >> c))",
    "a ^ b >> c": "((a ^ b) >> c)",
    "(a * b) >> c": "(Parenthesised((a * b)) >> c)",
    "a * b ^ c ^ d % e": "((a * ((b ^ c) ^ d)) % e)",
    "a ^ b * c & d": "((a ^ b) * (c & d))",
    "-a | ~b": "((- a) | (~ b))",
    "-x ** 2": "(- (x ** 2))",
    "2 ** -1": "(2 ** (- 1))",
    "a ** b ** c": "(a ** (b ** c))",
    "a.b[1](x) ** 2": "(Call(Index(Field(a, b), 1), <x>) ** 2)",
    "-40[degC]": "(- 40[degC^1])",
    "(2)[m]": "Index(Parenthesised(2), m)",
    "Body(mass = 1, v,)": "Call(Body, <Argument(mass, 1), v>)",
    "(a,)": "TupleValue(<a>)",
    "[true, b,]": "ArrayValue(<Boolean(True), b>)",
    "[0; N]": "Repeat(0, N)",
    "[i for i in 0..4]": "Comprehension(i, i, 0..4)",
    "f(if a { 1 } else { 0 })": "Call(f, <If(a, Block(1), Block(0))>)",
    "[if a { 1 } else if b { 2 } else { 3 }]": (
        "ArrayValue(<If(a, Block(1), If(b, Block(2), Block(3)))>)"
    ),
    "[θ₁, größe, 速度, गति, iffy, e\u0301]": "ArrayValue(<θ₁, größe, 速度, गति, iffy, e\u0301>)",
}
BODIES = {
    "let (a, (b, c),) = t;": "Block(<Binding(TuplePattern(<a, TuplePattern(<b, c>)>), t)>)",
    "var v: G3<1>= a; v": "Block(<Binding(True, v, NamedType(G3, <1>), a)>, v)",
    "x[0] = if a { 1 } else { 2 };": "Block(<Assignment(Index(x, 0), If(a, Block(1), Block(2)))>)",
    "for i in 0..=4 { f(); };": "Block(<For(i, 0..=4, Block(<Effect(Call(f))>))>)",
    "loop {}": "Block(<Loop(Block())>)",
    "if a { 1 } else { 2 }": "Block(If(a, Block(1), Block(2)))",
    "if a {};": "Block(<Effect(If(a, Block()))>)",
    "if a {} -x": "Block(<Effect(If(a, Block()))>, (- x))",
    "if a {} (x, y)": "Block(<Effect(If(a, Block()))>, TupleValue(<x, y>))",
    "let return = 1; return": "Block(<Binding(return, 1)>, return)",
}
CLAUSES = {
    "chan c[4][4]: int in 0..9 depth 2;": "Chan(c, <4, 4>, RangedType(int, 0..9), 2)",
    "chan c: int broadcast;": "Chan(c, int, True)",
    "chan c: int broadcast depth 2;": "Chan(c, int, 2, True)",
    "chan c: int depth 2 broadcast;": "Chan(c, int, 2, True)",
    "broadcast chan c: int;": "Chan(c, int, True)",
    "chan depth: depth depth depth;": "Chan(depth, depth, depth)",
    "node w[i in 0..4][j in 0..2] = p.work(c[i], gain = 2);": (
        "Instance(w, <Replication(i, 0..4), Replication(j, 0..2)>, p.work, "
        "<Index(c, i), Argument(gain, 2)>)"
    ),
    "colocate a, w[1], in row;": "Colocate(<Member(a), Member(w, <1>)>, row)",
    "colocate mesh in block(2, 3);": "Colocate(<Member(mesh)>, block, <2, 3>)",
    "pin w[i in 0..4] at (i, 0,);": "Pin(Member(w, <Replication(i, 0..4)>), i, 0)",
    "pin at at (0, 1);": "Pin(Member(at), 0, 1)",
    "require (a);": "Requirement(Parenthesised(a))",
}
CONTEXTUAL = (
    *("depth", "node", "unit", "mesh", "at", "on", "with", "chan", "pin", "colocate", "out"),
    *("type", "const", "fn", "system", "chip", "policy", "blades", "require", "where", "as"),
    *("broadcast", "use", "struct", "kernel", "algebra"),
)
ALL_SHAPES = [
    *DECLARATIONS,
    *(f"type T = {text};" for text in TYPES),
    *(f"const C = 1[{text}];" for text in UNITS),
    *(f"const C = {text};" for text in EXPRESSIONS),
    *(f"fn f() {{ {text} }}" for text in BODIES),
    *(f"system s() {{ {text} }}" for text in CLAUSES),
]


@pytest.mark.parametrize("text", DECLARATIONS)
def test_declarations(text):
    assert shown(item(text)) == DECLARATIONS[text]


@pytest.mark.parametrize("text", TYPES)
def test_types(text):
    assert shown(item(f"type T = {text};").type) == TYPES[text]


@pytest.mark.parametrize("text", UNITS)
def test_units(text):
    assert shown(item(f"const C = 1[{text}];").value.unit) == UNITS[text]


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_expressions(text):
    assert shown(item(f"const C = {text};").value) == EXPRESSIONS[text]


@pytest.mark.parametrize("text", BODIES)
def test_statements(text):
    assert shown(item(f"fn f() {{ {text} }}").body) == BODIES[text]


@pytest.mark.parametrize("text", CLAUSES)
def test_clauses(text):
    assert shown(item(f"system s() {{ {text} }}").clauses[0]) == CLAUSES[text]


@pytest.mark.parametrize(
    ("text", "value", "kind"),
    [
        ("1_000", 1000, "whole"),
        ("007", 7, "whole"),
        ("0xFF_e1", 0xFFE1, "hex"),
        ("0.1", Fraction(1, 10), "decimal"),
        ("1e-3", Fraction(1, 1000), "decimal"),
        ("2E12", 2 * 10**12, "decimal"),
    ],
)
def test_numbers_are_exact(text, value, kind):
    number = item(f"const C = {text};").value
    assert (number.text, number.value, number.kind) == (text, value, kind)


@pytest.mark.parametrize("word", CONTEXTUAL)
def test_a_contextual_keyword_is_a_name_elsewhere(word):
    text = """
        struct W { W: W }
        fn W(W: W, b) -> W on W with W {
            var W = W(W = W.W);
            W = 1[W];
            W and b;
            W
        }
        kernel k(in W: int, out W: int, W: int, W) { loop { send(W, W); } }
        system s() {
            chan W: W depth W;
            node W = W(W);
            colocate W,
                W in row;
            pin W at (W, W);
        }
        chip c { W = W; }
    """
    assert diagnostics(text.replace("W", word)) == []


def test_spans_cover_exactly_their_text():
    text = "/// é\nfn f(x: real[ m ] in 0..1) { let y = -( x ).e + 2 [s^2] ; y } ;"
    function = item(text)
    found = {(type(node).__name__, node.span.of(text)) for node, _ in walk(function)}
    assert found >= {
        ("Function", text[6:-2]),
        ("Parameter", "x: real[ m ] in 0..1"),
        ("UnitType", "real[ m ]"),
        ("UnitExpression", "[ m ]"),
        ("Binding", "let y = -( x ).e + 2 [s^2] ;"),
        ("Binary", "-( x ).e + 2 [s^2]"),
        ("Unary", "-( x ).e"),
        ("Field", "( x ).e"),
        ("Number", "2 [s^2]"),
        ("UnitFactor", "s^2"),
    }
    assert function.parameters_span.of(text) == "(x: real[ m ] in 0..1)"


def test_every_node_lies_within_its_parent():
    for text in ALL_SHAPES:
        for node, _ in walk(item(text)):
            if isinstance(node, tree.Name):
                assert node.span.of(text) == node.text
            for child in children(node):
                assert node.span.start <= child.span.start < child.span.end <= node.span.end


def test_unusual_white_space_and_line_ends():
    text = "\ufefffn\u00a0f()\t{\f1 // note\r+\u20032\r\n}"
    assert shown(item(text).body) == "Block((1 + 2))"


def test_documentation_is_the_leading_doc_comments():
    text = "/// First.\r\n///\r\n// aside\n///   indented\n//// rule\nfn f() {\n/// inner\n1 }"
    assert parsed(text).documentation == "First.\n\n  indented"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_parse(path):
    assert diagnostics(path.read_text(encoding="utf-8")) == []
