"""Seeded kernels that are too much for one node, and how to hold a rewriting to the original."""

import re
from random import Random

from graticule_backends.decomposition import Decomposition, decompose
from graticule_backends.targets import find_chip
from graticule_language.format.modules import format_module
from tests.native import run
from tests.support import Source

CHIPS = """chip small { topology = grid(6, 6); memory = 64[B]; }

chip mixed {
    topology = grid(6, 6);
    memory = 64[B];
    operations = [op, mul];
    classes = [divider(row < 2, operations = [op, div]), fancy(row > 3, operations = [op, math])];
}
"""

_HELPERS = """
fn soften(a: real, b: real) -> real {
    let ratio = a / (abs(b) + 1);
    if ratio > 0.5 { sin(ratio) * b } else { ratio - b }
}

fn peak<N: int>(xs: [real; N]) -> real {
    var best = xs[0];
    for i in 1..N { best = max(best, xs[i]); }
    best
}
"""


def attempt(text, name, chip, files=None, **options):
    source = Source(text, files)
    target = find_chip(source.db, source.path, chip)
    return source, decompose(source.db, source.declaration(name), target, **options)


def decomposed(text, name, chip, files=None, **options):
    """The result, which is formatted if the original was, and checks clean."""
    source = Source(text, files)
    text = format_module(source.db, source.path).text
    _, result = attempt(text, name, chip, files, **options)
    assert isinstance(result, Decomposition), result
    source.edit(result.text)
    assert [each.message for each in source.diagnostics()] == [], result.text
    assert format_module(source.db, source.path).text == result.text
    return result


def outputs(text, data, name="top", files=None):
    """As text, in which numbers are equal only if their bits are."""
    source = Source(re.sub(r"\) on \w+ {", ") {", text), files)
    return repr(run(source, name, data, "reference").output)


def reals(seed, count):
    random = Random(seed)
    return [random.uniform(-4, 9) for _ in range(count)]


class RandomKernel:
    """With arrays, counters, loops, branches and calls, and two inputs and two outputs."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.arrays = {name: self.random.choice((6, 6, 10, 10, 20)) for name in "pqr"}
        self.lets = 0

    def source(self, chip):
        state = "".join(f"var {name} = [0.5; {size}];\n" for name, size in self.arrays.items())
        names = ["v", "s", "t"]
        body = self.block(names, 2, 0) + "let w = recv(b);\n" + self.block([*names, "w"], 1, 0)
        return f"""{CHIPS}{_HELPERS}
        kernel big(in a: real, in b: real, out y: real, out z: real, gain: real) {{
            {state} var s = 0.0; var t = 1.0; var n = 0;
            loop {{
                let v = recv(a);
                {body}
                send(z, {self.real([*names, "w"], 2)});
                n = (n + 1) % 120;
                send(y, sum(p) + q[n % 6] + r[5] + s);
            }}
        }}

        system top(in a: real, in b: real, out y: real, out z: real) on {chip} {{
            node only = big(a, b, y, z, 0.75);
        }}
        """

    def block(self, names, count, depth):
        return "".join(self.statement(names, depth) + "\n" for _ in range(count))

    def statement(self, names, depth):
        (array, size), (other, more) = self.random.sample(sorted(self.arrays.items()), 2)
        value, variable = self.real(names, 1), self.random.choice("st")
        match self.random.randrange(5 if depth > 1 else 8):
            case 0:
                self.lets += 1
                names.append(self.random.choice(("v", f"k{self.lets}")))
                return f"let {names[-1]} = {value}; // note {self.lets}"
            case 1:
                return f"{variable} = min({value}, 9);"
            case 2 | 3:
                return f"{array}[n % {size}] = min({value}, 9);"
            case 4:
                shift = f"{array}[{size - 1} - i] = {array}[{size - 2} - i];"
                return f"for i in 0..{size - 1} {{ {shift} }} {array}[0] = v;"
            case 5:
                term = f"{array}[i] - {other}[i]"
                return (
                    f"for i in 0..{min(size, more)} {{ {variable} = {variable} * 0.3 + {term}; }}"
                )
            case 6:
                return f"for j in 0..2 {{\n{self.block([*names, 'real(j)'], 2, depth + 1)} }}"
        arms = [self.block(list(names), count, depth + 1) for count in (2, 1)]
        return f"if {value} > 1 {{\n{arms[0]} }} else {{\n{arms[1]} }}"

    def real(self, names, depth):
        array, size = self.random.choice(sorted(self.arrays.items()))
        if not depth:
            cells = (f"{array}[{self.random.randrange(size)}]", f"{array}[(n + 2) % {size}]")
            return self.random.choice((*names, *cells, "gain"))
        a, b, c = (self.real(names, depth - 1) for _ in range(3))
        forms = (
            *(f"({a} {operator} {b})" for operator in "+-*"),
            f"({a} / (abs({b}) + 1))",
            f"cos({a})",
            f"soften({a}, {b})",
            f"peak({array})",
            f"(if {a} > 2 and {b} < 3 {{ {c} }} else {{ {b} }})",
        )
        return self.random.choice(forms)
