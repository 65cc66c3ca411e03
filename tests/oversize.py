"""Programs that are past a limit, for the tests and for benchmarks/limits.py.

Each has a `main`, and `check` refuses it with a message that holds the given words.
"""

from collections.abc import Callable
from typing import NamedTuple

from graticule_language import limits

RELAY = "kernel relay(in a: int, out b: int) { loop { send(b, recv(a)); } }\n"
LIF = "lif(tau = 10[ms], rest = -70[mV], threshold = -55[mV], reset = -70[mV])"


class Case(NamedTuple):
    text: Callable[[], str]
    words: str
    is_dear: bool = False  # it counts its way up to the limit, so only the benchmark has it


def lines(step: str, count: int) -> str:
    """In each, `#` stands for its number, from 1, and `@` for the one before."""
    return "".join(
        step.replace("#", str(n)).replace("@", str(n - 1)) + "\n" for n in range(1, count + 1)
    )


def main(body: str, parameters: str = "x: real") -> str:
    return f"fn main({parameters}) -> real on cpu {{ {body} }}\n"


def nested(opening: str, middle: str, closing: str, depth: int = 20_000) -> str:
    return opening * depth + middle + closing * depth


def calls(first: str, step: str, count: int = 40) -> str:
    """Functions of a real, of which `main` calls the last."""
    rest = lines(f"fn f#(x: real) -> real {{ {step} }}", count)
    return f"fn f0(x: real) -> real {{ {first} }}\n{rest}{main(f'f{count}(x)')}"


def untyped(first: str, step: str, given: str = "real") -> str:
    return f"fn f0{first}\n{lines(f'fn f#(x) {{ {step} }}', 40)}fn main(x: {given}) {{ f40(x) }}\n"


def sized(first: str, second: str, count: int) -> str:
    """Each function calls the last with those two sizes."""
    step = f"fn f#<N: int>(x: real) -> real {{ f@(x, N = {first}) + f@(x, N = {second}) }}"
    start = "fn f0<N: int>(x: real) -> real { x * real(N) }\n"
    return start + lines(step, count) + main(f"f{count}(x, N = 1)")


def pipeline(nodes: int, on: str = "") -> str:
    return f"""{RELAY}system main(in a: int, out b: int) {on} {{
    chan c[{nodes + 1}]: int;
    node first = relay(a, c[0]);
    node inner[i in 0..{nodes}] = relay(c[i], c[i + 1]);
    node last = relay(c[{nodes}], b);
}}
"""


def nest(levels: int) -> str:
    """Systems that each run the one before twice."""
    ports = "(in a: int, out b: int)"
    twice = f"system s#{ports} {{ chan c: int; node p = s@(a, c); node q = s@(c, b); }}"
    return f"""{RELAY}system s0{ports} {{ node only = relay(a, b); }}
{lines(twice, levels)}system main{ports} {{ node whole = s{levels}(a, b); }}
"""


def chip(topology: str, settings: str = "") -> str:
    return f"chip board {{ topology = {topology}; {settings} }}\n{pipeline(1, 'on board')}"


def network(neurons: int, clauses: str = "", on: str = "") -> str:
    return f"""use std.neurons;
network main() {on} {{
    duration = 1[ms];
    population noise[{neurons}] = poisson(rate = 200[Hz]);
    population cells[{neurons}] = {LIF};
    connect drive = one_to_one(noise, cells.v, weight = 9[mV]);
    {clauses}
}}
"""


_DEEP, _LONG = "levels deep", "operations once its calls are inlined"
_THROUGH_A_LOOP = "var t = x; for i in 0..1000 { t = sin(t) * x; } t"
_SPIN = "fn f() -> real { var t = 0.5; for i in 0..2000000000 { t = sin(t); } t }\n"
_OF_ARRAY = "<N: int>(x: [real; N]) -> real"
_LENGTHS = (
    f"fn f0{_OF_ARRAY} {{ x[0] }}\n"
    + lines(f"fn f#{_OF_ARRAY} {{ f@([x[0]; 2 * N]) + f@([x[0]; 2 * N + 1]) }}", 13)
    + main("f13([x])")
)

