import pytest

from graticule_ide.structure.document_symbols import document_symbols, workspace_symbols
from graticule_ide.structure.enclosing import selections
from graticule_ide.structure.folding import folds
from tests.ide.fixture import project


def test_the_outline_has_signatures_and_parts():
    p = project("""
        use std.pga3;
        /// Documented.
        struct Body { mass: real[kg] }
        fn half(
            x: real[m], // the length
        ) -> real[m] { x / 2 }
        const G = 9.8[m/s^2];
        fn broken(x: ) ) {
        chip nine { topology = grid(3, 3); }
        system s(in a: int, gain: real) on nine { chan c: int depth 2; node n = k(a, c); }
        fn
        """)
    found = [entry for entry, _ in document_symbols(p.db, p.file)]
    assert [(e.kind, e.name) for e in found] == [
        ("struct", "Body"),
        ("function", "half"),
        ("constant", "G"),
        ("function", "broken"),
        ("chip", "nine"),
        ("system", "s"),
    ]
    assert [found[index].detail for index in (1, 2, 5)] == [
        "(x: real[m]) -> real[m]",
        "9.8[m/s^2]",
        "(in a: int, gain: real) on nine",
    ]
    assert [(part.kind, part.name, part.detail) for e in found for part in e.children] == [
        ("field", "mass", "real[kg]"),
        ("setting", "topology", "grid(3, 3)"),
        ("port", "a", "in int"),
        ("channel", "c", "int depth 2"),
        ("node", "n", "k(a, c)"),
    ]


def test_workspace_symbols_are_matched_loosely_and_ranked():
    p = project("""
        use std.pga3;
        fn move_all_stars_slowly() { 1 }
        fn total_mass() { 1 }
        fn other() { 1 }
        // file: bodies.grat
        struct Body { mass: real }
        const MASS = 1;
        fn massive() { 1 }
        """)
    assert [(e.entry.name, e.container) for e in workspace_symbols(p.workspace, "mass")] == [
        ("mass", "Body"),
        ("MASS", "bodies"),
        ("massive", "bodies"),
        ("total_mass", "main"),
        ("move_all_stars_slowly", "main"),
    ]
    assert len(workspace_symbols(p.workspace, "")) == 6
    assert workspace_symbols(p.workspace, "(.*") == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_folds(line_end):
    lines = [
        "// One,",
        "// two.",
        "use std.pga3;",
        "use std.constants;",
        "// region: maths",
        "/// Doc \f one,",
        "/// two.",
        "fn f(",
        "    x: real, // trailing {",
        "    y: real, // comments",
        ") -> real {",
        "    if x > y {",
        "        x",
        "    } else {",
        "        y",
        "    }",
        "}",
        "// endregion",
        "const A = [",
        "    1, (2,",
        "];",
        "fn one_line() { 1 }",
    ]
    p = project("")
    p.workspace.change(p.file, line_end.join(lines))
    assert folds(p.workspace, p.file) == [
        (0, 1, "comment"),
        (2, 3, "imports"),
        (4, 17, "region"),
        (5, 6, "comment"),
        (7, 9, None),
        (10, 16, None),
        (11, 12, None),
        (13, 15, None),
        (18, 20, None),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "fn f() { let a = g(1, b$0c * 2) + 3; a }\n",
            [
                "bc",
                "bc * 2",
                "1, bc * 2",
                "(1, bc * 2)",
                "g(1, bc * 2)",
                "g(1, bc * 2) + 3",
                "let a = g(1, bc * 2) + 3;",
                "let a = g(1, bc * 2) + 3; a",
                "{ let a = g(1, bc * 2) + 3; a }",
                "fn f() { let a = g(1, bc * 2) + 3; a }",
            ],
        ),
        ("const A = 2[m$0/s];\n", ["m", "m/s", "[m/s]", "2[m/s]", "const A = 2[m/s];"]),
        ("const A = 1; // no$0te\n", ["// note"]),
        ("\n \n$0 \nconst A = 1;", []),
    ],
)
def test_a_selection_grows_by_syntax(text, expected):
    p = project(text)
    grown = [span.of(p.text()) for span in selections(p.db, p.file, p.offset)]
    assert grown == [*expected, p.text()]
