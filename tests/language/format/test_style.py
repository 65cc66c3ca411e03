"""What the formatter writes."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.format import modules
from graticule_language.format.changes import changes
from graticule_language.format.document import Concat
from graticule_language.imports import STANDARD_LIBRARY
from tests.language.format.formatting import applied, formatted, outcome
from tests.support import EXAMPLES

SHIPPED = [*sorted(EXAMPLES.glob("*.grat")), *sorted(Path(STANDARD_LIBRARY).glob("*.grat"))]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_the_examples_and_the_library_are_formatted(path):
    text = path.read_text(encoding="utf-8")
    assert formatted(text) == text


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("use  std . pga3  as p ;", "use std.pga3 as p;"),
        ("unit furlong=201.168 [ m ] ;unit in;", "unit furlong = 201.168[m];\nunit in;"),
        ("algebra A=clifford(3,0,1){e0:[1 / m],};", "algebra A = clifford(3, 0, 1) { e0: [1/m] };"),
        ("fn f(x)require error<=1 [ mm ]{x}", "fn f(x) require error <= 1[mm] { x }"),
        ("type T=( int , ) ;", "type T = (int,);"),
        ("type T=[real [V / Hz ^ ( - 1 / 2 )];3] ? ;", "type T = [real[V/Hz^(-1/2)]; 3]?;"),
        ("type T=G3 < 0,2, >where self*~self==1;", "type T = G3<0, 2> where self * ~self == 1;"),
        ("const V:G3<1>=a<( b );", "const V: G3<1> = a < (b);"),
        (
            "fn f < A:G3<1> > (x){not(x)and-x**-2>0}",
            "fn f<A: G3<1> >(x) { not (x) and -x ** -2 > 0 }",
        ),
        ("fn f(t:int in 0 ..= 9)->int on a,b{t}", "fn f(t: int in 0..=9) -> int on a, b { t }"),
        ("fn f(\n  a,\n  b,\n)\n{\n}", "fn f(a, b) {}"),
        ("fn f(){let(a,b,)=g (x=1) [0] . y;}", "fn f() { let (a, b) = g(x = 1)[0].y; }"),
        ("fn f(){if let a=(b){1}else{2}}", "fn f() { if let a = (b) { 1 } else { 2 } }"),
        ("fn f(){ a;\nb }", "fn f() {\n    a;\n    b\n}"),
        ("fn f() {\n\n\ta;\n\n\n\tb\n\n}\n\n\n", "fn f() {\n    a;\n\n    b\n}"),
        (
            "system s(){pin a at(0,0);barrier a,w [1];}",
            "system s() { pin a at (0, 0); barrier a, w[1]; }",
        ),
        (
            "neuron n(){v '=-v/t unless refractory;}",
            "neuron n() { v' = -v / t unless refractory; }",
        ),
        (
            "network n(){connect c=f(a [0 .. 2],b . v,);}",
            "network n() { connect c = f(a[0..2], b.v); }",
        ),
        ('mesh m{file="a  // b,";}', 'mesh m { file = "a  // b,"; }'),
        ("const A = f(a // one\n, b);", "const A = f(\n    a,  // one\n    b,\n);"),
        ("\n\n  //only  \n\n\n//comments", "//only\n\n//comments"),
    ],
)
def test_spacing(given, expected):
    assert formatted(given) == expected + "\n"


# Each is expected back from a copy with its lines joined.
BROKEN = [
    """
    fn blend<N: int>(
        first_positions: [real[m]; N],
        second_positions: [real[m]; N],
        weight: real in 0..=1,
    ) -> (real[m], real[s]) on artix7 {
        first_positions[0]
    }
    """,
    """
    const BODY = Body(
        mass = density_of_the_material(temperature, pressure) * volume,
        speed = initial_speed(height),
    );
    """,
    """
    const TOTAL = sum([
        density_of_the_material(temperatures[i], pressures[i]) * volumes[i] / reference_mass
        for i in 0..N - 1
    ]);
    """,
    """
    const ENERGY_OF_THE_WHOLE_ASSEMBLY: real[J] =
        mass * speed ** 2 / 2 + mass * gravity * height + stiffness * stretch ** 2 / 2;
    """,
    """
    const VELOCITY_OF_THE_FIRST_BODY_IN_THE_FRAME_OF_THE_SECOND: [real[m/s]; 3] =
        velocity_in_a_moving_frame(
            state_of_the_first_body_at_the_start,
            frame_of(state_of_the_second_body_at_the_start),
        );
    """,
    """
    const ENERGY = mass_of_the_body * speed_of_the_body ** 2 / 2
        + mass_of_the_body * gravity * height_above_the_ground
        - work_done;
    """,
    """
    const MEAN = (
        mass_of_the_first_body * speed_of_the_first_body
            + mass_of_the_second_body * speed_of_the_second_body
    ) / 2;
    """,
    """
    const TABLE = [
        -10000000, -10000001, -10000002, -10000003, -10000004, -10000005, -10000006, -10000007,
        -10000008, 9,
    ];
    """,
    """
    type Spinor = Spacetime<0, 2, 4>
        where self.e12 * self.e12 + self.e13 * self.e13 + self.e23 * self.e23 == 1
            and self.e1234 == self.e14;
    """,
    """
    fn f() {
        if distance_between(first_body, second_body) < smallest_distance_allowed
            and speed_of(first_body) > 0
        {
            1
        } else if touching {
            2
        } else {
            3
        }
    }
    """,
    """
    neuron adapting(
        membrane_time_constant: real[ms],
        resting_potential: real[mV] = -70[mV],
        pause: real[ms] = 0,
    ) {
        state v: real[mV] = resting_potential;
        v' = (resting_potential - v + excitation - inhibition - adaptation) / membrane_time_constant
            unless refractory;
        spike when v > 0 { v = resting_potential; }
    }
    """,
    """
    network plastic(in taps[4]: spikes) {
        population cells[100] = leaky(tau = 10[ms], rest = -70[mV], limit = -50[mV])
            with v = uniform(-70[mV], -50[mV]);
        connect feed = random(
            cells[0..80],
            cells.excitation,
            probability = 0.02,
            weight = uniform(0, 1[mV]),
            delay = 1[ms],
        ) with stdp(a_plus = 1[mV]);
    }
    """,
]


@pytest.mark.parametrize("text", BROKEN, ids=lambda text: text.split()[1])
def test_long_lines_are_broken(text):
    expected = dedent(text).lstrip()
    assert formatted(re.sub(r",(?= [])])", "", " ".join(expected.split()))) == expected


def test_a_line_may_have_a_hundred_characters():
    line = f"const A = f({'x' * 83}, y);\n"
    assert len(line) == 101
    assert formatted(line) == line
    assert formatted(line.replace("y", "yy")).startswith("const A =\n    f(")


def test_comments_stay_where_they_are():
    expected = (
        dedent("""\
        /// Documentation.
        // And a remark.
        fn f(  // after the bracket
            // above a parameter
            x: real,  // beside it
        ) {
            let rows = [
                1, 0,   // lined up
                0, -1,  // with this
            ];
            let y =  // before a value
                a * b + c;

            // above a statement
            if x { 1; }
            // between branches
            else { 2; }
            a +  // after an operator
                b
                // above an operator
                - c

            // last
        }  // after the end
    """)
        .replace("{ 1; }", "{\n        1;\n    }")
        .replace("{ 2; }", "{\n        2;\n    }")
    )
    assert formatted(re.sub(r"(?m)^ +| (?= )", "", expected)) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_line_endings_and_a_byte_order_mark_are_kept(newline):
    given, expected = "\ufeff// a \nfn f(){\nx}", "\ufeff// a\nfn f() {\n    x\n}\n"
    assert formatted(given.replace("\n", newline)) == expected.replace("\n", newline)


@pytest.mark.parametrize("text", ["", " \n\n"])
def test_an_empty_file_stays_empty(text):
    assert formatted(text) == ""


@pytest.mark.parametrize(
    "broken", ["fn  g( {\n  1+ }", "const B=1<2<3;", "const B=1; /* c */", 'const B="open  // c']
)
def test_a_declaration_with_a_syntax_error_is_left(broken):
    result = outcome(f"const A=1;\n\n\n {broken}  // c \nconst C=3;")
    assert result.text == f"const A = 1;\n\n\n {broken}  // c \nconst C = 3;\n"
    assert {each.code for each in result.diagnostics} == {Code.SYNTAX}


@pytest.mark.parametrize(
    "faulty", ["const A = (1);", "const A = 1,;", "const A = 2;  // c", "const A = 1;"]
)
def test_a_layout_that_changes_anything_else_is_not_used(faulty, monkeypatch):
    monkeypatch.setattr(modules, "layout", lambda tree: Concat([faulty]))
    result = outcome("const A = // c\n1;")
    assert result.text == "const A = // c\n1;"
    assert [each.code for each in result.diagnostics] == [Code.INTERNAL_ERROR]


@pytest.mark.parametrize(
    "value", ["+".join(["x"] * 1900), "-" * 1900 + "x", "f(" * 900 + ")" * 900]
)
def test_the_deepest_expressions(value):
    new = formatted(f"const A={value};")
    assert re.sub(r"[\s,]", "", new) == f"constA={value};"
    assert " " * 101 not in new


def test_a_file_is_not_formatted_past_the_limit_on_its_length(monkeypatch):
    monkeypatch.setattr(limits, "FILE_CHARACTERS", 14)
    result = outcome("const A=1+2;")
    assert result.text == "const A=1+2;"
    assert [each.code for each in result.diagnostics] == ["limit-exceeded"]


def test_edits_are_as_small_as_can_be():
    old = "fn f(a ,b,) {\r\n  a // c \r\n\r\n\r\n}\r\n"
    found = changes(old, formatted(old), 0, len(old))
    assert [(old[start:end], text) for start, end, text in found] == [
        (" ,", ", "),
        (",", ""),
        ("", "  "),
        ("", " "),
        (" \r\n\r\n", ""),
    ]


def test_a_range_takes_in_the_lines_that_are_joined_to_it():
    old = "fn f() {\nlet a=1;\nlet b=g(\n1,\n2);\nlet c=3;\n}\n"
    at = old.index("2")
    new = applied(old, changes(old, formatted(old), at, at))
    assert new == "fn f() {\nlet a=1;\n    let b = g(1, 2);\nlet c=3;\n}\n"