COMMON = {
    "parentheses": Case(lambda: main(nested("(", "x", ")")), _DEEP),
    "sum": Case(lambda: main(" + ".join(["x"] * 20_000)), _DEEP),
    "algebra": Case(lambda: "algebra G = clifford(60, 0, 0);\n" + main("x"), "basis vectors"),
    "comprehension": Case(lambda: main("sum([x for i in 0..2000000000])"), "range"),
    "tower": Case(lambda: main("x * 9 ** (9 ** (9 ** 9))"), "exponent"),
    "doubled calls": Case(lambda: calls("sin(x)", "f@(f@(x))").replace(" on cpu", ""), _LONG),
    "nodes": Case(lambda: pipeline(10**9), "1,000,000,000"),
    "carpet": Case(lambda: chip("carpet(30)"), "nodes"),
    "recursion": Case(lambda: main("main(x)"), "depends on itself"),
    "import cycle": Case(lambda: "use main;\n" + main("x"), "cycle"),
    "file": Case(lambda: main("x") + ("/" * 79 + "\n") * (limits.FILE_CHARACTERS // 80), "a file"),
    "neurons": Case(lambda: network(10**9), "1,000,000,000"),
}
"""Those that every command and request is tried on."""

CASES = COMMON | {
    "tokens": Case(lambda: main(f"sum([{'x, ' * 2_000_000}])"), "tokens", is_dear=True),
    "blocks": Case(lambda: main(nested("if x > 0 { ", "x", " } else { x }")), _DEEP, is_dear=True),
    "else if": Case(lambda: main(nested("if true { x } else ", "{ x }", "", 7_000)), _DEEP),
    "unit brackets": Case(lambda: main("1", f"x: real[{nested('(', 'm', ')', 2_100)}]"), _DEEP),
    "type brackets": Case(lambda: main("1", f"x: {nested('(', 'real', ')', 2_100)}"), _DEEP),
    "digits": Case(lambda: main("9" * 20_000), "digits"),
    "blade pairs": Case(
        lambda: "algebra G = clifford(12, 0, 0);\n" + main("(a * a).e", "a: G"), "pairs of blades"
    ),
    "doubled values": Case(
        lambda: main(lines("let a# = (a@, a@);", 60) + "1", "a0: real"), "parts"
    ),
    "doubled results": Case(lambda: untyped("(x) { x }", "(f@(x), f@(x))"), "parts", is_dear=True),
    "doubled types": Case(lambda: untyped("(x) { (x, x) }", "f@(f@(x))"), "parts", is_dear=True),
    "doubled generics": Case(
        lambda: untyped("<T>(x: T) -> (T, T) { (x, x) }", "f@(f@(x))"), "parts", is_dear=True
    ),
    "doubled sizes": Case(lambda: sized("2 * N", "2 * N + 1", 18), "parts", is_dear=True),
    "doubled lengths": Case(lambda: _LENGTHS, "parts", is_dear=True),
    "squared arrays": Case(lambda: untyped("(x) { [x, x] }", "f@(f@(x))"), "numbers"),
    "squared units": Case(lambda: untyped("(x) { x * x }", "f@(f@(x))", "real[m]"), "exponents"),
    "ranged calls": Case(
        lambda: calls("sin(x)", "f@(x) + f@(x)").replace("x: real", "x: real in 0..=1"),
        _LONG,
        is_dear=True,
    ),
    "calls in loops": Case(
        lambda: calls("sin(x)", "var t = x; for i in 0..99 { t = f@(f@(t)); } t"), _LONG
    ),
    "calls in arrays": Case(lambda: calls("sin(x)", "sum([f@(f@(x)) for i in 0..99])"), _LONG),
    "calls in branches": Case(lambda: calls("sin(x)", "if x > 0 { f@(f@(x)) } else { x }"), _LONG),
    "loop derivative": Case(lambda: calls(_THROUGH_A_LOOP, "derivative(f@, x)", 30), _LONG),
    "twelfth derivative": Case(lambda: calls(_THROUGH_A_LOOP, "derivative(f@, x)", 12), _LONG),
    "plain derivative": Case(
        lambda: calls("sin(x) * exp(x * x) / (1 + x)", "derivative(f@, x)", 100),
        _LONG,
        is_dear=True,
    ),
    "constant": Case(lambda: f"{_SPIN}const A = f();\n{main('x')}", "steps", is_dear=True),
    "channels": Case(lambda: f"system main() {{ {lines('chan c#[100000]: int;', 50)} }}", "has 5,"),
    "nested systems": Case(lambda: nest(40), "nodes", is_dear=True),
    "nested chips": Case(lambda: chip("nest(carpet(6), carpet(6))"), "68,719,476,736 nodes"),
    "tree of chips": Case(lambda: chip("tree(grid(500, 500), 2, 1)"), "500,001 nodes"),
    "islands": Case(lambda: chip("islands(grid(500, 500), 2, 1)"), "500,002 nodes"),
    "links": Case(lambda: chip("grid(50, 50)", "links = [bus(among = all)];"), "links"),
    "synapses": Case(
        lambda: network(10**7, "connect all = dense(cells, cells.v, weight = 1[mV]);"), "synapses"
    ),
    "states": Case(
        lambda: f"neuron n() {{ {lines('state s#: real;', 65)} }}\n{main('x')}", "65 states"
    ),
}
